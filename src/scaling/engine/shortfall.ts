import type { Instant } from '../time/index.js';
import type { Decision } from './decide.js';
import { afterDecision } from './forecast.js';
import { phaseAt } from './phase.js';
import type { TargetRef } from './ref.js';
import type { Schedule, Window } from './schedule.js';
import { boundsOf, replicasOf, sameSize } from './size.js';
import type { StageWait } from './stage-wait.js';
import { type ObservedTarget, ROLES } from './target.js';

/** Why a target has fewer ready pods than it asks for. `detail` is in the words of the controller that said so. */
export type ShortfallCause =
  | { readonly reason: 'WaitingForStage'; readonly wait: StageWait }
  | { readonly reason: 'NotScaled' | 'NoStatus' | 'PodsNotReady' }
  | {
      readonly reason: 'Unschedulable' | 'ImagePullFailed' | 'ContainerFailing';
      readonly pod: string;
      readonly detail: string;
    }
  | {
      readonly reason: 'QuotaExceeded' | 'PodsNotCreated' | 'AutoscalerCannotScale' | 'CauseUnreadable';
      readonly detail: string;
    };

export interface Shortfall {
  readonly target: TargetRef;
  /** The counts of a switch say only that it is not ready. */
  readonly isSwitch: boolean;
  readonly ready: number;
  readonly wanted: number;
  /** Absent if it takes a read of the pods to tell. */
  readonly cause: ShortfallCause | undefined;
}

/** How many ready pods the target needs as it is. Under an autoscaler that is the min, and the rest follows the load. */
export function podsWanted({ workload, autoscaler }: ObservedTarget): number {
  const replicas = replicasOf(workload?.size) ?? 1;
  const bounds = boundsOf(autoscaler?.size);
  return replicas === 0 || !bounds || autoscaler?.details?.pinned ? replicas : Math.max(bounds.min, 1);
}

/** Whether its status shows that it has those pods. One whose driver cannot tell counts as ready. */
export function hasReadyPods(target: ObservedTarget): boolean {
  const pods = target.workload?.pods;
  const wanted = podsWanted(target);
  return !pods || wanted === 0 || (pods.ready >= wanted && pods.status !== 'outdated');
}

/** Set if the target has fewer ready pods than it needs once `decision` is carried out. */
export function shortfallOf(
  target: ObservedTarget,
  decision: Decision,
  wait: StageWait | undefined,
): Shortfall | undefined {
  const { ref, workload } = target;
  if (!workload) return undefined;
  const after = afterDecision(target, decision);
  const wanted = podsWanted(after);
  const ready = replicasOf(workload.size) === 0 ? 0 : (workload.pods?.ready ?? podsWanted(target));
  if (ready >= wanted) return undefined;
  const shortfall = { target: ref, isSwitch: workload.size.type === 'switch', ready, wanted };
  if (wait) return { ...shortfall, cause: { reason: 'WaitingForStage', wait } };
  if (ROLES.some((role) => !sameSize(target[role]?.size, after[role]?.size)))
    return { ...shortfall, cause: { reason: 'NotScaled' } };
  return { ...shortfall, cause: workload.pods?.status === 'empty' ? { reason: 'NoStatus' } : undefined };
}

/** The window whose lead time or ramp is under way, and the edge by which it is to have added its capacity. */
export function leadTimeAt({ windows }: Schedule, now: Instant): { window: Window; endsAt: Instant } | undefined {
  for (const window of windows) {
    const { open, ramps } = phaseAt(window, now);
    const ramp = ramps.find(({ direction }) => direction === (open ? 'out' : 'in'));
    if (ramp) return { window, endsAt: open ? ramp.outsideAt : ramp.outsideAt + 1 };
  }
  return undefined;
}

/** The window whose `leadTime` would move a scale-up that is planned for `at`. */
export function windowBehind(schedule: Schedule, at: Instant): Window | undefined {
  const changed = schedule.windows.filter((window) => phaseAt(window, at - 1).open !== phaseAt(window, at).open);
  return leadTimeAt(schedule, at)?.window ?? changed.find((window) => phaseAt(window, at).open) ?? changed[0];
}
