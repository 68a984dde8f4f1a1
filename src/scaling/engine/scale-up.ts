import { type Instant, SECOND } from '../time/index.js';
import { type Desired, scheduledReason } from './hold.js';
import type { ScaleUp } from './hold-labels.js';
import { wasSetByManifestOrEdit } from './original.js';
import { phaseAt } from './phase.js';
import type { Window } from './schedule.js';
import { boundsOf, type Originals, replicasOf, sameSize } from './size.js';
import type { ObservedObject, ObservedTarget } from './target.js';
import { asksForZero, replicasUnder } from './window-size.js';
import { combineWindows, toDesired } from './windows.js';

interface Inputs {
  readonly desired: Desired | undefined;
  /** The windows that apply to the target. */
  readonly windows: readonly Window[];
  /** The size of the override in force. */
  readonly override: number | undefined;
  readonly originals: Originals;
  readonly now: Instant;
}

/**
 * Whoever scales a held workload up through `/scale` is probably answering an incident, so that size lasts until
 * the window closes. The workload's labels record it, so that it also outlasts a deploy and a restart.
 */
export function withScaleUp({ workload, autoscaler }: ObservedTarget, inputs: Inputs): Desired | undefined {
  const { desired, override, originals, now } = inputs;
  if (!workload?.holdLabels || workload.size.type !== 'replicas') return desired;
  // An HPA sizes a running workload through `/scale` too, so beneath one only a wake from sleep counts.
  if (autoscaler && desired && !asksForZero(desired.size)) return desired;
  const recorded = workload.holdLabels.scaledUp;
  const scaledTo = mayBeAutoscaled(workload, autoscaler) ? undefined : scaledByHand(workload);
  if (!recorded && scaledTo === undefined) return desired;

  const held = replicasOf(workload.holdLabels.held);
  const ongoing = recorded && ongoingHold(recorded, inputs);
  const asked = desired ? replicasUnder(desired.size, originals.replicas) : autoscaler ? 0 : originals.replicas;
  let scaleUp: ScaleUp | undefined;
  if (scaledTo === undefined) {
    scaleUp = ongoing && recorded;
  } else if (scaledTo > asked && ongoing && recorded) {
    scaleUp = { ...recorded, replicas: scaledTo };
  } else if (scaledTo > asked && desired && (autoscaler ? held === 0 : scaledTo > (held ?? Infinity))) {
    const since = Math.floor(now / SECOND) * SECOND;
    scaleUp = override === undefined ? { replicas: scaledTo, since } : { replicas: scaledTo, override };
  }

  const hold = ongoing ?? desired;
  if (!scaleUp || !hold) return desired;
  if (scaleUp.replicas <= asked) return desired && { ...desired, scaleUp };
  const reason = { type: 'ScaleUp', during: scheduledReason(hold.reason), insteadOf: desired?.size } as const;
  return { size: { replicas: scaleUp.replicas }, reason, holder: hold.holder, scaleUp };
}

/** Unlike an HPA, an autoscaler that can pause wakes a workload from zero. It may do so until it has seen its pause. */
function mayBeAutoscaled(workload: ObservedObject, autoscaler: ObservedObject | undefined): boolean {
  const isRunning = boundsOf(autoscaler?.size)?.paused === false || autoscaler?.details?.isActive === true;
  return isRunning && !workload.holdLabels?.scaledUp;
}

function scaledByHand(workload: ObservedObject): number | undefined {
  const { size, holdLabels, ownership } = workload;
  const moved = holdLabels?.held !== undefined && !sameSize(size, holdLabels.held);
  return moved && !ownership.replicas?.ours && !wasSetByManifestOrEdit(workload, 'replicas')
    ? replicasOf(size)
    : undefined;
}

/** The hold during which the scale-up was made, unless it has ended since. A new override ends a scale-up too. */
function ongoingHold(scaleUp: ScaleUp, { desired, windows, override, originals, now }: Inputs): Desired | undefined {
  if ('override' in scaleUp) return scaleUp.override === override ? desired : undefined;
  if (override !== undefined) return undefined;
  if (desired?.reason.type === 'HeldSizeKept') return desired;
  const { since } = scaleUp;
  const { asked } = combineWindows(windows, originals, since);
  if (!asked) return undefined;
  // `otherwise` has no end of its own. It closes when a window opens.
  const closed = asked.window.time
    ? hasClosed(asked.window, since, now)
    : windows.some((each) => each.time && hasOpened(each, since, now));
  return closed ? undefined : toDesired(asked, originals);
}

/** Whether it has closed between the two instants. If `since` lies in the ramp that follows it, that ramp counts. */
function hasClosed(window: Window, since: Instant, now: Instant): boolean {
  let wasOpen = false;
  for (let at = since; at <= now; ) {
    const { open, ramps, until } = phaseAt(window, at);
    if (!open && (wasOpen || ramps.length === 0)) return true;
    wasOpen = open;
    at = until;
  }
  return false;
}

function hasOpened(window: Window, since: Instant, now: Instant): boolean {
  let wasOpen = true;
  for (let at = since; at <= now; ) {
    const { open, until } = phaseAt(window, at);
    if (open && !wasOpen) return true;
    wasOpen = open;
    at = until;
  }
  return false;
}
