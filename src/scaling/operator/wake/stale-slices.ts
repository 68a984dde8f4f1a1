import {
  isConflict,
  isForbidden,
  isNotFound,
  kinds,
  type ObjectMeta,
  type ObjectRef,
  type Pod,
} from '../../../kube/index.js';
import { type Controller, keyOf, type Manager, type Requeue, refOf } from '../../../runtime/index.js';
import { Watched } from '../../cluster/index.js';
import { conditionOf } from '../../drivers/index.js';
import { EndpointSlice, WAKER_SLICES, WakeRecord } from '../../schedules/index.js';
import { type Instant, MINUTE, SECOND } from '../../time/index.js';

const POLL = 2 * SECOND;
/** A waker writes its slices before it reports that it is ready. */
const STARTUP = MINUTE;

interface WakerSlice extends Pick<ObjectMeta, 'namespace' | 'name' | 'uid' | 'resourceVersion'> {
  /** The waker's pod, as `namespace/name`. A waker that runs outside the cluster has none. */
  readonly pod: string | undefined;
  /** The name of the WakeRecord that owns it. */
  readonly record: string | undefined;
}

/**
 * Removes the EndpointSlices of a waker that has died, which would otherwise swallow a share of each Service's traffic.
 * Its key is the waker's pod. It watches nothing until the first WakeRecord exists, since a record owns every slice.
 */
export class StaleSliceController {
  readonly #manager: Manager;
  readonly #namespaces: readonly string[] | undefined;
  readonly #queue: Controller;
  /** The pods whose next check is due already. */
  readonly #polled = new Set<string>();
  #slices: Watched<EndpointSlice, WakerSlice> | undefined;

  constructor(manager: Manager, namespaces: readonly string[] | undefined) {
    this.#manager = manager;
    this.#namespaces = namespaces;
    this.#queue = manager.addController({ name: 'stale-slice', reconcile: (pod) => this.#reconcile(pod) });
  }

  watch(): void {
    this.#slices ??= new Watched(this.#manager.cache, EndpointSlice, {
      namespaces: this.#namespaces,
      labelSelector: WAKER_SLICES,
      transform: ({ metadata: { namespace, name, uid, resourceVersion, ownerReferences }, endpoints }): WakerSlice => {
        const ref = endpoints?.[0]?.targetRef;
        const pod = ref?.name && keyOf({ namespace: ref.namespace, name: ref.name });
        return { namespace, name, uid, resourceVersion, pod, record: ownerReferences?.[0]?.name };
      },
      onChange: ({ type, object: { pod } }) => type !== 'delete' && pod && this.#poll(pod),
      onStatus: () => {},
    });
  }

  /** A pod's status lags behind a restart. If each new slice caused a check, we would fight a live waker until then. */
  #poll(pod: string): void {
    if (!this.#polled.has(pod)) this.#queue.enqueue(pod);
    this.#polled.add(pod);
  }

  /** The chart withholds the rights for this while the waker is off, unless an admission policy confines them. */
  async #reconcile(key: string): Promise<Requeue> {
    try {
      return await this.#removeIfDead(key);
    } catch (err) {
      if (!isForbidden(err)) throw err;
      this.#manager.log.debug({ pod: key, err }, 'The operator may not remove the EndpointSlices of a waker');
      return { requeueAfter: MINUTE };
    }
  }

  async #removeIfDead(key: string): Promise<Requeue> {
    const { client, clock } = this.#manager;
    const slices = this.#slices?.list().filter(({ pod }) => pod === key) ?? [];
    if (slices.length === 0) {
      this.#polled.delete(key);
      return {};
    }
    const { namespace, name } = refOf(key);
    const [pod] = await client.list(kinds.Pod, { namespace, fieldSelector: `metadata.name=${name}` });
    if (pod && isServing(pod, clock.now())) return { requeueAfter: POLL };

    // Another waker acknowledges each record again at once. If none does, the schedule's status says so.
    const records = new Map<string, ObjectRef>();
    const removals = slices.map((slice) => {
      const { namespace, record: name, uid, resourceVersion } = slice;
      if (name) records.set(keyOf({ namespace, name }), { namespace, name });
      return client.delete(EndpointSlice, slice, { uid, resourceVersion, awaitCache: false }).catch(unlessChanged);
    });
    await Promise.all(removals);
    for (const record of records.values())
      await client.patchStatus(WakeRecord, record, { observedGeneration: null }).catch(unlessChanged);
    this.#manager.log.warn({ pod: key, slices: slices.length }, 'Removed the EndpointSlices of a waker that has gone');
    return { requeueAfter: POLL };
  }
}

function isServing(pod: Pod, now: Instant): boolean {
  if (conditionOf(pod, 'Ready')?.status === 'True') return true;
  const container = pod.status?.containerStatuses?.find(({ name }) => name === 'waker');
  // A new pod's status may not yet show that its container runs.
  const isNew = !container?.restartCount && !container?.state?.terminated;
  const startedAt = container?.state?.running?.startedAt ?? (isNew ? pod.metadata.creationTimestamp : undefined);
  return Date.parse(`${startedAt}`) + STARTUP > now;
}

function unlessChanged(error: unknown): void {
  if (!isNotFound(error) && !isConflict(error)) throw error;
}
