// The one baseline. The records, the metrics, `plan`, `diff` and the dashboard all measure sizes with this file.

import { HOUR } from '../time/index.js';
import { originalsOf } from './original.js';
import { type Bounds, boundsOf, type Originals, replicasOf } from './size.js';
import type { ObservedTarget } from './target.js';
import { fewestUnder } from './window-size.js';

/** A target's size at one time, beside the size that it would have if nothing held it. */
export interface Measure {
  /** The workload's own size. Under an autoscaler it is the original min, or zero if its owner has stopped it. */
  readonly own: number;
  /** Under an autoscaler, this leaves out the replicas that only the load has asked for. */
  readonly replicas: number;
}

/** Replica-hours. `replicaHours` is `ownReplicaHours`, less those saved, plus those added. */
export interface Usage {
  readonly replicaHours: number;
  readonly ownReplicaHours: number;
  readonly replicaHoursSaved: number;
  readonly replicaHoursAdded: number;
}

export const NO_USAGE: Usage = { replicaHours: 0, ownReplicaHours: 0, replicaHoursSaved: 0, replicaHoursAdded: 0 };

const NO_REPLICAS: Measure = { own: 0, replicas: 0 };

/** Measures a target whose workload has `running` replicas and whose autoscaler has `bounds`. A switch has no replicas. */
export function measure(
  { workload }: ObservedTarget,
  originals: Originals,
  running: number,
  bounds: Bounds | undefined,
): Measure {
  if (workload?.size.type === 'switch') return NO_REPLICAS;
  const own = fewestUnder(undefined, originals);
  if (!bounds || running === 0) return { own, replicas: running };
  // An autoscaler brings its workload within its bounds in seconds. What runs above both mins would have run anyway.
  const bounded = Math.min(Math.max(running, bounds.min), bounds.max);
  return { own, replicas: Math.min(bounded, Math.max(bounds.min, own)) };
}

export function usageOver({ own, replicas }: Measure, milliseconds: number): Usage {
  const hours = milliseconds / HOUR;
  return {
    replicaHours: replicas * hours,
    ownReplicaHours: own * hours,
    replicaHoursSaved: Math.max(own - replicas, 0) * hours,
    replicaHoursAdded: Math.max(replicas - own, 0) * hours,
  };
}

export function addUsage(a: Usage, b: Usage): Usage {
  return {
    replicaHours: a.replicaHours + b.replicaHours,
    ownReplicaHours: a.ownReplicaHours + b.ownReplicaHours,
    replicaHoursSaved: a.replicaHoursSaved + b.replicaHoursSaved,
    replicaHoursAdded: a.replicaHoursAdded + b.replicaHoursAdded,
  };
}

/** How a held target differs from its own size. */
export interface Saving extends Measure {
  /** It is kept below what its autoscaler was running, so it may save more than is counted. */
  readonly capped: boolean;
}

/**
 * What a target is saving or adding, by the sizes that its objects have. A size that is only desired does not count.
 * The result is undefined if there is nothing to record. A target that is held without a number to compare, such as a
 * switch that is off, has a saving of no replicas, so that its kind can be listed.
 */
export function savingOf(target: ObservedTarget): Saving | undefined {
  const { workload, autoscaler } = target;
  if (!workload || !(workload.holdLabels || autoscaler?.holdLabels)) return undefined;
  const originals = originalsOf(target);
  const bounds = boundsOf(autoscaler?.size);
  const running = replicasOf(workload.size) ?? bounds?.min;
  if (running === undefined) return undefined;
  if (workload.size.type === 'switch' || (originals.unset && !bounds)) {
    return originals.unset || running < originals.replicas ? { ...NO_REPLICAS, capped: false } : undefined;
  }

  const { own, replicas } = measure(target, originals, running, bounds);
  const isAtLoweredMax = bounds !== undefined && bounds.max < (originals.bounds?.max ?? 0) && running >= bounds.max;
  const capped = running === 0 ? originals.replicas > own : isAtLoweredMax;
  return own !== replicas || capped ? { own, replicas, capped } : undefined;
}
