import type * as z from 'zod';
import type { ObjectMeta } from '../../../kube/index.js';
import type { DefinedKind } from '../../../runtime/index.js';
import type { InvalidSpec } from '../../engine/index.js';
import { TimeError } from '../../time/index.js';
import { blankAsApplied, spellPath, strayFields } from './stray-fields.js';
import { outlineOf } from './strict-crd.js';

/** What makes an object invalid as a whole. */
export class SpecError extends Error {
  readonly problem: InvalidSpec;

  constructor(field: string, complaint: string, more?: Pick<InvalidSpec, 'fromOperatorZone'>) {
    super(`${field}: ${complaint}`);
    this.problem = { reason: 'InvalidSpec', field, complaint, ...more };
  }
}

/** Names the field in what `read` throws. */
export function inField<T>(field: string, read: () => T): T {
  try {
    return read();
  } catch (error) {
    if (!(error instanceof TimeError)) throw error;
    throw new SpecError(error.field ? `${field}.${error.field}` : field, error.message);
  }
}

/** The API server may have let a fault through: it may be too old for CEL, or have had another controller's CRD. */
export function checkedSpec<S extends z.ZodType>(
  kind: DefinedKind<S>,
  object: { metadata?: Partial<ObjectMeta> | undefined; spec: unknown; status?: unknown },
): z.output<S> {
  const outline = outlineOf(kind);
  // The status may be another controller's, or a later version's.
  const { status: _, ...written } = object;
  const [stray = blankAsApplied(object, outline)] = strayFields(written, outline);
  if (stray) throw new SpecError(spellPath(stray.path), stray.complaint);
  const result = kind.definition.spec.safeParse(object.spec, { reportInput: true });
  if (result.success) return result.data;
  const { path = [], message, input } = result.error.issues[0] ?? {};
  const value = input === undefined || typeof input === 'object' ? '' : `${JSON.stringify(input)} is not allowed. `;
  throw new SpecError(spellPath(['spec', ...path]), `${value}${message}`);
}

export function refuseDuplicateNames(field: string, items: readonly { name: string }[]): void {
  const seen = new Set<string>();
  items.forEach(({ name }, index) => {
    if (seen.has(name))
      throw new SpecError(`${field}[${index}].name`, `"${name}" is used twice. Give each its own name.`);
    seen.add(name);
  });
}
