import type { ObjectMeta } from '../../kube/index.js';
import { ORIGINAL_LABEL } from '../engine/index.js';
import { type FieldPath, valueAt } from './field-path.js';
import { fieldsAt, isOurs, speaksForOwner } from './managed-fields.js';

export const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';

/** The manifest that a client-side `kubectl apply` has left in its annotation. */
export function parseLastApplied(text: string): object | undefined {
  try {
    return Object(JSON.parse(text));
  } catch {
    // Anybody can write anything there, and no wake may depend on it.
    return undefined;
  }
}

/**
 * That manifest, unless it is older than our last write or is an export of a held object. The server keeps times in
 * seconds, so a manifest from the same second as our write counts as newer. `keptPaths` are fields that admission keeps
 * as they are, so that a later writer's size shows only in its owning one. Such a writer also outdates the manifest.
 */
export function lastAppliedManifest(
  { annotations, labels, managedFields = [] }: Partial<ObjectMeta>,
  keptPaths: readonly FieldPath[] = [],
): object | undefined {
  const text = annotations?.[LAST_APPLIED];
  const applier = text && managedFields.find((entry) => fieldsAt(entry, ['metadata', 'annotations', LAST_APPLIED]));
  if (!applier || !speaksForOwner(applier)) return undefined;
  const ours = managedFields.filter((entry) => isOurs(entry) && !entry.subresource);
  const unknownAge = ours.length === 0 && labels?.[ORIGINAL_LABEL] !== undefined;
  const appliedAt = applier.time ?? '';
  if (unknownAge || ours.some(({ time = '' }) => time > appliedAt)) return undefined;
  const others = managedFields.filter(
    (entry) => entry !== applier && !isOurs(entry) && (entry.time ?? '') >= appliedAt,
  );
  if (others.some((entry) => keptPaths.some((path) => fieldsAt(entry, path)))) return undefined;
  const manifest = parseLastApplied(text);
  return valueAt(manifest, ['metadata', 'labels', ORIGINAL_LABEL]) === undefined ? manifest : undefined;
}
