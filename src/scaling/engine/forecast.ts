import type { Instant } from '../time/index.js';
import { afterWrite } from './after-write.js';
import { afterCronRun } from './cron-run.js';
import { type Decision, decide } from './decide.js';
import { type Bounds, boundsOf, replicasOf } from './size.js';
import type { ObservedTarget } from './target.js';
import { sameWindowSize } from './window-size.js';

/** How a target is from `at` until the next moment. */
export interface Moment {
  readonly at: Instant;
  readonly decision: Decision;
  /** The desired size differs from that of the moment before. In the first moment, there is a desired size. */
  readonly desiredChanged: boolean;
  /** Under an HPA, what it would have if the load stayed as it is. */
  readonly replicas: number;
  readonly bounds: Bounds | undefined;
  /** The fewest that can be running: `replicas`, or under an HPA that is awake, its min. */
  readonly fewest: number;
}

/**
 * The operator's own decisions played forward: a moment at `from`, then one at each instant before `to` at
 * which it would decide again. It is lazy, so take no more than you need: a cron rule may run every second.
 */
export function* forecast(start: ObservedTarget, from: Instant, to: Instant): Generator<Moment, void> {
  let target = start;
  let previous: Decision | undefined;
  for (let at = from; at < to; at = previous.requeueAt) {
    const decision = decide(target, at);
    target = afterDecision(target, decision);
    const { workload, autoscaler } = target;
    const bounds = boundsOf(autoscaler?.size);
    const size = replicasOf(workload?.size) ?? bounds?.min ?? 1;
    const autoscaled = bounds !== undefined && size > 0;
    const replicas = autoscaled ? Math.min(Math.max(size, bounds.min), bounds.max) : size;
    yield {
      at,
      decision,
      desiredChanged: !sameWindowSize(previous?.desired?.size, decision.desired?.size),
      replicas,
      bounds: bounds && { min: bounds.min, max: bounds.max },
      fewest: autoscaled ? bounds.min : size,
    };
    previous = decision;
  }
}

/** The target once all of `decision` has been carried out. */
export function afterDecision(target: ObservedTarget, { writes, cronRun, state }: Decision): ObservedTarget {
  const written = writes.reduce(afterWrite, target);
  const savedSize = state === 'frozen' ? target.savedSize : undefined;
  if (!cronRun && savedSize === target.savedSize) return written;
  const schedules = written.schedules.map((schedule) => (cronRun ? afterCronRun(schedule, cronRun) : schedule));
  return { ...written, schedules, savedSize };
}

/** Whether the moment is one that a plan lists: a cron run, or a change of the desired size. */
export function isChange({ decision, desiredChanged }: Moment): boolean {
  return desiredChanged || decision.cronRun?.superseded === false;
}

/** A cron rule may run every second, and a window may close and open again without a gap for ever. */
const MAX_MOMENTS_SEARCHED = 500;

/** The first change after `now`. If the search ends first, `searchedUntil` tells when it is worth another. */
export function nextChange(target: ObservedTarget, now: Instant): { change?: Moment; searchedUntil: Instant } {
  let searched = 0;
  for (const moment of forecast(target, now, Infinity)) {
    if (searched > 0 && isChange(moment)) return { change: moment, searchedUntil: moment.at };
    if (++searched === MAX_MOMENTS_SEARCHED || moment.at - now > 3 * 366 * 86_400_000)
      return { searchedUntil: moment.at };
  }
  return { searchedUntil: Infinity };
}
