import { setTimeout as sleep } from 'node:timers/promises';
import { type Client, isForbidden, isNotFound, kinds, messageOf } from '../../kube/index.js';
import { listTargetKinds, TaughtKinds } from '../../scaling/cluster/index.js';
import { discoverKinds } from '../../scaling/drivers/index.js';
import { describeTarget, FROZEN_WITH_LABEL, OVERRIDE_LABEL, type TargetRef } from '../../scaling/engine/index.js';
import type { OverridePreview } from '../override-preview.js';
import { keptOnNamespace } from '../wake.js';

/** The label belongs to the user, so it is not written under the operator's field manager. */
const WRITER = { fieldManager: 'tidewheel-cli', metadataOnly: true };
const PAUSE_BETWEEN_STAGES_MS = 300;

export interface AppliedOverride {
  /** Such as `Namespace/shop` or `shop/Deployment/web`. */
  readonly written: readonly string[];
  /** Why a wake left the Namespace's label as it is. */
  readonly kept?: string | undefined;
  /** Nothing was written, and a freeze is why. */
  readonly frozen?: boolean | undefined;
}

export async function applyOverride(client: Client, preview: OverridePreview): Promise<AppliedOverride> {
  const { request, label, onNamespace, workloads, autoscalers } = preview;
  if (preview.kept) return { written: [], ...preview.kept };
  const patch = { metadata: { labels: { [OVERRIDE_LABEL]: label ?? null } } };
  if (onNamespace) {
    try {
      return await labelNamespace(client, preview);
    } catch (error) {
      if (!isForbidden(error) || label === undefined || preview.effects.length === 0) throw error;
    }
  }

  const served = await discoverKinds(
    client,
    [...workloads, ...autoscalers].map(({ type }) => type),
    await listTargetKinds(client, new TaughtKinds()),
  );
  const written: string[] = [];
  const failures: string[] = [];
  const send = async (ref: TargetRef, body: object): Promise<void> => {
    const kind = served.get(ref.type.id);
    if (!kind || kind instanceof Error) throw kind;
    await client.patch(kind.resource, ref, body, WRITER);
  };
  const write = async (ref: TargetRef): Promise<void> => {
    try {
      await send(ref, patch);
      written.push(describeTarget(ref));
    } catch (error) {
      if (request.target || !isNotFound(error)) failures.push(messageOf(error));
    }
  };
  // A woken workload waits only for those that have their label already, so the lower stages get theirs first. Each
  // kind reaches the operator by its own watch, and the pause keeps one from overtaking another.
  const stages = [...new Set(workloads.map(({ stage }) => stage))].sort((a, b) => a - b);
  for (const stage of stages) {
    if (stage !== stages[0] && request.value === 'awake') await sleep(PAUSE_BETWEEN_STAGES_MS);
    await Promise.all(workloads.filter((each) => each.stage === stage).map(write));
  }
  // Whoever may not patch an autoscaler cannot edit its bounds either, so the copy of a freeze is then of no use.
  const copy = { metadata: { labels: { [FROZEN_WITH_LABEL]: request.value === 'frozen' ? label : null } } };
  for (const ref of failures.length === 0 ? autoscalers : []) {
    await send(ref, copy).catch((error) => isForbidden(error) || isNotFound(error) || failures.push(messageOf(error)));
  }
  const frozen = written.length === 0 && preview.effects.some((effect) => effect.frozen);
  if (failures.length === 0) return { written: written.sort(), frozen };
  const progress = workloads.length > 1 ? `Only ${written.length} of ${workloads.length} targets were labelled. ` : '';
  throw new Error(progress + failures[0]);
}

async function labelNamespace(
  client: Client,
  { request, label, until, at }: OverridePreview,
): Promise<AppliedOverride> {
  const ref = { name: request.namespace };
  let resourceVersion: string | undefined;
  if (request.value === 'awake') {
    // A user may have the right to patch a Namespace and not to read it. An empty patch still shows a freeze.
    const { metadata } = await client.with({ dryRun: true }).patch(kinds.Namespace, ref, {}, WRITER);
    const kept = keptOnNamespace(ref.name, metadata.labels, until, at);
    if (kept) return { written: [], ...kept };
    resourceVersion = metadata.resourceVersion;
  }
  const metadata = { resourceVersion, labels: { [OVERRIDE_LABEL]: label ?? null } };
  await client.patch(kinds.Namespace, ref, { metadata }, WRITER);
  return { written: [`Namespace/${ref.name}`] };
}
