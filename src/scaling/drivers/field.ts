// Kinds that sleep by one field, which is not written through `/scale`. A TargetKind describes one in the same way.

import * as z from 'zod';
import { MAX_REPLICAS, replicasOf, type SavedFields, type Size } from '../engine/index.js';
import type { Driver, FieldScaling } from './driver.js';
import { numberAt, patchOfAll, pathOf, valueAt } from './field-path.js';

/** A field under /spec, or one annotation. A merge patch cannot reach into a list, so no step is a number. */
export const SIZE_POINTER = /^\/(spec(\/[A-Za-z]([\w.-]|~[01])*){1,8}|metadata\/annotations\/[A-Za-z0-9]([\w.-]|~1)*)$/;

const pointer = z.string().regex(SIZE_POINTER);

export const fieldRule = z.union([
  z.object({ switch: z.object({ path: pointer, asleep: z.union([z.string(), z.int(), z.boolean()]) }) }),
  z.object({ replicas: z.object({ path: pointer, default: z.int().min(0).max(MAX_REPLICAS) }) }),
]);

export type FieldRule = z.infer<typeof fieldRule>;

export function fieldDriver(rule: FieldRule): Driver {
  if ('replicas' in rule) return replicasDriver(rule);
  const { path: pointer, asleep } = rule.switch;
  const path = pathOf(pointer);
  const isOn = (value: unknown): boolean => value !== asleep;
  const awake = typeof asleep === 'boolean' ? !asleep : null;
  return {
    sizeType: 'switch',
    paths: { on: path },
    readSize: (object) => ({ type: 'switch', on: isOn(valueAt(object, path)) }),
    statedValue: (object) => (valueAt(object, path) === undefined ? undefined : Number(isOn(valueAt(object, path)))),
    ...writingFields({
      rule,
      types: { [pointer]: typeof asleep as 'string' | 'number' | 'boolean' },
      valuesAt: (size, { [pointer]: was = null }) => ({
        [pointer]: replicasOf(size) === 0 ? asleep : isOn(was) ? was : awake,
      }),
    }),
  };
}

function replicasDriver(rule: Extract<FieldRule, { replicas: unknown }>): Driver {
  const { path: pointer, default: whenAbsent } = rule.replicas;
  const path = pathOf(pointer);
  return {
    sizeType: 'replicas',
    paths: { replicas: path },
    readSize: (object) => ({ type: 'replicas', replicas: numberAt(object, path) ?? whenAbsent }),
    statedValue: (object) => numberAt(object, path),
    ...writingFields({
      rule,
      types: { [pointer]: 'count' },
      valuesAt: (size, { [pointer]: was = null }) => ({
        [pointer]: replicasOf(size) === (was ?? whenAbsent) ? was : (replicasOf(size) ?? null),
      }),
    }),
  };
}

/** The part of a driver that writes, for one whose fields are saved. */
export function writingFields(fields: FieldScaling): Pick<Driver, 'useScale' | 'fields' | 'sizePatch'> {
  return {
    useScale: 'never',
    fields,
    sizePatch: (size: Size, saved?: SavedFields): object =>
      patchOfAll(
        Object.entries(fields.valuesAt(size, saved?.was ?? {})).map(([pointer, value]) => [
          pathOf((value === null && saved?.absent) || pointer),
          value,
        ]),
      ),
  };
}
