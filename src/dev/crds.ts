import { setTimeout as sleep } from 'node:timers/promises';
import { type Client, isAlreadyExists, type Kind, kinds, resourceName } from '../kube/index.js';
import { crdOf, findCondition } from '../runtime/index.js';
import {
  Calendar,
  reportCrd,
  SavingsRecord,
  SCHEDULE_KINDS,
  ScalingReport,
  savingsRecordCrd,
  TargetKind,
} from '../scaling/schedules/index.js';

const POLL_MS = 50;
const PATIENCE_MS = 60_000;

/** Creates the CRDs that the cluster lacks and waits until all are served. One that exists is left as it is. */
export async function ensureCrds(client: Client, signal: AbortSignal, onCreated?: (kind: Kind) => void): Promise<void> {
  const all = [...Object.values(SCHEDULE_KINDS), Calendar, TargetKind, ScalingReport, SavingsRecord];
  const crdFor = (kind: (typeof all)[number]): ReturnType<typeof crdOf> =>
    kind === ScalingReport ? reportCrd() : kind === SavingsRecord ? savingsRecordCrd() : crdOf(kind);
  for (const kind of all) {
    signal.throwIfAborted();
    try {
      // Ctrl-C does not abort this create, because the clean-up must know whether the CRD was made.
      await client.create(kinds.CustomResourceDefinition, crdFor(kind));
      onCreated?.(kind);
    } catch (error) {
      if (!isAlreadyExists(error)) throw error;
    }
  }
  for (const kind of all) await untilServed(client, resourceName(kind), signal);
}

async function untilServed(client: Client, name: string, signal: AbortSignal): Promise<void> {
  for (let waited = 0; waited < PATIENCE_MS; waited += POLL_MS) {
    const { status } = await client.get(kinds.CustomResourceDefinition, { name }, { signal });
    if (findCondition(status?.conditions, 'Established')?.status === 'True') return;
    await sleep(POLL_MS, undefined, { signal });
  }
  throw new Error(`The cluster does not serve ${name}. See why with \`kubectl describe crd ${name}\`.`);
}
