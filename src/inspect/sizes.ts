import {
  afterDecision,
  type Decision,
  type ObservedTarget,
  type Originals,
  sameSize,
  withBounds,
  withReplicas,
} from '../scaling/engine/index.js';
import { describeSize } from '../scaling/messages/index.js';

/** A workload and its HPA as they are or, with a decision, once it is carried out. */
export function describeLive(target: ObservedTarget, decision?: Decision): string {
  const { workload, autoscaler } = decision ? afterDecision(target, decision) : target;
  const parts = [workload, autoscaler].flatMap((object) => (object ? [describeSize(object.size)] : []));
  return parts.join(', ') || 'not found';
}

/** Whether carrying out the decision changes the size of the workload or its HPA. */
export function changesSize(target: ObservedTarget, decision: Decision): boolean {
  const after = afterDecision(target, decision);
  return (['workload', 'autoscaler'] as const).some((role) => {
    const [was, is] = [target[role], after[role]];
    return was !== undefined && is !== undefined && !sameSize(was.size, is.size);
  });
}

/** Under an HPA the replicas are ours to give back only if we took them. */
export function describeOriginal({ workload }: ObservedTarget, { replicas, bounds, unset }: Originals): string {
  const parts = [
    workload &&
      (!bounds || workload.holdLabels) &&
      describeSize(withReplicas(workload.size, unset ? undefined : replicas)),
    bounds && describeSize(withBounds(bounds)),
  ];
  return parts.filter(Boolean).join(', ');
}
