import type { OwnerReference, Pod } from '../kube/index.js';

export const DELETION_COST = 'controller.kubernetes.io/pod-deletion-cost';

/** What a pod's controller goes by when it chooses the pods to remove in a scale-down. */
export type ScaleDownOrder =
  /** A StatefulSet removes its highest ordinal first, whatever the pods' costs and readiness. */
  | { readonly by: 'ordinal'; readonly ordinal: number }
  /** A ReplicaSet removes unready pods first, and then the lowest deletion cost. A pod with no cost counts as 0. */
  | { readonly by: 'cost'; readonly cost: number; readonly ready: boolean };

/** A deletion cost is a 32-bit integer, so this puts every unready pod below every ready one. */
const UNREADY = -(2 ** 32);

/** A controller of any other kind is assumed to choose as a ReplicaSet does. */
export function scaleDownOrder(pod: Pod): ScaleDownOrder {
  const { name, annotations } = pod.metadata;
  const owner = controllerOf(pod);
  if (owner?.kind === 'StatefulSet' && owner.apiVersion.startsWith('apps/')) {
    return { by: 'ordinal', ordinal: Number(name.slice(name.lastIndexOf('-') + 1)) };
  }
  const ready = pod.status?.conditions?.some(({ type, status }) => type === 'Ready' && status === 'True') ?? false;
  return { by: 'cost', cost: Number(annotations?.[DELETION_COST]) || 0, ready };
}

/** The order as one number. Of one controller's pods, the one with the lowest number is removed first. */
export function keepPriority(order: ScaleDownOrder): number {
  return order.by === 'ordinal' ? -order.ordinal : order.cost + (order.ready ? 0 : UNREADY);
}

/** Whether a node autoscaler would keep a node for this pod. DaemonSet pods and static pods go with their node. */
export function holdsNode(pod: Pod): boolean {
  const finished = pod.status?.phase === 'Succeeded' || pod.status?.phase === 'Failed';
  const kind = controllerOf(pod)?.kind;
  return !finished && pod.metadata.deletionTimestamp === undefined && kind !== 'DaemonSet' && kind !== 'Node';
}

function controllerOf({ metadata }: Pod): OwnerReference | undefined {
  return metadata.ownerReferences?.find(({ controller }) => controller);
}
