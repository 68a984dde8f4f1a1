// Why a target has the size that it has. messages/reasons.ts turns a reason into a sentence.

import type { Instant } from '../time/index.js';
import { type CronRun, latestRecordedRun } from './cron-run.js';
import type { HoldReason, KeepReason } from './hold.js';
import type { OverrideInForce } from './override.js';
import { phaseAt } from './phase.js';
import type { Problem } from './problem.js';
import type { CronRule, Schedule, ScheduleId, Window } from './schedule.js';
import type { ObservedTarget } from './target.js';
import type { WakeInForce } from './wake.js';

export type Reason =
  | HoldReason
  | KeepReason
  | { readonly type: 'NotFound' | 'AutoscalerPaused' }
  | { readonly type: 'Frozen' | 'Awake' | 'OverrideOriginal'; readonly on: OverrideInForce['on'] }
  | { readonly type: 'Problem'; readonly problem: Problem }
  /** A deploy or a request has woken it, to its own size. */
  | { readonly type: 'Woken'; readonly wake: WakeInForce }
  /** The schedule has become invalid after a cron run that set zero. */
  | { readonly type: 'WokenOnce'; readonly schedule: Schedule; readonly replicas: number }
  /** None of its schedules is active. */
  | { readonly type: 'ScheduleInactive'; readonly schedule: Schedule }
  /** Its schedules ask for nothing at any time, which is how a team opts out of a fallback. */
  | { readonly type: 'NoWindows'; readonly schedule: Schedule }
  | { readonly type: 'WindowEndedEarly' | 'WindowKeepsOriginal' | 'WindowAsksOriginal'; readonly window: Window }
  | { readonly type: 'CronRun'; readonly schedule: ScheduleId; readonly rule: CronRule }
  | { readonly type: 'NoWindowOpen' | 'NoCronRunYet' | 'NoSchedule' | 'NoReadableSchedule' };

/** Why a target has its own size, when no override or problem explains that. */
export function reasonForOwnSize(target: ObservedTarget, run: CronRun | undefined, now: Instant): Reason {
  const { schedules } = target;
  const active = schedules.filter(({ state }) => state === 'active');
  const [first] = active;
  if (!first) {
    const [schedule] = schedules;
    // Its finalizer will make no difference to a schedule that has no windows.
    if (schedule?.state === 'missingFinalizer' && schedule.windows.length === 0) return { type: 'NoWindows', schedule };
    if (schedule) return { type: 'ScheduleInactive', schedule };
    return { type: target.mayLackSchedules ? 'NoReadableSchedule' : 'NoSchedule' };
  }

  for (const { windows } of active) {
    const window = windows.find((each) => phaseAt(each, now).open);
    if (!window) continue;
    const endedEarly = phaseAt(window, now).ramps.some(({ start, length }) => now >= start + length);
    return { type: endedEarly ? 'WindowEndedEarly' : 'WindowKeepsOriginal', window };
  }

  const last = run?.superseded === false ? run : latestRecordedRun(active);
  if (last) return { type: 'CronRun', schedule: last.schedule, rule: last.rule };
  if (active.some(({ windows }) => windows.length > 0)) return { type: 'NoWindowOpen' };
  return active.every(({ holdsTargets }) => holdsTargets)
    ? { type: 'NoWindows', schedule: first }
    : { type: 'NoCronRunYet' };
}
