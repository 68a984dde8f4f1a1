import type { ObjectMeta } from '../../kube/index.js';
import { HOLD_LABELS, KUBE_GREEN_MANAGER, type Ownership } from '../engine/index.js';
import type { FieldPath } from './field-path.js';

export const FIELD_MANAGER = 'tidewheel';

export type ManagedEntry = NonNullable<ObjectMeta['managedFields']>[number];

type FieldSet = { [field: string]: FieldSet | undefined };

const NOBODY: Ownership = { ours: false };
const OURS: Ownership = { ours: true };

/** The part of an entry's field set that lies at `path`. */
export function fieldsAt(entry: ManagedEntry, path: FieldPath): FieldSet | undefined {
  let fields = entry.fieldsV1 as FieldSet | undefined;
  for (const step of path) fields = fields?.[`f:${step}`];
  return fields;
}

export function isOurs({ manager, operation }: ManagedEntry): boolean {
  return manager === FIELD_MANAGER && operation === 'Update';
}

export function ownsHoldLabel(entry: ManagedEntry): boolean {
  return HOLD_LABELS.some((label) => fieldsAt(entry, ['metadata', 'labels', label]));
}

/** Told to ignore a size, Argo CD and Flux copy its live value into what they apply. */
export const COPIES_LIVE_SIZES = /^(argocd-|kustomize-controller$)/;

export const APPLIES_FILES = /^(helm|kubectl)/;

/** Whether a manager that applies the held size means it. One that has applied our labels too has applied an export. */
export function speaksForOwner(entry: ManagedEntry): boolean {
  const { manager = '' } = entry;
  return !COPIES_LIVE_SIZES.test(manager) && manager !== KUBE_GREEN_MANAGER && !ownsHoldLabel(entry);
}

/**
 * While the size is `raised` above the original, applying any other one conflicts with us, so any tool may be copying
 * it. Only those that are known to apply a file as it is written are then taken at their word.
 */
export function ownershipOf(entries: readonly ManagedEntry[], path: FieldPath, raised: boolean): Ownership {
  const owners = entries.filter((entry) => fieldsAt(entry, path));
  const ours = owners.some(isOurs);
  const others = owners.filter((entry) => !isOurs(entry));
  // A manager that shares the field with a `/scale` writer has declared the same size.
  const other = others.find(({ subresource }) => subresource !== 'scale') ?? others[0];
  if (!other) return ours ? OURS : NOBODY;
  const applied = others.some(
    (entry) =>
      entry.operation === 'Apply' &&
      !entry.subresource &&
      speaksForOwner(entry) &&
      (!raised || APPLIES_FILES.test(entry.manager ?? '')),
  );
  return { ours, other: { manager: other.manager ?? 'unknown', throughScale: other.subresource === 'scale' }, applied };
}

/** `entries` with `paths` taken out of ours. */
export function withoutOurs(entries: readonly ManagedEntry[], paths: readonly FieldPath[]): ManagedEntry[] {
  const rest = entries
    .map((entry) => (isOurs(entry) ? { ...entry, fieldsV1: paths.reduce(without, fieldsAt(entry, []) ?? {}) } : entry))
    .filter(({ fieldsV1 = {} }) => Object.keys(fieldsV1).length > 0);
  // The server reads an empty list as "leave them as they are", and one empty entry as "clear them".
  return rest.length > 0 ? rest : [{}];
}

/** A parent that is left empty goes too, or it would stand for the whole parent. */
function without(fields: FieldSet, [step, ...deeper]: FieldPath): FieldSet {
  const { [`f:${step}`]: child, ...others } = fields;
  const kept = child && deeper.length > 0 ? without(child, deeper) : {};
  return Object.keys(kept).length > 0 ? { ...others, [`f:${step}`]: kept } : others;
}
