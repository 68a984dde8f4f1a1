// The earlier Scaler controller keeps each original on the Scaler, in an annotation named for the Deployment.

import { fieldsAt } from '../../drivers/index.js';
import { MAX_REPLICAS, type ObservedObject, replicasOf, type SavedSize, type Schedule } from '../../engine/index.js';
import type { Scaler } from './schema.js';

type Original = Pick<SavedSize, 'namespace' | 'replicas'>;

const ANNOTATION_KEY = /^[a-z0-9]([-a-z0-9_.]{0,61}[a-z0-9])?$/i;

/** Undefined for an annotation that is something else. */
export function parseOriginalAnnotation(text: string | undefined): Original | undefined {
  try {
    const { replicas, namespace } = JSON.parse(text ?? '');
    const isSize = Number.isInteger(replicas) && replicas >= 0 && replicas <= MAX_REPLICAS;
    return isSize && typeof namespace === 'string' ? { replicas, namespace } : undefined;
  } catch {
    return undefined;
  }
}

/** The merge patch, if one is needed, that shows the originals of `workloads` where the earlier controller kept them. */
export function originalAnnotationsPatch(
  { metadata }: Pick<Scaler, 'metadata'>,
  schedule: Schedule,
  workloads: readonly ObservedObject[],
): Record<string, string | null> | undefined {
  const stored = new Map(Object.entries(metadata.annotations ?? {}));
  const patch = new Map<string, string | null>();
  for (const entry of metadata.managedFields ?? []) {
    const written = Object.keys(fieldsAt(entry, ['metadata', 'annotations']) ?? {}).map((field) => field.slice(2));
    for (const name of written) if (stored.has(name)) patch.set(name, null);
  }
  for (const { namespace, name, holdLabels } of workloads) {
    const replicas = replicasOf(holdLabels?.original);
    const listedIn = schedule.targets.filter(({ object }) => object === name).map((rule) => rule.namespace);
    const unambiguous = listedIn.length > 0 && listedIn.every((each) => each === namespace);
    const taken = stored.has(name) && !parseOriginalAnnotation(stored.get(name));
    if (replicas === undefined || !unambiguous || taken || !ANNOTATION_KEY.test(name)) continue;
    const text = JSON.stringify({ replicas, namespace });
    if (text === stored.get(name)) patch.delete(name);
    else patch.set(name, text);
  }
  return patch.size > 0 ? Object.fromEntries(patch) : undefined;
}
