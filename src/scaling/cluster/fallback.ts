// Which of the schedules that name one workload act on it, when some of them are fallbacks.

import type { Schedule } from '../engine/index.js';

/** What decides whether a fallback acts on one workload. */
export interface Claims {
  /** The workload's namespace. */
  readonly namespace: string;
  /** The schedules that name or select it, and may act there. */
  readonly schedules: readonly Schedule[];
  /** A schedule that cannot be listed might name it too, and no fallback holds it yet. */
  readonly inDoubt: boolean;
}

/** Lower goes first: any other schedule, then a fallback in the workload's own namespace, then one from elsewhere. */
function rankOf({ fallback, namespace: home }: Schedule, namespace: string): number {
  if (!fallback) return 0;
  return home === namespace ? 1 : 2;
}

/**
 * A fallback gives way to a schedule that is suspended, invalid or still without its finalizer too. Otherwise a team's
 * typo would hand its workloads to the fallback, and put them to sleep. It does not give way to one that is being
 * deleted, so it takes a held workload over directly, and that does not pass through its original.
 */
export function givesWay(schedule: Schedule, { namespace, schedules, inDoubt }: Claims): boolean {
  const rank = rankOf(schedule, namespace);
  if (rank === 0) return false;
  return (
    inDoubt ||
    schedules.some(
      (other) => other.key !== schedule.key && other.state !== 'deleting' && rankOf(other, namespace) < rank,
    )
  );
}
