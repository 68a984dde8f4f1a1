import type { Instant } from '../time/index.js';
import type { Desired, KeepReason } from './hold.js';
import { OVERRIDE_HOLDER } from './hold-labels.js';
import type { Override } from './override.js';
import { phaseAt } from './phase.js';
import type { Problem } from './problem.js';
import type { Reason } from './reason.js';
import { overflows } from './relative-size.js';
import { withScaleUp } from './scale-up.js';
import type { Schedule, Window } from './schedule.js';
import { boundsOf, type Originals, replicasOf } from './size.js';
import { holdLabelsOf, type ObservedTarget } from './target.js';
import { type WakeInForce, withWakes } from './wake.js';
import { asksForZero, atLeastBoth, covers, isCap, type WindowSize } from './window-size.js';
import { combineWindows, largerOf, toDesired } from './windows.js';

interface DesiredInputs {
  /** The schedules whose windows count. */
  readonly schedules: readonly Schedule[];
  readonly override: Override['value'] | undefined;
  readonly originals: Originals;
  readonly now: Instant;
}

interface DesiredResult {
  /** Absent if nothing holds the target. */
  readonly desired: Desired | undefined;
  /** Set if nothing asks for a size, and the target still keeps the one that it is held at. */
  readonly keepReason: KeepReason | undefined;
  /** Why it has its own size although a window is open, where these rules know. */
  readonly leftAlone: Reason | undefined;
  /** Why it does not get what its windows ask for. */
  readonly warning: Problem | undefined;
  /** The wake on demand without which it would have less. */
  readonly wake: WakeInForce | undefined;
  /** The answer stays the same until then. */
  readonly nextAt: Instant;
}

/** The windows and the override come first. Each rule after them can only add capacity, or leave the size alone. */
export function desiredAt(
  target: ObservedTarget,
  { schedules, override, originals, now }: DesiredInputs,
): DesiredResult {
  const { ref, workload } = target;
  const awake = override === 'awake';
  const overrideSize = typeof override === 'number' ? override : undefined;

  // 1. The open windows. An override's size is a window of the highest priority.
  const { windows, warning: noLongerNamed } = windowsThatCount(target, schedules, originals, now);
  const withOverride =
    overrideSize === undefined
      ? windows
      : [...windows, { name: 'override', size: { replicas: overrideSize }, priority: Infinity }];
  const { asked, nextAt } = combineWindows(withOverride, originals, now);
  const tooLarge: Problem | undefined =
    asked && overflows(asked.window.size, originals)
      ? { reason: 'PercentageTooLarge', target: ref, window: asked.window.name }
      : undefined;
  const scheduled = asked && toDesired(asked, originals);
  // A wake on demand sets aside its schedule's windows of zero. A person's override leaves it nothing to do.
  const woken =
    target.wakes && override === undefined
      ? withWakes(target.wakes, { schedules, windows, desired: scheduled, originals, now })
      : undefined;
  const fromWindows = { desired: woken ? woken.desired : scheduled, warning: noLongerNamed ?? tooLarge };

  // 2. The schedule that holds the target may have become invalid, suspended or unreadable.
  const inactive = inactiveHolderOf(target);
  const checked: Interim = inactive
    ? underInactiveHolder(target, inactive, fromWindows, override, originals)
    : fromWindows;
  let { desired, warning } = checked;

  // 3. `awake` keeps a target at its original or above. So do volumes that a scale-down would delete.
  if (awake || workload?.deletesVolumes) {
    if (!awake && !covers(desired?.size, ORIGINAL, originals)) warning = { reason: 'VolumesProtected', target: ref };
    desired = largerOf(ORIGINAL, desired, originals);
  }

  // 4. A custom resource with no size field has an unknown size. Writing a max to it could scale it up.
  if (desired && originals.unset && !originals.bounds && isCap(desired.size)) desired = undefined;

  // 5. An autoscaler that its owner has paused stays paused, so it can give no floor.
  const isPaused = originals.bounds?.paused || target.autoscaler?.details?.pinned;
  const staysPaused = Boolean(desired && isPaused && !asksForZero(desired.size));
  if (staysPaused) desired = undefined;

  // 6. A scale-up by hand lasts until its window closes.
  desired = withScaleUp(target, { desired, windows, override: overrideSize, originals, now });

  const mayKeep = !desired && override === undefined;
  const ownSize =
    asked && !fromWindows.desired ? ({ type: 'WindowAsksOriginal', window: asked.window } as const) : undefined;
  // A window may leave the target its own size, as its ramp does at first. It still takes it from a suspended holder.
  const isClaimed = inactive && (ownSize || windows.some((window) => phaseAt(window, now).open));
  const keptByHolder = isClaimed ? undefined : checked.keepReason;
  const keepReason = inactive ? keptByHolder : awaitedFinalizer(target, originals, now);
  const awakeAtOwnSize = woken?.wake ? ({ type: 'Woken', wake: woken.wake } as const) : ownSize;
  const leftAlone = staysPaused ? ({ type: 'AutoscalerPaused' } as const) : awakeAtOwnSize;
  return {
    desired,
    keepReason: mayKeep ? keepReason : undefined,
    leftAlone,
    warning,
    wake: woken?.wake,
    nextAt: Math.min(nextAt, woken?.nextAt ?? Infinity),
  };
}

/** Where sizes are compared, no size stands for the original. */
const ORIGINAL = undefined;

/** The answer after some of the rules. */
type Interim = Pick<DesiredResult, 'desired' | 'warning'> & { readonly keepReason?: KeepReason };

/** A schedule that has stopped naming the target, perhaps by mistake, counts only while it raises the size. */
function windowsThatCount(
  { ref, noLongerNamedBy }: ObservedTarget,
  schedules: readonly Schedule[],
  originals: Originals,
  now: Instant,
): { windows: Window[]; warning: Problem | undefined } {
  const former = schedules.find(({ key }) => key === noLongerNamedBy);
  const raises = former && !covers(ORIGINAL, combineWindows(former.windows, originals, now).asked?.size, originals);
  return {
    windows: schedules.flatMap((schedule) => (schedule !== former || raises ? schedule.windows : [])),
    warning: raises ? { reason: 'HeldSizeKept', target: ref, schedule: former.key } : undefined,
  };
}

/**
 * An invalid schedule cannot say what it would ask for by now, so its targets get the larger of their held size and
 * their original. The targets of a suspended or unreadable one stay as they are, until someone wakes them.
 */
function underInactiveHolder(
  target: ObservedTarget,
  { heldBy, schedule }: InactiveHolder,
  fromWindows: Interim,
  override: Override['value'] | undefined,
  originals: Originals,
): Interim {
  const { desired } = fromWindows;
  const isInvalid = schedule?.state === 'invalid';
  if (override !== undefined && override !== 'awake') {
    // The label goes on naming an invalid schedule, so that this rule applies again when the override ends.
    return desired && isInvalid ? { ...fromWindows, desired: { ...desired, holder: heldBy } } : fromWindows;
  }
  if (!isInvalid && !(override === 'awake' && !desired)) {
    return {
      ...fromWindows,
      keepReason: schedule ? { type: 'HolderSuspended', schedule } : { type: 'HolderUnreadable' },
    };
  }

  const kept = target.autoscaler?.controller === undefined ? heldSizeAboveOriginal(target, originals) : undefined;
  if (!kept) return fromWindows;
  const size = (desired && atLeastBoth(kept, desired.size, originals)) ?? kept;
  const cause = schedule?.problem;
  return {
    desired: { size, reason: { type: 'HeldSizeKept', schedule }, holder: heldBy },
    warning: cause && { reason: 'HeldSizeKept', target: target.ref, schedule: schedule.key, cause },
  };
}

/** The schedule that holds a target, when that schedule is invalid or suspended, or cannot be read. */
interface InactiveHolder {
  readonly heldBy: string;
  /** Absent if it cannot be read. */
  readonly schedule?: Schedule | undefined;
}

function inactiveHolderOf(target: ObservedTarget): InactiveHolder | undefined {
  const holdLabels = holdLabelsOf(target);
  if (!holdLabels) return undefined;
  const { heldBy } = holdLabels;
  for (const schedule of target.schedules) {
    const { state, holder, holdsTargets } = schedule;
    const isHolder = holdsTargets && (heldBy ?? holder) === holder;
    if (isHolder && (state === 'invalid' || state === 'suspended')) return { heldBy: holder, schedule };
  }
  const unknown = heldBy !== OVERRIDE_HOLDER && !target.schedules.some(({ holder }) => holder === heldBy);
  return target.mayLackSchedules && unknown ? { heldBy: heldBy ?? OVERRIDE_HOLDER } : undefined;
}

/** The larger of the held size and the original, field by field. Undefined if that is the original. */
function heldSizeAboveOriginal({ workload, autoscaler }: ObservedTarget, originals: Originals): WindowSize | undefined {
  const { replicas, bounds } = originals;
  const held = replicasOf(workload?.holdLabels?.held ?? workload?.size) ?? 0;
  if (!bounds) return held > replicas ? { replicas: held } : undefined;
  const heldBounds = autoscaler?.holdLabels && boundsOf(autoscaler.holdLabels.held ?? autoscaler.size);
  // An HPA that was created during the hold has no labels. The workload's held size is then its floor.
  if (!heldBounds && held <= replicas) return undefined;
  const { min, max } = heldBounds ?? { min: held, max: held };
  // Even a floor below the HPA's own min keeps a stopped workload awake.
  const hasFloor = min > bounds.min || (replicas === 0 && held > 0);
  if (!hasFloor && max <= bounds.max) return undefined;
  return { ...(hasFloor && { minReplicas: Math.max(min, bounds.min) }), maxReplicas: Math.max(max, bounds.max) };
}

/** A schedule that only lacks its finalizer is about to hold the target, which should not bounce to its original first. */
function awaitedFinalizer(target: ObservedTarget, originals: Originals, now: Instant): KeepReason | undefined {
  if (!holdLabelsOf(target)) return undefined;
  const schedule = target.schedules.find(({ state, windows }) => {
    const asked = state === 'missingFinalizer' && combineWindows(windows, originals, now).asked;
    return asked && toDesired(asked, originals);
  });
  return schedule && { type: 'MissingFinalizer', schedule };
}
