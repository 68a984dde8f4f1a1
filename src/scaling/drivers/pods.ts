// How each kind's status tells of its pods.

import { type PodCounts, replicasOf } from '../engine/index.js';
import type { Driver, TargetObject } from './driver.js';
import { numberAt, pathOf, valueAt } from './field-path.js';

export type PodReader = NonNullable<Driver['readPods']>;

/** A condition that is True, or a field that has a value. */
export type StatusTest =
  { readonly condition: string } | { readonly path: string; readonly equals: string | number | boolean };

interface StatusCondition {
  type?: string;
  status?: string;
  reason?: string;
  message?: string;
  observedGeneration?: number;
}

export function conditionOf({ status }: Pick<TargetObject, 'status'>, type: string): StatusCondition | undefined {
  const conditions = valueAt(status, ['conditions']);
  return Array.isArray(conditions) ? conditions.find((each) => each?.type === type) : undefined;
}

export function countIn({ status }: TargetObject, field: string): number {
  // The server leaves out a count of zero.
  return numberAt(status, [field]) ?? 0;
}

/** A status that names no generation counts as current. So does a Rollout's old one, which is a hash. */
function ageOf({ metadata, status }: TargetObject, conditionsGeneration?: number): PodCounts['status'] {
  if (Object.keys(status ?? {}).length === 0) return 'empty';
  const observed = [valueAt(status, ['observedGeneration']), conditionsGeneration];
  return observed.some((each) => Number(each) < (metadata.generation ?? 0)) ? 'outdated' : 'current';
}

/** For a kind whose status counts its ready pods, and all of them. */
export function countedPods(
  readyField: string,
  allField: string,
  shardsOf = (_: TargetObject): number => 1,
): PodReader {
  return (object): PodCounts => ({
    ready: Math.floor(countIn(object, readyField) / shardsOf(object)),
    anyLeft: countIn(object, allField) > 0,
    status: ageOf(object),
  });
}

const NO_STATUS: PodCounts = { ready: 0, anyLeft: false, status: 'empty' };
const replicaCounts = countedPods('readyReplicas', 'replicas');

/** The server gives these counts as zeros before the controller has seen the object. A manifest has no status at all. */
export const builtInPods: PodReader = (object, size) => {
  if (!object.status) return undefined;
  const isSeen =
    countIn(object, 'observedGeneration') + countIn(object, 'replicas') + countIn(object, 'readyReplicas') > 0;
  return isSeen ? replicaCounts(object, size) : NO_STATUS;
};

export const daemonSetPods: PodReader = (object) => {
  if (!object.status) return undefined;
  const wanted = countIn(object, 'desiredNumberScheduled');
  if (countIn(object, 'observedGeneration') + wanted === 0) return NO_STATUS;
  return {
    ready: Number(countIn(object, 'numberReady') >= wanted),
    anyLeft: countIn(object, 'currentNumberScheduled') + countIn(object, 'numberMisscheduled') > 0,
    status: ageOf(object),
  };
};

/** Nothing waits for a Job or a CronJob to be ready. `status.active` is a count of pods, or a list of runs. */
export const batchPods: PodReader = (object) => {
  const active = valueAt(object.status, ['active']);
  const count = Array.isArray(active) ? active.length : countIn(object, 'active');
  return { ready: 1, anyLeft: count + countIn(object, 'terminating') > 0, status: 'current' };
};

function passes(object: TargetObject, test: StatusTest): boolean {
  return 'condition' in test
    ? conditionOf(object, test.condition)?.status === 'True'
    : valueAt(object, pathOf(test.path)) === test.equals;
}

/**
 * For a kind that only says whether it is ready, which then counts for all its replicas. Without `stopped`, a switch
 * has stopped once it is no longer ready. Other kinds are often ready at zero, so their `status.replicas` tells.
 */
export function testedPods(ready: StatusTest | undefined, stopped?: StatusTest): PodReader {
  return (object, size): PodCounts => {
    const isReady = !ready || passes(object, ready);
    const condition = ready && 'condition' in ready ? conditionOf(object, ready.condition) : undefined;
    // A condition may be left over from when it had no replicas, so a count in the status has the last word.
    const counted =
      size.type === 'switch'
        ? undefined
        : (numberAt(object.status, ['readyReplicas']) ?? numberAt(object.status, ['replicas']));
    const seemsLeft = size.type === 'switch' ? ready !== undefined && isReady : countIn(object, 'replicas') > 0;
    return {
      ready: isReady ? Math.min(replicasOf(size) ?? 1, counted ?? Infinity) : 0,
      anyLeft: stopped ? !passes(object, stopped) : seemsLeft,
      status: ageOf(object, condition?.observedGeneration),
    };
  };
}
