import { OVERRIDE_HOLDER } from './hold-labels.js';
import { canPause, replicasOf, withReplicas } from './size.js';
import type { ObservedTarget } from './target.js';
import { notingOldManifest, type Write } from './writes.js';

/** A write that puts a workload's hold labels right. It comes before anything is decided from them. */
export function writeToFixLabels(target: ObservedTarget): Write | undefined {
  return claimCopiedLabels(target) ?? adoptSavedSize(target) ?? migrateVersion1(target);
}

/**
 * Hold labels that we did not write, on a workload that a controller owns, are either a copy of its owner's or have
 * come back with an export. They are its own if their holder names the workload itself. This write removes held-by, so
 * that the next one adds it under our field manager, and the labels are known for ours from then on.
 */
function claimCopiedLabels({ workload, schedules }: ObservedTarget): Write | undefined {
  const holdLabels = workload?.copiedHoldLabels;
  if (!holdLabels) return undefined;
  const holders = schedules.filter(({ holdsTargets }) => holdsTargets).map(({ holder }) => holder);
  const own = holders.length > 0 && [undefined, OVERRIDE_HOLDER, ...holders].includes(holdLabels.heldBy);
  return own ? { role: 'workload', holdLabels: { ...holdLabels, heldBy: undefined } } : undefined;
}

/** Moves an original that another tool saved into the hold labels. From then on the workload is held like any other. */
function adoptSavedSize({ workload, savedSize }: ObservedTarget): Write | undefined {
  if (!savedSize || !workload || workload.holdLabels) return undefined;
  const original = withReplicas(workload.size, savedSize.replicas);
  const holdLabels = notingOldManifest(workload, { original, held: workload.size, heldBy: savedSize.holder });
  return { role: 'workload', holdLabels };
}

/**
 * Format version 1 has no cap label. There, only a window with a max alone holds both an HPA and, at zero, its
 * workload. If someone has woken that workload, its labels are removed, so that it stays awake. That happens before the
 * HPA is patched, because afterwards a restart could no longer tell that a user woke it.
 */
function migrateVersion1({ workload, autoscaler }: ObservedTarget): Write | undefined {
  if (!workload?.holdLabels || !autoscaler?.holdLabels || canPause(autoscaler.size)) return undefined;
  const { original, held, cap } = workload.holdLabels;
  const keptAtZero = replicasOf(original) === 0 && replicasOf(held) === 0 && cap === undefined;
  return keptAtZero && replicasOf(workload.size) !== 0 ? { role: 'workload', holdLabels: null } : undefined;
}
