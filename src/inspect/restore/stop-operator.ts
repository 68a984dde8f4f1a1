import { type Client, isNotFound, kinds } from '../../kube/index.js';
import { LeaderElector } from '../../runtime/index.js';
import { OPERATOR_NAME } from '../../scaling/cluster/index.js';

/**
 * This is not the operator's field manager, or a later operator would take the field for one that it had written
 * itself.
 */
const WRITE = { fieldManager: 'tidewheel-uninstall' };

/**
 * Scales the operator in the namespace `home` to zero, and runs `work` while holding its Lease. The Lease is what
 * keeps the two apart: a replica may still be stopping, or be on a node that no longer answers.
 *
 * Helm did not create the Leases, and would leave them behind. So once `work` has succeeded, each of `leases` is given
 * to the operator's Deployment, and the garbage collector removes it when Helm deletes that.
 */
export async function withOperatorStopped(
  client: Client,
  home: string,
  leases: readonly string[],
  work: (client: Client) => Promise<void>,
): Promise<void> {
  const ref = { namespace: home, name: OPERATOR_NAME };
  const scale = await client.scale(kinds.Deployment, ref, 0, WRITE).catch(unlessNotFound);
  const elector = new LeaderElector(client, ref);
  const finished = new AbortController();
  await elector.acquire(finished.signal);
  const renewing = elector.keep(finished.signal);
  const failure = await Promise.race([work(client.with({ signal: finished.signal })), renewing]).catch(
    (error: Error) => error,
  );
  finished.abort();
  await renewing.catch(() => {});
  // After a success the Lease stays held, so that a replica that is slow to stop cannot lead before Helm removes it.
  if (failure) {
    await elector.release();
    throw failure;
  }
  if (!scale) return;
  const ownerReferences = [{ apiVersion: 'apps/v1', kind: 'Deployment', name: ref.name, uid: scale.metadata.uid }];
  for (const name of leases) {
    const patch = { metadata: { ownerReferences } };
    await client.patch(kinds.Lease, { namespace: home, name }, patch, WRITE).catch(unlessNotFound);
  }
}

function unlessNotFound(error: unknown): undefined {
  if (!isNotFound(error)) throw error;
}
