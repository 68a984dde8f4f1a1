import { type Kind, type KubeObject, type ObjectRef, resourceName } from '../../kube/index.js';
import type { Cache, Change, Informer, InformerHandle } from '../../runtime/index.js';
import { type Access, EVERY_NAMESPACE, isRefusal } from './access.js';

interface WatchedOptions<S, T> {
  readonly namespaces: readonly string[] | undefined;
  readonly fieldSelector?: string;
  readonly labelSelector?: string;
  readonly transform: (object: S) => T;
  readonly onChange: (change: Change<T>) => void;
  readonly onStatus: () => void;
}

/** One kind, with an informer for each listed namespace, so that a refusal in one stops no other. */
export class Watched<S extends KubeObject, T> {
  readonly #handles = new Map<string, InformerHandle<T>>();
  readonly #unsubscribes: (() => void)[] = [];

  constructor(cache: Cache, kind: Kind<S>, options: WatchedOptions<S, T>) {
    const { namespaces, fieldSelector, labelSelector, transform, onChange, onStatus } = options;
    for (const scope of kind.namespaced && namespaces ? namespaces : [EVERY_NAMESPACE]) {
      const handle = cache.acquire(kind, {
        optional: true,
        readsManagedFields: true,
        fieldSelector,
        labelSelector,
        transform,
        namespaces: scope ? [scope] : undefined,
      });
      this.#handles.set(scope, handle);
      this.#unsubscribes.push(handle.informer.onChange(onChange), handle.informer.onStatus(onStatus));
    }
  }

  get(ref: ObjectRef): T | undefined {
    return this.#informerFor(ref.namespace)?.get(ref);
  }

  list(): T[] {
    return this.#informers().flatMap((informer) => informer.list());
  }

  /** Whether the objects of this namespace have been listed, and their watch works. */
  isCurrent(namespace: string): boolean {
    const informer = this.#informerFor(namespace);
    return informer?.synced === true && !informer.error;
  }

  /** The handler first hears of each object that is there already. */
  onChange(handler: (change: Change<T>) => void): void {
    for (const informer of this.#informers()) this.#unsubscribes.push(informer.onChange(handler));
  }

  /** By namespace. An informer that has synced counts as listed even while its watch is broken, unless `current`. */
  access({ current = false } = {}): Map<string, Access> {
    const accessOf = ({ synced, error }: Informer<T>): Access =>
      synced && !(current && error) ? 'listed' : (error ?? 'pending');
    return new Map([...this.#handles].map(([scope, { informer }]) => [scope, accessOf(informer)]));
  }

  /** Each list has either come or been refused. */
  get hasSynced(): boolean {
    return [...this.access().values()].every((access) => access === 'listed' || isRefusal(access));
  }

  /** Includes passing faults, such as an unreachable server. */
  get errors(): Error[] {
    return this.#informers().flatMap(({ error }) => error ?? []);
  }

  /** Why it is not both complete and current, in the scopes that count. */
  problems(counts: (scope: string) => boolean): string[] {
    return [...this.#handles]
      .filter(([scope]) => counts(scope))
      .map(([, { informer }]) => informer)
      .flatMap(({ synced, error, kind }) => error?.message ?? (synced ? [] : `Still listing ${resourceName(kind)}.`));
  }

  close(): void {
    for (const unsubscribe of this.#unsubscribes) unsubscribe();
    for (const handle of this.#handles.values()) handle.release();
  }

  #informerFor(namespace = EVERY_NAMESPACE): Informer<T> | undefined {
    return (this.#handles.get(namespace) ?? this.#handles.get(EVERY_NAMESPACE))?.informer;
  }

  #informers(): Informer<T>[] {
    return [...this.#handles.values()].map(({ informer }) => informer);
  }
}
