// Which workload a pod belongs to. Labels do not tell, since Jobs, test pods and other workloads often share them.

import type { ObjectMeta } from '../../kube/index.js';
import type { RecordedWorkload } from '../../scaling/schedules/index.js';

/** Kubernetes cuts a generated name to this length before it adds five random characters. */
const MAX_PREFIX_LENGTH = 58;
const RANDOM_LENGTH = 5;

/** What follows the workload's name and a dash in its pods' names. Kubernetes's hashes have no vowels. */
const HASHED = /^[^aeiou-]{1,10}-[^-]{5}$/;
const RANDOM = /^[^aeiou-]{5}$/;
const SUFFIXES: ReadonlyMap<string, RegExp> = new Map([
  ['Deployment', HASHED],
  ['Rollout', HASHED],
  ['StatefulSet', /^\d+$/],
  ['DaemonSet', RANDOM],
  ['ReplicaSet', RANDOM],
  ['CronJob', /^\d+-(\d+-)?[^-]{5}$/],
]);

/** An EndpointSlice gives only a pod's name. Controllers of other kinds have their own ways, but include the owner's. */
export function isNamedAfter({ kind, name }: RecordedWorkload, podName: string): boolean {
  const suffix = SUFFIXES.get(kind);
  if (!suffix) return podName.includes(name.slice(0, MAX_PREFIX_LENGTH));
  const prefix = `${name}-`;
  if (podName.startsWith(prefix) && suffix.test(podName.slice(prefix.length))) return true;
  const mayBeCut = podName.length === MAX_PREFIX_LENGTH + RANDOM_LENGTH;
  const kept = podName.slice(0, MAX_PREFIX_LENGTH);
  return (
    mayBeCut && kept.startsWith(prefix.slice(0, MAX_PREFIX_LENGTH)) && !/[aeiou]|-./.test(kept.slice(prefix.length))
  );
}

export function isPodOf(workload: RecordedWorkload, { name, labels = {}, ownerReferences = [] }: ObjectMeta): boolean {
  if (workload.kind === 'CronJob') return labels['job-name']?.replace(/-\d+$/, '') === workload.name;
  if (ownerReferences.some(({ uid }) => uid === workload.uid)) return true;
  const wanted = Object.entries(workload.podLabels ?? {});
  return (
    ownerReferences.some(({ kind }) => kind !== 'Job') &&
    wanted.length > 0 &&
    wanted.every(([key, value]) => labels[key] === value) &&
    (!SUFFIXES.has(workload.kind) || isNamedAfter(workload, name))
  );
}
