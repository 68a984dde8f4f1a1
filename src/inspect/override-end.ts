import type { ClusterModel } from '../scaling/cluster/index.js';
import {
  covers,
  type Decision,
  decide,
  forecast,
  isChange,
  type ObservedTarget,
  originalsOf,
} from '../scaling/engine/index.js';
import { DAY, HOUR, type Instant, MINUTE } from '../scaling/time/index.js';
import { isUnreadable, lacksLocalSchedules, mayHaveUnseenSchedule } from './unknown.js';

interface DefaultEnd {
  readonly until: Instant;
  /** The next change could not be worked out, so `until` is two hours away. */
  readonly planUnknown: boolean;
}

const MIN_LENGTH = HOUR;
const LENGTH_WITHOUT_PLAN = 2 * HOUR;
/** A ramp may take a step every second. */
const MAX_MOMENTS = 20_000;
const HORIZON = 3 * 366 * DAY;

/**
 * When an override or a wake ends, unless the user says: at the next change that is not a ramp step and is at least
 * an hour away. It is the earliest among the targets that a window holds or, if none is held, among all.
 * A wake prefers the targets that it affects, so that the end of a peak elsewhere does not put them back to sleep.
 * The targets must have no override labels.
 */
export function defaultEnd(
  model: ClusterModel,
  namespace: string,
  targets: readonly ObservedTarget[],
  now: Instant,
  isWake: boolean,
): DefaultEnd {
  const unknown = { until: Math.ceil((now + LENGTH_WITHOUT_PLAN) / MINUTE) * MINUTE, planUnknown: true };
  const isUnknown = (target: ObservedTarget): boolean =>
    isUnreadable(target) || mayHaveUnseenSchedule(target) || target.schedules.some(({ state }) => state === 'invalid');
  const nothingSeen = model.mayLackSchedules(namespace) && targets.length === 0;
  if (lacksLocalSchedules(model, namespace) || nothingSeen || targets.some(isUnknown)) return unknown;

  const from = now + MIN_LENGTH;
  let until = isWake ? endOfWake(targets, now, from) : Infinity;
  if (until === Infinity) {
    const held = targets.filter((target) => decide(target, now).desired).map(withWindowsOnly);
    until = earliestChange(held.length > 0 ? held : targets, from);
  }
  return until === undefined ? unknown : { until, planUnknown: false };
}

/**
 * Goes by the targets that a window holds below their original by `from` or, if there are none, will hold there later.
 */
function endOfWake(targets: readonly ObservedTarget[], now: Instant, from: Instant): Instant | undefined {
  const lowered = targets.filter(hasLoweringWindow).map(withWindowsOnly);
  const asleep = lowered.filter((target) => [now, from - 1].some((at) => isBelowOriginal(decide(target, at))));
  return earliestChange(asleep.length > 0 ? asleep : lowered, from, isBelowOriginal);
}

function hasLoweringWindow(target: ObservedTarget): boolean {
  const originals = originalsOf(target);
  return target.schedules.some(({ windows }) => windows.some(({ size }) => !covers(size, undefined, originals)));
}

function isRampStep({ reason }: Decision): boolean {
  return reason.type === 'Window' && reason.ramping;
}

function isBelowOriginal({ desired, originals }: Decision): boolean {
  return !covers(desired?.size, undefined, originals);
}

/**
 * A cron run on a held target changes only its original, so it is no reason to end an override. Nor is the end of a
 * wake on demand.
 */
function withWindowsOnly(target: ObservedTarget): ObservedTarget {
  return { ...target, wakes: undefined, schedules: target.schedules.filter(({ windows }) => windows.length > 0) };
}

/**
 * The first change at or after `from`, but for a ramp's steps. A target's changes count once `startsCounting` has held
 * for it. Undefined if there are too many moments to tell.
 */
function earliestChange(
  targets: readonly ObservedTarget[],
  from: Instant,
  startsCounting: (decision: Decision) => boolean = () => true,
): Instant | undefined {
  let until = Infinity;
  for (const target of targets) {
    let moments = 0;
    let counts = false;
    for (const moment of forecast(target, from - 1, until)) {
      counts ||= startsCounting(moment.decision);
      if (counts && moment.at >= from && isChange(moment) && !isRampStep(moment.decision)) until = moment.at;
      if (moment.at === until || moment.at > from + HORIZON) break;
      if (++moments === MAX_MOMENTS) return undefined;
    }
  }
  return until;
}
