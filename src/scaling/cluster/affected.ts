// Which workloads and schedules an update of the model may affect.

import {
  ANY_KIND,
  type ObservedNamespace,
  type ObservedObject,
  type Schedule,
  type TargetRef,
  type TargetRule,
  type TargetType,
} from '../engine/index.js';
import type { Matcher } from './matcher.js';
import { carriesOurs, workloadOf } from './objects.js';
import type { Reach } from './reach.js';
import type { ScheduleChange } from './schedules.js';
import { selectsNamespace } from './selectors.js';
import type { Stores } from './stores.js';

/** It is called after an update of the model, for each thing that the update may affect, perhaps twice. */
export interface ModelListener {
  /** The decision for this workload may have changed. */
  onTargetChanged(ref: TargetRef): void;
  /** The schedule, or the set of its targets, may have changed. */
  onScheduleChanged(key: string): void;
  /** The Namespace has changed, or a schedule that reaches it from elsewhere, or did. */
  onNamespaceChanged?(name: string): void;
  /** What this workload's status says of its pods has changed. That changes no decision. */
  onPodsChanged?(ref: TargetRef): void;
}

export interface ModelView extends Stores {
  readonly reach: Reach;
  readonly matcher: Matcher;
}

/** The workload to reconcile when an object changes, and the schedules whose status may show that. */
interface Affected {
  readonly ref: TargetRef;
  readonly scheduleKeys: ReadonlySet<string>;
}

/** Undefined for a bystander: an object that no schedule matches, and that carries nothing of ours. */
export function affectedBy(view: ModelView, object: ObservedObject): Affected | undefined {
  const { objects, schedules, matcher } = view;
  const ref = workloadOf(object);
  const keys = new Set<string>();
  matcher.forEachMatchingSchedule(ref, ({ key }) => keys.add(key));
  const holder = schedules.holderOf(object.holdLabels);
  if (holder) keys.add(holder.key);
  const parts = [object, objects.get(ref), ...objects.autoscalersOf(ref)];
  if (keys.size === 0 && !parts.some((part) => part && carriesOurs(part))) return undefined;
  return { ref, scheduleKeys: keys };
}

export function notify(affected: Affected | undefined, listener: ModelListener): void {
  if (!affected) return;
  listener.onTargetChanged(affected.ref);
  for (const key of affected.scheduleKeys) listener.onScheduleChanged(key);
}

/** The objects of a kind, and the HPAs that name one. */
export function objectsBehind(view: ModelView, type: TargetType): ObservedObject[] {
  const { objects } = view;
  return [...objects.list({ type }), ...objects.autoscalersOfKind(type)];
}

export function notifyScheduleChanged(
  view: ModelView,
  { key, before, after }: ScheduleChange,
  listener: ModelListener | undefined,
): void {
  const { matcher, schedules } = view;
  if (!listener) return;
  const keys = new Set([key]);
  // A fallback's status counts the targets that it leaves to this schedule.
  const addFallback = (schedule: Schedule): unknown => schedule.fallback && keys.add(schedule.key);
  for (const version of [before, after].filter((each) => each !== undefined)) {
    notifyReached(view, version, listener);
    const { targets, gaveWay } = matcher.resolveTargets(version);
    for (const ref of [...targets, ...gaveWay]) {
      listener.onTargetChanged(ref);
      if (schedules.rules.hasFallbacks) matcher.forEachMatchingSchedule(ref, addFallback);
    }
  }
  for (const each of keys) listener.onScheduleChanged(each);
}

export function notifyReached({ reach }: ModelView, schedule: Schedule, listener: ModelListener): void {
  if (listener.onNamespaceChanged)
    for (const name of reach.otherNamespacesOf(schedule)) listener.onNamespaceChanged(name);
}

export function notifyNamespaceChanged(
  view: ModelView,
  name: string,
  before: ObservedNamespace | undefined,
  listener: ModelListener,
): void {
  const { objects, schedules, namespaces } = view;
  listener.onNamespaceChanged?.(name);
  // An override on the Namespace applies to all of its workloads.
  for (const object of objects.list({ namespace: name })) listener.onTargetChanged(workloadOf(object));
  const versions = [before, namespaces.get(name)].filter((version) => version !== undefined);
  for (const key of schedules.rules.outwardSchedules()) {
    const schedule = schedules.get(key);
    if (!schedule) continue;
    const named = schedule.targets.filter((rule) => rule.namespace === name);
    notifyMissingTargets(view, schedule, named, listener);
    if (named.length > 0 || versions.some((version) => selectsNamespace(schedule, version)))
      listener.onScheduleChanged(key);
  }
}

export function notifyAccessChanged(
  view: ModelView,
  type: TargetType,
  servedChanged: boolean,
  listener: ModelListener,
): void {
  const { objects, schedules } = view;
  for (const object of objectsBehind(view, type)) notify(affectedBy(view, object), listener);
  for (const key of new Set([...schedules.rules.namingKind(type), ...schedules.rules.namingKind(ANY_KIND)])) {
    const schedule = schedules.get(key);
    if (!schedule) continue;
    notifyMissingTargets(
      view,
      schedule,
      schedule.targets.filter((rule) => rule.type.id === type.id),
      listener,
    );
    notifyReached(view, schedule, listener);
    // What it holds of other kinds may have been waiting to learn whether this kind is a misspelling.
    for (const held of servedChanged ? objects.heldBy(schedule.holder) : []) listener.onTargetChanged(workloadOf(held));
    listener.onScheduleChanged(key);
  }
}

/** A target that is named, and does not exist, is found in no list of objects. */
function notifyMissingTargets(
  view: ModelView,
  schedule: Schedule,
  rules: readonly TargetRule[],
  listener: ModelListener,
): void {
  const { objects, reach } = view;
  for (const { type, namespace, object: name } of rules) {
    if (
      typeof namespace !== 'string' ||
      typeof name !== 'string' ||
      reach.namespaceProblem(schedule.namespace, namespace)
    )
      continue;
    if (!objects.get({ type, namespace, name })) listener.onTargetChanged({ type, namespace, name });
  }
}
