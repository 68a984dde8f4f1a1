import { setTimeout as sleep } from 'node:timers/promises';
import { type Client, isAlreadyExists, type Kind, kinds } from '../kube/index.js';
import { findCondition } from '../runtime/index.js';
import { scalingCrds } from '../scaling/schedules/index.js';

const POLL_MS = 50;
const PATIENCE_MS = 60_000;

/** Creates the CRDs that the cluster lacks and waits until all are served. One that exists is left as it is. */
export async function ensureCrds(client: Client, signal: AbortSignal, onCreated?: (kind: Kind) => void): Promise<void> {
  const all = scalingCrds();
  for (const crd of all) {
    signal.throwIfAborted();
    try {
      // Ctrl-C does not abort this create, because the clean-up must know whether the CRD was made.
      await client.create(kinds.CustomResourceDefinition, crd);
      const { group, names, scope, versions } = crd.spec;
      onCreated?.({
        group,
        version: versions[0]?.name ?? '',
        kind: names.kind,
        plural: names.plural,
        namespaced: scope === 'Namespaced',
      });
    } catch (error) {
      if (!isAlreadyExists(error)) throw error;
    }
  }
  for (const { spec } of all) await untilServed(client, `${spec.names.plural}.${spec.group}`, signal);
}

async function untilServed(client: Client, name: string, signal: AbortSignal): Promise<void> {
  for (let waited = 0; waited < PATIENCE_MS; waited += POLL_MS) {
    const { status } = await client.get(kinds.CustomResourceDefinition, { name }, { signal });
    if (findCondition(status?.conditions, 'Established')?.status === 'True') return;
    await sleep(POLL_MS, undefined, { signal });
  }
  throw new Error(`The cluster does not serve ${name}. See why with \`kubectl describe crd ${name}\`.`);
}
