import { type Instant, latestRun, nextRun, SECOND } from '../time/index.js';
import type { CronRule, Schedule, ScheduleId } from './schedule.js';
import type { Originals } from './size.js';
import type { ObservedTarget } from './target.js';

export interface CronRun {
  readonly at: Instant;
  readonly rule: CronRule;
  readonly schedule: ScheduleId;
  /** Another schedule has recorded a later run on this target, so this one only moves `handledUntil`. */
  readonly superseded: boolean;
}

export interface CronEffect {
  /** The run to record once the writes have succeeded. */
  readonly run: CronRun | undefined;
  /** The size that is set now, if any. */
  readonly size: number | undefined;
  /** The target's own sizes afterwards. */
  readonly originals: Originals;
  /** A run is due that may not lower the target. It stays unhandled, and so is made up when it may. */
  readonly deferred: boolean;
  /** The invalid schedule that wakes the target to `size`. */
  readonly wokenBy?: Schedule;
  readonly nextAt: Instant;
}

/** What the cron rules of the `active` schedules do at `now`. Without `active`, all schedules are ignored. */
export function cronEffectAt(
  target: ObservedTarget,
  before: Originals,
  active: readonly Schedule[] | undefined,
  mayLower: boolean,
  now: Instant,
): CronEffect {
  const { workload, autoscaler, schedules } = target;
  const { cronRun: due, nextAt } = dueCronRun(workload && workload.size.type !== 'switch' && active ? active : [], now);
  const after =
    due?.superseded === false ? originalsAfter(due.rule.size, before, autoscaler?.holdLabels !== undefined) : undefined;
  const deferred = !mayLower && after !== undefined && isLower(after, before);
  if (due && !deferred) {
    return {
      run: due,
      size: after && due.rule.size,
      originals: after ?? before,
      deferred,
      nextAt,
    };
  }

  // An invalid schedule runs no rule, so a target that its last run put to sleep would stay asleep for good.
  const asleep = active && before.replicas === 0 && workload?.size.type !== 'switch';
  const schedule = asleep ? schedules.find(({ wakeTo }) => wakeTo) : undefined;
  if (!schedule?.wakeTo) return { run: undefined, size: undefined, originals: before, deferred, nextAt };
  const replicas = schedule.wakeTo;
  return { run: undefined, size: replicas, originals: { ...before, replicas }, deferred, wokenBy: schedule, nextAt };
}

function isLower(after: Originals, before: Originals): boolean {
  return after.replicas < before.replicas || (after.bounds?.min ?? 0) < (before.bounds?.min ?? 0);
}

export function latestRecordedRun(schedules: readonly Schedule[]): Omit<CronRun, 'superseded'> | undefined {
  let latest: Omit<CronRun, 'superseded'> | undefined;
  for (const schedule of schedules) {
    for (const rule of schedule.cronRules) {
      const at = rule.lastRunAt;
      if (at !== undefined && at > (latest?.at ?? -Infinity)) latest = { at, rule, schedule };
    }
  }
  return latest;
}

// A rule is replaced whenever its `handledUntil` moves, so its first unhandled run is worked out once.
const firstRuns = new WeakMap<CronRule, Instant>();

function firstUnhandled(rule: CronRule): Instant {
  let first = firstRuns.get(rule);
  if (first === undefined) {
    first = (rule.series && !rule.used ? nextRun(rule.series, rule.handledUntil) : undefined) ?? Infinity;
    firstRuns.set(rule, first);
  }
  return first;
}

function beats(at: Instant, size: number, otherAt: Instant, otherSize: number): boolean {
  return at > otherAt || (at === otherAt && size > otherSize);
}

/** Of the runs that are due, the latest wins, and within one second the largest. `nextAt` is the first after `now`. */
function dueCronRun(schedules: readonly Schedule[], now: Instant): { cronRun: CronRun | undefined; nextAt: Instant } {
  let due: Omit<CronRun, 'superseded'> | undefined;
  let nextAt = Infinity;
  for (const schedule of schedules) {
    for (const rule of schedule.cronRules) {
      const first = firstUnhandled(rule);
      if (first > now || !rule.series) {
        nextAt = Math.min(nextAt, first);
        continue;
      }
      const at = (now - first >= SECOND ? latestRun(rule.series, first, now) : undefined) ?? first;
      if (!due || beats(at, rule.size, due.at, due.rule.size)) due = { at, rule, schedule };
      nextAt = Math.min(nextAt, nextRun(rule.series, now) ?? Infinity);
    }
  }
  if (!due) return { cronRun: undefined, nextAt };
  const { at, rule } = due;
  const superseded = schedules.some(({ cronRules }) =>
    cronRules.some((other) => beats(other.lastRunAt ?? -Infinity, other.size, at, rule.size)),
  );
  return { cronRun: { ...due, superseded }, nextAt };
}

/** The schedule once `cronRun` has reached the target. All that was due by then is handled, and only the winner has run. */
export function afterCronRun(schedule: Schedule, cronRun: CronRun): Schedule {
  const cronRules = schedule.cronRules.map((rule): CronRule => {
    const won = !cronRun.superseded && schedule.key === cronRun.schedule.key && rule.hash === cronRun.rule.hash;
    const handledUntil = Math.max(rule.handledUntil, cronRun.at);
    if (won) return { ...rule, handledUntil, used: rule.runOnce, lastRunAt: cronRun.at };
    return firstUnhandled(rule) <= cronRun.at ? { ...rule, handledUntil } : rule;
  });
  return cronRules.length === 0 ? schedule : { ...schedule, cronRules };
}

/**
 * What a cron run makes of a target's own sizes. While a window holds the HPA, the current replicas are the
 * window's doing, so the run is weighed against the min, which is what the HPA would fall back to.
 */
function originalsAfter(size: number, { replicas, bounds }: Originals, autoscalerHeld: boolean): Originals {
  if (!bounds) return { replicas: size, bounds };
  // An autoscaler that can pause would wake its workload from zero, so a run of zero pauses it.
  const pause = bounds.paused !== undefined && { paused: size === 0 };
  if (size === 0) return { replicas: size, bounds: { ...bounds, ...pause } };
  const current = autoscalerHeld ? bounds.min : replicas;
  return {
    replicas: Math.max(replicas, size),
    bounds: { min: size < bounds.min || size > current ? size : bounds.min, max: Math.max(bounds.max, size), ...pause },
  };
}
