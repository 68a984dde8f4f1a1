import { type Client, type Kind, type KubeObject, kinds } from '../../src/kube/index.js';
import { createInformer } from '../../src/runtime/index.js';

/** How long the pods take to start or stop. An operator that did not wait for them would write within this time. */
export const POD_DELAY_MS = 100;

interface Workload extends KubeObject {
  spec?: { replicas?: number };
  status?: { observedGeneration?: number; replicas?: number; readyReplicas?: number };
}

/** When a write reached the watch. All kinds are in one etcd, so their versions give the order of the writes. */
export interface Sighting {
  readonly at: number;
  readonly version: number;
}

/** A change of a workload's size, and the first status that showed as many ready pods. */
export interface Resize {
  readonly namespace: string;
  readonly name: string;
  readonly size: number;
  readonly written: Sighting;
  readonly settled: Sighting;
}

/** Stands in for the Deployment and StatefulSet controllers and their pods, and records each change of size. */
export class StandIn {
  readonly #client: Client;
  readonly #informers: { stop(): unknown }[];
  /** By uid. */
  readonly #unsettled = new Map<string, Sighting>();
  readonly #resizes: Resize[] = [];

  constructor(client: Client) {
    this.#client = client;
    this.#informers = [kinds.StatefulSet, kinds.Deployment].map((kind: Kind<Workload>) => {
      const informer = createInformer(client, kind);
      informer.onChange(({ type, object, previous }) => {
        if (type !== 'delete') this.#onChange(kind, object, previous);
      });
      informer.start();
      return informer;
    });
  }

  /** The changes that have settled since the last `take`, once there are `count` or more. */
  take(count: number): Resize[] | undefined {
    return this.#resizes.length < count ? undefined : this.#resizes.splice(0);
  }

  stop(): void {
    for (const informer of this.#informers) informer.stop();
  }

  #onChange(kind: Kind<Workload>, { metadata, spec, status }: Workload, previous: Workload | undefined): void {
    const { namespace = '', name, uid, generation, resourceVersion } = metadata;
    const size = spec?.replicas ?? 0;
    const sighting = { at: Date.now(), version: Number(resourceVersion) };
    if (size !== previous?.spec?.replicas) this.#unsettled.set(uid, sighting);
    if (generation !== previous?.metadata.generation) {
      const next = { observedGeneration: generation, replicas: size, readyReplicas: size };
      // A failure is an unhandled rejection, which ends the benchmark.
      setTimeout(() => this.#client.patchStatus(kind, { namespace, name }, next, { metadataOnly: true }), POD_DELAY_MS);
    }
    const written = this.#unsettled.get(uid);
    if (!written || status?.observedGeneration !== generation) return;
    this.#unsettled.delete(uid);
    this.#resizes.push({ namespace, name, size, written, settled: sighting });
  }
}
