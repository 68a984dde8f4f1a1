import type { Client } from '../../kube/index.js';
import { listTargetKinds, TaughtKinds } from '../../scaling/cluster/index.js';
import { knownKind, possibleType, scalableType } from '../../scaling/drivers/index.js';
import type { TargetRef } from '../../scaling/engine/index.js';

/** `deploy/web` as kubectl takes it, or `default/Deployment/web` as a plan prints it. */
export async function resolveTarget(client: Client, text: string, defaultNamespace: string): Promise<TargetRef> {
  const parts = text.trim().split('/');
  const [name, kindName, namespace = defaultNamespace] = parts.toReversed();
  if (!name || !kindName || !namespace || parts.length > 3) {
    throw new Error(`"${text}" does not name a target. Write KIND/NAME, such as deploy/web.`);
  }
  const kind = await client.discovery.resolveName(kindName);
  const type = scalableType(kind) ?? scalableType(kind, await listTargetKinds(client, new TaughtKinds()));
  if (type) return { type, namespace, name };
  const possible = possibleType(kind);
  const refusal = possible && knownKind(possible)?.refusal;
  if (refusal) throw new Error(`${kind.kind} cannot be scaled: ${refusal}`);
  throw new Error(`A ${kind.kind} has no size. Name a workload, an HPA, or a kind that a TargetKind describes.`);
}
