// The only reads of pods. Nothing watches them.

import {
  type Client,
  formatLabelSelector,
  kinds,
  type LabelSelector,
  matchesLabels,
  parseLabelSelector,
} from '../../kube/index.js';
import type { ClusterModel } from '../cluster/index.js';
import { valueAt } from '../drivers/index.js';
import type { TargetRef } from '../engine/index.js';

export type PodClient = Pick<Client, 'find' | 'pages'>;

/** The workload as the server has it now, and the selector of its pods if that can be told. */
export async function readWorkload(
  client: PodClient,
  model: ClusterModel,
  ref: TargetRef,
): Promise<{ object: object | undefined; selector: string | undefined }> {
  const kind = model.kind(ref.type);
  const object = kind && (await client.find(kind.resource, ref));
  if (kind?.podSelector) return { object, selector: kind.podSelector(ref.name) };
  const [inSpec, inStatus] = ['spec', 'status'].map((part) => valueAt(object, [part, 'selector']));
  if (typeof inStatus === 'string') return { object, selector: inStatus || undefined };
  if (typeof inSpec !== 'object' || inSpec === null) return { object, selector: undefined };
  // A ReplicationController's selector is a plain map of labels.
  const selector: LabelSelector =
    'matchLabels' in inSpec || 'matchExpressions' in inSpec
      ? (inSpec as LabelSelector)
      : { matchLabels: inSpec as Record<string, string> };
  return { object, selector: formatLabelSelector(selector) || undefined };
}

/**
 * Those of a namespace's workloads that still have a pod that is shutting down. A Deployment's status stops counting a
 * pod as soon as its deletion begins, while the pod may go on using its database for its whole grace period.
 */
export async function withTerminatingPods(
  client: PodClient,
  model: ClusterModel,
  namespace: string,
  workloads: readonly TargetRef[],
): Promise<TargetRef[]> {
  const terminating: (Record<string, string> | undefined)[] = [];
  for await (const { items } of client.pages(kinds.Pod, { namespace, metadataOnly: true })) {
    for (const { metadata } of items) if (metadata.deletionTimestamp) terminating.push(metadata.labels);
  }
  const found: TargetRef[] = [];
  for (const ref of terminating.length > 0 ? workloads : []) {
    const { selector } = await readWorkload(client, model, ref);
    const parsed = selector === undefined ? undefined : parseLabelSelector(selector);
    if (parsed && terminating.some((labels) => matchesLabels(parsed, labels))) found.push(ref);
  }
  return found;
}
