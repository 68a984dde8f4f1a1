import {
  type Client,
  type Kind,
  type KubeObject,
  type LabelSelector,
  type ObjectRef,
  type ObservedWrite,
  type Returned,
  resourceName,
  type WriteFinisher,
} from '../../kube/index.js';
import { type Clock, systemClock } from '../clock.js';
import { keyOf } from '../keys.js';
import { createLogger, type Logger } from '../log.js';
import { selectorText } from './list-watch.js';
import { OwnWrites } from './own-writes.js';
import { Reflector, type ReflectorOptions } from './reflector.js';
import { Store } from './store.js';
import { type Change, type ChangeHandler, Subscription } from './subscription.js';
import { type Index, type IndexFunction, View } from './view.js';

export interface InformerOptions<S = KubeObject, M extends boolean = boolean, T = unknown> extends ReflectorOptions {
  /** One watch each. Default: one watch of all namespaces. */
  namespaces?: readonly string[];
  labelSelector?: string | LabelSelector;
  fieldSelector?: string;
  metadataOnly?: M;
  /** Parses each object's `managedFields` at once, which is quicker for a caller that always reads them. */
  readsManagedFields?: boolean;
  /** Its result is what is cached. It owns its argument, must be pure, and must not return undefined. */
  transform?: (object: Returned<S, M>) => T;
  /** How often handlers get an update for every object, from the cache. Default: never. */
  resyncMs?: number;
}

export interface Surroundings {
  clock?: Clock;
  log?: Logger;
}

/** An informer on its own. To share one, or to read your own writes from it, get it from a Cache. */
export function createInformer<S extends KubeObject, M extends boolean = false, T = Returned<S, M>>(
  client: Client,
  kind: Kind<S>,
  options: InformerOptions<S, M, T> & Surroundings = {},
): Informer<NoInfer<T>> {
  // The server sends an S, and T is S unless a transform says otherwise: the compiler can see neither.
  const { transform = (object) => object as T } = options;
  return new Informer(client, kind, options, transform as (object: KubeObject) => T);
}

interface Part<T> {
  store: Store<T>;
  reflector: Reflector;
  writes: OwnWrites<T>;
}

/** A local copy of the objects of one kind, kept current by a watch. Its objects are shared: never change them. */
export class Informer<T> {
  readonly kind: Kind;
  readonly #view = new View<T>();
  /** By namespace, or one under the empty name. */
  readonly #parts = new Map<string, Part<T>>();
  readonly #subscriptions = new Set<Subscription<T>>();
  readonly #statusListeners = new Set<() => void>();
  readonly #clock: Clock;
  readonly #log: Logger;
  readonly #resyncMs: number | undefined;
  #state: 'new' | 'running' | 'stopped' = 'new';
  #cancelResync: (() => void) | undefined;

  constructor(
    client: Client,
    kind: Kind,
    options: Omit<InformerOptions, 'transform'> & Surroundings,
    transform: (object: KubeObject) => T,
  ) {
    const { namespaces, fieldSelector = '', metadataOnly = false, readsManagedFields } = options;
    const labelSelector = selectorText(options.labelSelector);
    this.kind = kind;
    this.#clock = options.clock ?? systemClock;
    this.#log = (options.log ?? createLogger()).child({ resource: resourceName(kind) });
    this.#resyncMs = options.resyncMs;
    if (namespaces?.length === 0 || namespaces?.includes('')) {
      throw new RangeError('An informer needs the name of each namespace. Leave `namespaces` out to follow them all.');
    }
    const convert = this.#guarded(transform, 'transform');
    for (const namespace of kind.namespaced && namespaces ? namespaces : ['']) {
      const listWatch = {
        client,
        kind,
        selection: { namespace, labelSelector, fieldSelector, metadataOnly, readsManagedFields },
      };
      const store = new Store(this.#view, convert, (change) => this.#publish(change));
      const log = namespace ? this.#log.child({ namespace }) : this.#log;
      const reflector = new Reflector(listWatch, store, options, log, () => this.#statusChanged());
      this.#parts.set(namespace, { store, reflector, writes: new OwnWrites(listWatch, store, reflector) });
    }
  }

  /** True from the first complete list (of every namespace) on. */
  get synced(): boolean {
    for (const { reflector } of this.#parts.values()) if (!reflector.synced) return false;
    return true;
  }

  /** Why it cannot list or watch just now, such as a missing verb or CRD. It keeps trying. */
  get error(): Error | undefined {
    for (const { reflector } of this.#parts.values()) if (reflector.error) return reflector.error;
    return undefined;
  }

  get size(): number {
    return this.#view.objects.size;
  }

  get(key: string | ObjectRef): T | undefined {
    return this.#view.objects.get(typeof key === 'string' ? key : this.kind.namespaced ? keyOf(key) : key.name);
  }

  list(): T[] {
    return [...this.#view.objects.values()];
  }

  keys(): string[] {
    return [...this.#view.objects.keys()];
  }

  /** May be called at any time. The function must be pure. */
  addIndex(valuesOf: IndexFunction<T>): Index<T> {
    return this.#view.addIndex(this.#guarded(valuesOf, 'index function'));
  }

  /** The handler first gets an add for each object that is there already. Returns a function that unsubscribes. */
  onChange(handler: ChangeHandler<T>): () => void {
    const subscription = new Subscription(handler, this.#log);
    this.#subscriptions.add(subscription);
    for (const [key, object] of this.#announced()) subscription.deliver({ type: 'add', key, object, echo: false });
    return () => {
      this.#subscriptions.delete(subscription);
      subscription.close();
    };
  }

  /** Called when `synced` or `error` may have changed. Returns a function that unsubscribes. */
  onStatus(listener: () => void): () => void {
    const guarded = this.#guarded<void, void>(listener, 'status listener');
    this.#statusListeners.add(guarded);
    return () => this.#statusListeners.delete(guarded);
  }

  /** Waits through errors. Rejects if the informer is stopped first. */
  whenSynced(): Promise<void> {
    return new Promise((resolve, reject) => {
      const check = (): void => {
        if (this.synced) resolve();
        else if (this.#state === 'stopped')
          reject(new Error(`The ${this.kind.kind} informer stopped before it synced.`));
        else return;
        unsubscribe();
      };
      const unsubscribe = this.onStatus(check);
      check();
    });
  }

  start(): void {
    if (this.#state !== 'new') return;
    this.#state = 'running';
    for (const { reflector } of this.#parts.values()) void reflector.run();
    this.#scheduleResync();
  }

  /** Stops the informer permanently. What is cached stays readable. */
  stop(): void {
    this.#state = 'stopped';
    this.#cancelResync?.();
    for (const { reflector } of this.#parts.values()) reflector.stop();
    for (const subscription of this.#subscriptions) subscription.close();
    this.#subscriptions.clear();
    this.#statusChanged();
  }

  /** A client's `observer`, which a Cache sets up: it lets this informer show that client's writes at once. */
  observe(write: ObservedWrite): WriteFinisher | undefined {
    if (this.#state !== 'running' || write.kind.plural !== this.kind.plural || write.kind.group !== this.kind.group) {
      return undefined;
    }
    return (this.#parts.get('') ?? this.#parts.get(write.ref.namespace ?? ''))?.writes.begin(write);
  }

  #announced(): [string, T][] {
    return [...this.#parts.values()].flatMap(({ store }) => [...store.announced()]);
  }

  #publish(change: Change<T>): void {
    for (const subscription of this.#subscriptions) subscription.deliver(change);
  }

  #statusChanged(): void {
    for (const listener of [...this.#statusListeners]) listener();
  }

  #scheduleResync(): void {
    if (!this.#resyncMs) return;
    this.#cancelResync = this.#clock.at(this.#clock.now() + this.#resyncMs, () => {
      this.#scheduleResync();
      for (const [key, object] of this.#announced()) {
        this.#publish({ type: 'update', key, object, previous: object, echo: false });
      }
    });
  }

  /** One bad object must not stop the watch that all the others depend on. */
  #guarded<In, Out>(action: (input: In) => Out, name: string): (input: In) => Out | undefined {
    return (input) => {
      try {
        return action(input);
      } catch (err) {
        const { metadata }: Partial<KubeObject> = Object(input);
        this.#log.error({ key: metadata && keyOf(metadata), err }, `The ${name} threw`);
        return undefined;
      }
    };
  }
}
