import type { ScaleUp } from './hold-labels.js';
import type { Schedule, ScheduleId, Window } from './schedule.js';
import type { WindowSize } from './window-size.js';

/** The size at which a target is held, and why. */
export interface Desired {
  readonly size: WindowSize;
  readonly reason: HoldReason;
  /** What goes in the held-by label. */
  readonly holder: string;
  /** A scale-up by hand that still counts. It is kept in the labels even while a window asks for more. */
  readonly scaleUp?: ScaleUp | undefined;
}

/** What holds a target, apart from a scale-up by hand. */
export type ScheduledReason =
  /** `otherwise` is a window too. */
  | { readonly type: 'Window'; readonly window: Window; readonly ramping: boolean }
  | { readonly type: 'Override' }
  /** Its holder cannot say what it asks for. `schedule` is absent if the holder cannot be read. */
  | { readonly type: 'HeldSizeKept'; readonly schedule: Schedule | undefined };

export type HoldReason =
  | ScheduledReason
  /** The size lasts as long as `during` does. Without it, the target would be at `insteadOf`, or its original. */
  | { readonly type: 'ScaleUp'; readonly during: ScheduledReason; readonly insteadOf: WindowSize | undefined };

/** Why a held target stays as it is, although nothing asks for that size now. */
export type KeepReason =
  | { readonly type: 'HolderSuspended' | 'MissingFinalizer'; readonly schedule: Schedule }
  | { readonly type: 'HolderUnreadable' };

/** The window, override or kept size that a hold lasts for. */
export function scheduledReason(reason: HoldReason): ScheduledReason {
  return reason.type === 'ScaleUp' ? reason.during : reason;
}

/** The schedule that a hold belongs to. An override has none. */
export function scheduleOfHold(reason: HoldReason): ScheduleId | undefined {
  const scheduled = scheduledReason(reason);
  if (scheduled.type === 'Override') return undefined;
  return scheduled.type === 'Window' ? scheduled.window.schedule : scheduled.schedule;
}
