// What a target's reconcile leaves for the next one, for the status and for the other controllers.

import type { ClusterModel } from '../cluster/index.js';
import {
  badOverrideIn,
  type Decision,
  type ObservedTarget,
  objectsOf,
  ownedFields,
  ownsAny,
  ownsSize,
  type Problem,
  ROLES,
} from '../engine/index.js';
import { describeProblem } from '../messages/index.js';
import type { Instant } from '../time/index.js';
import { startingAfter, type TargetChange } from './change.js';
import { type Correction, contentionExpiresAt } from './contention.js';
import type { Reporter } from './reporter.js';
import type { TargetState } from './target-state.js';

/** The instant for which this reconcile was planned, if any. After a restart, the status tells what was planned. */
export function plannedInstant(
  { schedules }: ObservedTarget,
  last: TargetState,
  model: ClusterModel,
  now: Instant,
): Instant | undefined {
  if (last.decided !== undefined) return last.requeueAt <= now ? last.requeueAt : undefined;
  const planned = schedules.flatMap(({ key, generation }) => {
    const status = model.schedules.stored(key)?.status;
    return status?.next && status.observedGeneration === generation ? Date.parse(status.next.at) : [];
  });
  return planned.filter((at) => at <= now).sort((a, b) => b - a)[0];
}

/** Puts a Warning on the object for a bad override, or for a problem that no schedule's status would show. */
export function warnOnce(
  target: ObservedTarget,
  { warning }: Decision,
  warned: Problem | undefined,
  report: Reporter,
): Problem | undefined {
  const { workload, autoscaler, schedules } = target;
  const onWorkload = workload && badOverrideIn(workload.labels, true);
  const onAutoscaler = onWorkload ? undefined : autoscaler && badOverrideIn(autoscaler.labels, false);
  const problem = onWorkload ?? onAutoscaler ?? (schedules.length === 0 ? warning : undefined);
  const object = onAutoscaler ? autoscaler : workload;
  if (problem && object && describeProblem(problem) !== (warned && describeProblem(warned)))
    report.warn(object, problem);
  return problem;
}

export function stateAfter(
  change: TargetChange,
  { contention, waitUntil }: Correction,
  warned: Problem | undefined,
  last: TargetState,
): TargetState {
  const { decision } = change;
  const { ref, workload } = change.before;
  const { state, desired, override, problem, warning } = decision;
  const contended: Problem | undefined = contention?.contended
    ? { reason: 'Contended', target: ref, writer: contention.writer }
    : undefined;
  return {
    decided: state,
    overridden: override !== undefined,
    requeueAt: Math.min(
      decision.requeueAt,
      waitUntil ?? (contention?.contended ? contentionExpiresAt(contention) : Infinity),
    ),
    lastDesiredSize: desired?.size,
    contention,
    problem: problem ?? (workload && (contended ?? warning)),
    starting: waitUntil === undefined ? startingAfter(change, last.starting) : last.starting,
    warned,
  };
}

export function stateWhileWaiting(
  decision: Decision,
  dueAt: Instant | undefined,
  last: TargetState,
  now: Instant,
): TargetState {
  const waiting = last.waiting ?? { dueAt, since: now };
  return {
    ...last,
    requeueAt: decision.requeueAt,
    problem: decision.problem ?? decision.warning,
    failing: undefined,
    waiting,
  };
}

export function concernsUs(target: ObservedTarget, { decided, requeueAt, warned }: TargetState): boolean {
  if (target.schedules.length > 0 || decided !== 'free' || requeueAt < Infinity || warned) return true;
  return objectsOf(target).some((object) => object.holdLabels || ownsSize(object));
}

/** Writing a size makes us its field manager. A write of labels alone can end the reason to stay one. */
export function needsOwnershipRelease(target: ObservedTarget, decision: Decision): boolean {
  if (decision.writes.length === 0) return ROLES.some((role) => ownsAny(ownedFields(target, decision, role)));
  return decision.writes.some(({ size }) => size) || objectsOf(target).some(ownsSize);
}

/**
 * Whether the writes change what the next decision is made from. Our own writes start no reconcile, so these do:
 * - A schedule that no longer names the target counts only while it is the holder, and another may have taken over.
 * - What an invalid schedule's target keeps is read from its hold labels.
 * - There may be another extra autoscaler to restore.
 * - A wake that stores no original changes the workload's own size from zero, and with it `original` and a percentage.
 */
export function leavesMoreToDecide(target: ObservedTarget, { writes, desired, originals }: Decision): boolean {
  if ((target.noLongerNamedBy !== undefined || desired?.reason.type === 'HeldSizeKept') && writes.length > 0)
    return true;
  return writes.some(
    ({ role, size, holdLabels }) =>
      role === 'extraAutoscaler' || (role === 'workload' && size && !holdLabels && desired && originals.replicas === 0),
  );
}
