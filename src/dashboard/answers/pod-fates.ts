import { holdsNode, keepPriority, scaleDownOrder } from '../../common/scale-down.js';
import type { Pod } from '../../kube/index.js';
import { controllerOf } from '../../runtime/index.js';
import { DEPLOYMENT, targetType } from '../../scaling/drivers/index.js';
import { targetKey } from '../../scaling/engine/index.js';
import { DAY, type Instant } from '../../scaling/time/index.js';
import type { Fate, Row } from '../protocol.js';

export interface PodFacts {
  /** Absent if the pod keeps no node in use: it is unbound, finished, terminating, or a DaemonSet or static pod. */
  readonly node: string | undefined;
  /** The key of the row that decides its fate, if there is such a row. */
  readonly workload: string;
  readonly label: string;
  /** Of one workload's pods, the lowest is removed first. Absent if the pod takes no place among the replicas. */
  readonly priority: number | undefined;
}

export interface Outcome {
  readonly fate: Fate;
  readonly leavesAt?: Instant | undefined;
}

export function podFacts(pod: Pod): PodFacts {
  const { metadata, spec } = pod;
  const { namespace = '', labels } = metadata;
  const owner = controllerOf(pod);

  // A Deployment names each ReplicaSet after itself and the hash, which spares a watch of all ReplicaSets.
  const suffix = `-${labels?.['pod-template-hash']}`;
  const deployed = owner?.kind === 'ReplicaSet' && owner.name.endsWith(suffix);
  const name = deployed ? owner.name.slice(0, -suffix.length) : (owner ?? metadata).name;
  const type = deployed ? DEPLOYMENT : owner && targetType(owner.kind, owner.apiVersion);

  const node = holdsNode(pod) ? spec?.nodeName : undefined;
  const order = scaleDownOrder(pod);
  return {
    node,
    workload: type ? targetKey({ type, namespace, name }) : '',
    label: `${namespace}/${name}`,
    // A StatefulSet keeps an ordinal's place while its pod is pending or is being replaced.
    priority: node || order.by === 'ordinal' ? keepPriority(order) : undefined,
  };
}

/** What happens in the next 24 hours to one workload's pods, by their `priority`. */
export function fatesOf(priorities: readonly number[], row: Row | undefined, now: Instant): Map<number, Outcome> {
  const ahead = row?.steps.filter(([at]) => at <= now + DAY) ?? [];
  const sorted = priorities.toSorted((a, b) => b - a);
  const outcome = (priority: number): Outcome => {
    if (row?.cut?.why === 'unreadable') return { fate: 'unsure' };
    // Pods of equal priority share the places from `first` to `last`. We cannot know which of them goes first.
    const first = sorted.indexOf(priority);
    const last = sorted.lastIndexOf(priority);
    // An HPA may run more replicas than its minimum, so only a fall to zero is sure to remove a pod.
    const [at] = ahead.find(([, size]) => size <= (row?.autoscaled ? 0 : first)) ?? [];
    if (at !== undefined) return { fate: 'leaving', leavesAt: Math.max(at, now) };
    return { fate: ahead.every(([, size]) => size > last) ? 'lasting' : 'unsure' };
  };
  return new Map([...new Set(priorities)].map((priority) => [priority, outcome(priority)]));
}
