import {
  boundsOf,
  canPause,
  fieldsOf,
  fieldValue,
  isRaised,
  isUnset,
  type Originals,
  replicasOf,
  type Size,
  type SizeField,
  sameSize,
  withBounds,
} from './size.js';
import { KUBE_GREEN_MANAGER, type ObservedObject, type ObservedTarget } from './target.js';

export function originalsOf({ workload, autoscaler, savedSize }: ObservedTarget): Originals {
  const saved = workload?.holdLabels ? undefined : savedSize?.replicas;
  const own = workload && (saved ?? replicasOf(originalOf(workload)));
  const size = workload && own === undefined ? { replicas: 1, unset: true } : { replicas: own ?? 1 };
  const bounds = autoscaler && boundsOf(originalOf(autoscaler));
  if (!bounds) return size;
  const { min, max, paused } = bounds;
  if (paused === undefined) return { ...size, bounds: { min, max } };
  return { ...size, bounds: { min, max, paused }, activeMin: autoscaler.details?.activeMin };
}

/**
 * The size to give back to one object. Say that `web` is held at 0, with an original of 3 in its label. `kubectl apply`
 * with 5 makes 5 the original. `kubectl scale` to 5 leaves the original at 3, and counts as a scale-up (scale-up.ts).
 */
export function originalOf(object: ObservedObject): Size {
  const { holdLabels, size } = object;
  if (!holdLabels || isUnset(size)) return size;
  const stored = holdLabels.original;
  // The tool that is being replaced may still run, and its scale-down is no owner's edit. Our label has the true
  // original, unless we found the object asleep and took that size for its own.
  const saved = originalUnderPeer(object);
  if (saved) return sameSize(stored, holdLabels.held) ? saved : stored;
  if (isResizedBeneathCap(object)) return size;
  if (size.type !== 'bounds' || stored.type !== 'bounds') {
    return fieldsOf(size).some((field) => wasSetByManifestOrEdit(object, field)) ? size : stored;
  }
  const min = wasSetByManifestOrEdit(object, 'min') ? size.min : stored.min;
  const max = wasSetByManifestOrEdit(object, 'max') ? size.max : stored.max;
  const paused = canPause(size) && wasSetByManifestOrEdit(object, 'on') ? size.paused : stored.paused;
  if (min <= max) return withBounds({ min, max, paused });
  // An HPA takes no min above its max, so the bound that was applied pushes the other one out of its way.
  return withBounds(min === stored.min ? { min: max, max, paused } : { min, max: min, paused });
}

/** The original that another tool has saved on the object, if the object is still below it. */
export function originalUnderPeer({ details, size }: ObservedObject): Size | undefined {
  const saved = details?.peerOriginal;
  if (saved === undefined || saved === 'stale') return undefined;
  return fieldsOf(size).some((field) => isRaised(saved, size, field)) ? saved : undefined;
}

/** kube-green keeps the original in a Secret, which the operator does not read. */
export function isAsleepUnderKubeGreen({ size, ownership }: ObservedObject): boolean {
  return (ownership.replicas ?? ownership.on)?.other?.manager === KUBE_GREEN_MANAGER && replicasOf(size) === 0;
}

/** Whether the field of a held object has its value from a manifest or an edit that came after our last write. */
export function wasSetByManifestOrEdit(object: ObservedObject, field: SizeField): boolean {
  const { holdLabels, size, ownership } = object;
  if (!holdLabels?.held || isAsleepUnderKubeGreen(object)) return false;
  const value = fieldValue(size, field);
  if (value === fieldValue(holdLabels.held, field))
    return !holdLabels.oldManifest && manifestStates(object, field, value);
  // A write through `/scale` is either recorded as one, or leaves the field with no owner at all.
  const owner = ownership[field];
  return !owner?.ours && owner?.other !== undefined && !owner.other.throughScale;
}

/** Applying the size that a field already has changes no value. It shows only in kubectl's annotation, or as an owner. */
export function manifestStates(object: ObservedObject, field: SizeField, value: number | undefined): boolean {
  if (value === undefined) return false;
  if (object.lastApplied?.[field] === value) return true;
  return object.ownership[field]?.applied === true && fieldValue(object.size, field) === value;
}

/** A window that sets only a max never adds a replica, and never puts back to sleep what someone has woken. */
function isResizedBeneathCap({ holdLabels, size, ownership }: ObservedObject): boolean {
  if (holdLabels?.cap === undefined || sameSize(size, holdLabels.held) || ownership.replicas?.ours) return false;
  return (replicasOf(size) ?? 0) < holdLabels.cap || replicasOf(holdLabels.original) === 0;
}
