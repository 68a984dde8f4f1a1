import { setTimeout as sleep } from 'node:timers/promises';
import type { Snapshot } from '../inspect/index.js';
import { type Client, isForbidden, isKindNotServed, kinds } from '../kube/index.js';
import type { Informer, Manager } from '../runtime/index.js';
import { type ClusterModel, ClusterWatch, inferOperatorFlags, observeNamespace } from '../scaling/cluster/index.js';
import { confirmSize } from '../scaling/drivers/index.js';
import { isUnset, type ObservedObject, type TargetRef } from '../scaling/engine/index.js';
import { Calendar } from '../scaling/schedules/index.js';

interface Scope {
  /** The one namespace that is shown, if not all are. */
  readonly namespace: string | undefined;
  /** The user may read no other, so schedules that reach in from elsewhere are unknown. */
  readonly confined: boolean;
}

const PROBE = { metadataOnly: true, pageSize: 1, timeoutMs: 5000 };
const NAMESPACE_POLL_MS = 2000;

/** A user who may not read the whole cluster gets the kubeconfig's namespace, as with kubectl. */
export async function scopeOf(client: Client, namespace: string | undefined): Promise<Scope> {
  const confined = await client
    .pages(kinds.Deployment, PROBE)
    .next()
    .then(
      () => false,
      // If the cluster does not answer, the user's rights are unknown. With -n, only that namespace is then watched.
      (error) => isForbidden(error) || namespace !== undefined,
    );
  return { namespace: namespace ?? (confined ? client.config.namespace : undefined), confined };
}

/** The cluster as far as the user may read it, kept current. */
export class Cluster {
  readonly manager: Manager;
  readonly scope: Scope;
  readonly watch: ClusterWatch;
  readonly model: ClusterModel;
  readonly calendars: Informer<Calendar>;
  readonly #askedForSize = new WeakSet<ObservedObject>();

  constructor(manager: Manager, scope: Scope) {
    this.manager = manager;
    this.scope = scope;
    this.watch = new ClusterWatch(manager, { namespaces: this.watched, confined: scope.confined });
    this.model = this.watch.model;
    this.calendars = manager.cache.informer(Calendar, { optional: true });
    this.watch.listen({ onTargetChanged: (ref) => void this.#confirmSize(ref), onScheduleChanged: () => {} });
  }

  get watched(): string[] | undefined {
    const { confined, namespace } = this.scope;
    return confined && namespace ? [namespace] : undefined;
  }

  shows(namespace: string): boolean {
    return this.scope.namespace === undefined || this.scope.namespace === namespace;
  }

  snapshot(): Snapshot {
    return { model: this.model, notes: [] };
  }

  inferOperatorFlags(): void {
    this.model.setOperatorFlags(inferOperatorFlags(this.model), this.watch.listener);
  }

  get outage(): string | undefined {
    return this.watch.errors.find((error) => !isForbidden(error) && !isKindNotServed(error))?.message;
  }

  /** What the page leaves out, and why. */
  get gaps(): string[] {
    const { confined, namespace } = this.scope;
    const { namespaces, missingCrds } = this.watch;
    const excused = confined ? namespaces.errors : [];
    const refusals = this.watch.errors.filter((error) => isForbidden(error) && !excused.includes(error));
    return [
      confined && `Only namespace ${namespace} could be read. Schedules that reach in from elsewhere are left out.`,
      excused.some(isForbidden) &&
        !this.model.namespaces.has(namespace ?? '') &&
        'You may not read Namespaces, so an override on the whole namespace is not shown.',
      missingCrds && 'The cluster lacks some of the CRDs. Install them with "tidewheel crds | kubectl apply -f -".',
      ...refusals.map(({ message }) => message),
    ].filter((gap) => typeof gap === 'string');
  }

  /** A Role can let a user get their own Namespace but never watch it, so it is read again every few seconds. */
  async pollOwnNamespace(signal: AbortSignal): Promise<void> {
    const { namespace: name } = this.scope;
    while (name !== undefined) {
      if (isForbidden(this.model.access('Namespace'))) {
        // During an outage, which the watches report, the last answer stays.
        const found = await this.manager.client.get(kinds.Namespace, { name }, { signal }).catch(() => undefined);
        if (found) this.model.setNamespace(name, observeNamespace(found), this.watch.listener);
      }
      await sleep(NAMESPACE_POLL_MS, undefined, { signal });
    }
  }

  /** A user who may not read a custom kind's CRD does not know which field is its size, so `/scale` is asked. */
  async #confirmSize(ref: TargetRef): Promise<void> {
    const object = this.model.objects.get(ref);
    const kind = this.model.kind(ref.type);
    if (!object || !kind || !isUnset(object.size) || this.#askedForSize.has(object)) return;
    this.#askedForSize.add(object);
    const { size } = await confirmSize(this.manager.client, kind, object).catch(() => object);
    const current = this.model.objects.get(ref);
    if (isUnset(size) || !current || current.generation !== object.generation) return;
    this.model.setObject({ ...current, size }, this.watch.listener);
  }
}
