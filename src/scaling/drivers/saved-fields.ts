// A size such as "on" does not tell whether a field held `Always` or `RerunOnFailure`, or was absent. So a held object
// of such a kind carries an annotation that names its fields and has their values. The object alone then says how to
// restore it, even when its TargetKind has been changed or deleted. A hold label marks these objects, so that a lost
// annotation is noticed, and an original never goes back into the wrong field.

import { isDeepStrictEqual } from 'node:util';
import * as z from 'zod';
import {
  type FieldValue,
  MAX_REPLICAS,
  type ObservedObject,
  originalOf,
  type SavedFields,
  sameSize,
  type TargetType,
} from '../engine/index.js';
import type { Driver, FieldScaling, ScalableKind, TargetObject } from './driver.js';
import { fieldDriver, fieldRule } from './field.js';
import { pathOf, pointerOf, valueAt } from './field-path.js';
import { KEDA_RULE, scaledObjectDriver } from './keda.js';
import { parseLastApplied } from './last-applied.js';

const annotationSchema = z.object({
  /** Operators copy annotations to what they own, and such a copy is about another kind. */
  kind: z.string(),
  rule: z.union([fieldRule, z.object({ autoscaler: z.literal(KEDA_RULE.autoscaler) })]),
  was: z.record(z.string(), z.union([z.string(), z.number(), z.boolean(), z.null()])),
  absent: z.string().optional(),
});

export function formatSavedFields({ id }: TargetType, saved: SavedFields): string {
  return JSON.stringify({ kind: id, ...saved });
}

/** Anybody may have edited the annotation, so it counts only if it is whole. */
export function parseSavedFields({ id }: TargetType, text: string): SavedFields | undefined {
  const { data } = annotationSchema.safeParse(parseLastApplied(text));
  if (data?.kind !== id) return undefined;
  const { rule, was, absent } = data;
  const types = Object.entries(driverOfRule(rule).fields?.types ?? {});
  const fits = types.every(([pointer, type]) => pointer in was && hasType(was[pointer], type));
  const encloses =
    absent === undefined || types.every(([each]) => absent.startsWith('/spec') && each.startsWith(`${absent}/`));
  return fits && encloses ? { rule, was, absent } : undefined;
}

/** The driver that writes by `rule`. It is the kind's own if that does, since only that knows the kind's pitfalls. */
export function driverOfRule(rule: object, kind?: ScalableKind): Driver {
  if (kind && isDeepStrictEqual(kind.driver.fields?.rule, rule)) return kind.driver;
  return 'autoscaler' in rule ? scaledObjectDriver : fieldDriver(fieldRule.parse(rule));
}

/** The driver by which `observe` has read the object. */
export function driverOf(kind: ScalableKind, { details }: ObservedObject): Driver {
  return details?.savedFields ? driverOfRule(details.savedFields.rule, kind) : (kind.plainDriver ?? kind.driver);
}

/**
 * What the object's owner wants in its fields. While it is held, that is what was saved, except in a field that someone
 * has changed since. A scale-up by hand is no such change, because it leaves the original as it is.
 */
export function ownersFields(
  { rule, types, valuesAt }: FieldScaling,
  object: TargetObject,
  observed: ObservedObject,
  saved: SavedFields | undefined,
): SavedFields {
  const held = (observed.holdLabels ?? observed.copiedHoldLabels)?.held;
  const written = saved && held && valuesAt(held, saved.was);
  const isScaledUp = observed.size.type === 'replicas' && !sameSize(observed.size, originalOf(observed));
  const was: Record<string, FieldValue> = {};
  for (const pointer of Object.keys(types)) {
    const value = (valueAt(object, pathOf(pointer)) ?? null) as FieldValue;
    const isOwners = !saved || (written !== undefined && value !== written[pointer] && !isScaledUp);
    was[pointer] = isOwners ? value : (saved.was[pointer] ?? null);
  }
  const [only, ...others] = Object.keys(types);
  const absent = only && others.length === 0 && was[only] === null ? absentParent(object, only, saved) : undefined;
  return { rule, was, absent };
}

/** The outermost map on the way to the field that is missing, or that our write added and nobody else has put to use. */
function absentParent(object: TargetObject, pointer: string, saved: SavedFields | undefined): string | undefined {
  const path = pathOf(pointer);
  const addedFrom = saved?.absent === undefined ? Infinity : pathOf(saved.absent).length;
  const keysAt = (depth: number): string[] => Object.keys(valueAt(object, path.slice(0, depth)) ?? {});
  let parent: string | undefined;
  for (let depth = path.length - 1; depth > 0 && path[0] === 'spec'; depth--) {
    const isMissing = valueAt(object, path.slice(0, depth)) === undefined;
    if (!isMissing && (depth < addedFrom || keysAt(depth).some((key) => key !== path[depth]))) break;
    parent = pointerOf(path.slice(0, depth));
  }
  return parent;
}

const TYPE_NAMES = { string: 'text', number: 'a number', boolean: 'true or false', count: 'a number of replicas' };

/** A write to a field of the wrong type could overwrite something that is no size, and could not give it back. */
export function wrongTypeIn({ types }: FieldScaling, object: TargetObject): string | undefined {
  for (const [pointer, type] of Object.entries(types)) {
    const path = pathOf(pointer);
    for (let depth = 1; depth <= path.length; depth++) {
      const value = valueAt(object, path.slice(0, depth)) ?? null;
      const isLast = depth === path.length;
      if (isLast ? hasType(value, type) : typeof value === 'object' && !Array.isArray(value)) continue;
      const wanted = isLast ? TYPE_NAMES[type] : 'a map';
      return `its ${pointerOf(path.slice(0, depth))} is ${JSON.stringify(value).slice(0, 40)}, which is not ${wanted}. Correct the field, or the TargetKind that names it.`;
    }
  }
  return undefined;
}

function hasType(value: unknown, type: FieldScaling['types'][string]): boolean {
  if (value === null) return true;
  if (type !== 'count') return typeof value === type;
  return typeof value === 'number' && Number.isInteger(value) && value >= 0 && value <= MAX_REPLICAS;
}
