import { setTimeout as sleep } from 'node:timers/promises';
import type { Manager } from '../../runtime/index.js';
import { hasHeldObject, knownKind, possibleType, scalableType } from '../drivers/index.js';
import type { ClusterWatch } from './watch.js';

const RETRY_MS = 10_000;

/** Starts to watch each kind that has a held object, since its schedule may have vanished while no operator ran. */
export async function watchHeldKinds(
  { client, log }: Manager,
  watch: ClusterWatch,
  namespaces: readonly string[] | undefined,
  signal: AbortSignal,
): Promise<void> {
  const searched = new Set<string>();
  while (!signal.aborted) {
    const errors: unknown[] = [];
    const served = await client.discovery.all().catch((error) => void errors.push(error));
    const { schedules, taughtKinds } = watch.model;
    const recorded = new Set([...schedules.all()].flatMap(({ key }) => schedules.stored(key)?.status?.heldKinds ?? []));
    for (const kind of served ?? []) {
      const type = possibleType(kind);
      if (signal.aborted || !type || watch.model.kind(type) || searched.has(type.id)) continue;
      // A kind that has lost its TargetKind is searched only on record. Clusters have hundreds of custom kinds.
      if (!scalableType(kind, taughtKinds) && !knownKind(type) && !recorded.has(type.id)) continue;
      try {
        if (await hasHeldObject(client, kind, namespaces)) watch.watchKind(type);
        searched.add(type.id);
      } catch (error) {
        errors.push(error);
      }
    }
    if (errors.length === 0) return;
    log.warn({ err: errors[0] }, 'Cannot look for held objects of other kinds, and will try again');
    await sleep(RETRY_MS, undefined, { signal }).catch(() => {});
  }
}
