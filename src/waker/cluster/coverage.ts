// Which Services the waker stands in for. These functions are pure.

import { matchesLabels, type ObjectMeta } from '../../kube/index.js';
import type { RecordedWorkload, WakeRecord } from '../../scaling/schedules/index.js';
import { isNamedAfter, isPodOf } from './ownership.js';
import type { ObservedService } from './view.js';

type Labels = Readonly<Record<string, string>>;

/** Controllers add these to pods, so a selector may have them although no template does. */
const ADDED_LABELS = new Set([
  'statefulset.kubernetes.io/pod-name',
  'apps.kubernetes.io/pod-index',
  'pod-template-hash',
  'rollouts-pod-template-hash',
  'controller-revision-hash',
]);

/** A record, with those of its workloads whose pods one Service selects. */
export interface Coverage {
  readonly record: WakeRecord;
  readonly workloads: readonly RecordedWorkload[];
}

export function coverageOf(service: ObservedService, records: readonly WakeRecord[]): Coverage[] {
  if (service.ports.length === 0) return [];
  return records.flatMap((record) => {
    const { request, workloads } = record.spec;
    if (!request || !matchesLabels(request.services ?? {}, service.labels)) return [];
    const selected = workloads.filter((each) => each.state !== 'stopped' && selects(service.selector, each));
    return selected.length > 0 ? { record, workloads: selected } : [];
  });
}

/**
 * The waker joins a Service while a workload sleeps or is about to, unless pods that stay serve all of its ports. It
 * leaves once each port has a ready pod. That may be later than the operator sees the workload ready, so `isJoined`
 * says whether it is there now. `podsByPort` has the names of each port's ready pods.
 */
export function needsWaker(
  coverage: readonly Coverage[],
  podsByPort: readonly (readonly string[])[],
  isJoined: boolean,
): boolean {
  const workloads = coverage.flatMap(({ workloads }) => workloads);
  if (workloads.some(isDueToSleep)) return !podsByPort.every((pods) => hasPodThatStays(coverage, pods));
  const unserved = podsByPort.filter((pods) => pods.length === 0).length;
  if (workloads.some(({ state }) => state === 'starting')) return unserved > 0;
  // A port that no container has never gets a pod, and must not keep the waker in the path of the others.
  return isJoined && workloads.length > 0 && unserved === podsByPort.length;
}

/** Whether one of these pods belongs to no workload that is due to sleep. */
export function hasPodThatStays(coverage: readonly Coverage[], podNames: readonly string[]): boolean {
  const due = coverage.flatMap(({ workloads }) => workloads.filter(isDueToSleep));
  return podNames.some((name) => !due.some((workload) => isNamedAfter(workload, name)));
}

export function isDueToSleep({ state, sleepsSoon }: RecordedWorkload): boolean {
  return state === 'asleep' || sleepsSoon === true;
}

/**
 * An app's calls to its own database are no sign of a user. If they counted, it would never sleep again. But a pod that
 * is still meant to run would hang on a workload that sleeps already, so that call counts.
 */
export function isOwnCall({ record, workloads: called }: Coverage, caller: ObjectMeta): boolean {
  const needsWake = !caller.deletionTimestamp && called.some(({ state }) => state === 'asleep');
  return record.spec.workloads.some(
    (each) => (needsWake ? each.state === 'asleep' : isDueToSleep(each)) && isPodOf(each, caller),
  );
}

function selects(selector: Labels, { name, podLabels = {}, hasMoreLabels }: RecordedWorkload): boolean {
  const required = Object.entries(selector).filter(([key]) => !ADDED_LABELS.has(key));
  if (required.length === 0) return selector['statefulset.kubernetes.io/pod-name']?.replace(/-\d+$/, '') === name;
  return includes(podLabels, required) || (hasMoreLabels === true && includes(selector, Object.entries(podLabels)));
}

function includes(labels: Labels, wanted: readonly (readonly [string, string])[]): boolean {
  return wanted.length > 0 && wanted.every(([key, value]) => labels[key] === value);
}
