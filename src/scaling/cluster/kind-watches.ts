import { isKindNotServed, type KubeObject } from '../../kube/index.js';
import { type Backoff, backoffMs, type Change, type Manager } from '../../runtime/index.js';
import {
  ALWAYS_WATCHED,
  asError,
  discoverKind,
  knownKind,
  observe,
  SCALED_OBJECT,
  type ServedKind,
} from '../drivers/index.js';
import { ANY_KIND, type ObservedObject, type TargetType } from '../engine/index.js';
import { type Access, EVERY_NAMESPACE, isRefusal } from './access.js';
import type { ClusterModel } from './model.js';
import { OptionalKinds } from './optional-kinds.js';
import { Watched } from './watched.js';

const DISCOVERY_BACKOFF: Backoff = { firstMs: 250, longestMs: 10_000 };
/** A kind that has just vanished is asked for again after about a second. */
const FAILURES_AFTER_VANISHING = 2;
const SWEEP_DELAY_MS = 30_000;
const PENDING: ReadonlyMap<string, Access> = new Map([[EVERY_NAMESPACE, 'pending']]);

interface KindWatchOptions {
  readonly namespaces: readonly string[] | undefined;
  readonly onChange: (change: Change<ObservedObject>) => void;
  /** No scopes at all means that the kind is no longer watched. */
  readonly onAccess: (type: TargetType, scopes: ReadonlyMap<string, Access>) => void;
  /** The kind's objects can no longer be followed. */
  readonly onLost: (type: TargetType) => void;
}

type KindState =
  /** `asking` while a request is out, and `missing` until the next round. `error` is the last answer. */
  | { readonly phase: 'missing' | 'asking'; readonly type: TargetType; readonly error?: Error | undefined }
  | { readonly phase: 'watching'; readonly type: TargetType; readonly watched: Watched<KubeObject, ObservedObject> };

/** Finds each kind of target by discovery, and watches it for as long as the model needs it. */
export class KindWatches {
  readonly optional: OptionalKinds;
  readonly #manager: Manager;
  readonly #model: ClusterModel;
  readonly #options: KindWatchOptions;
  readonly #kinds = new Map<string, KindState>();
  /** One round of discovery serves all missing kinds, so 500 of them cost no more requests than one. */
  #nextRound: NodeJS.Timeout | undefined;
  #failures = 0;
  #sweep: NodeJS.Timeout | undefined;
  #state: 'new' | 'running' | 'closed' = 'new';

  constructor(manager: Manager, model: ClusterModel, options: KindWatchOptions) {
    this.#manager = manager;
    this.#model = model;
    this.#options = options;
    this.optional = new OptionalKinds(manager, model, {
      ...options,
      isWatched: ({ id }) => this.#kinds.has(id),
      watch: (type) => this.use(type),
    });
  }

  start(): void {
    this.#state = 'running';
    for (const type of ALWAYS_WATCHED) this.use(type);
    this.optional.start();
  }

  close(): void {
    this.#state = 'closed';
    clearTimeout(this.#nextRound);
    clearTimeout(this.#sweep);
    this.optional.close();
  }

  /** Each kind that is always watched has been listed or refused. So have ScaledObjects, if KEDA is installed. */
  get hasSynced(): boolean {
    // A ScaledObject that cannot be listed, say for a conversion webhook that is down, must not stop all scaling.
    if (!this.optional.hasSynced || this.#isPending(SCALED_OBJECT)) return false;
    return ALWAYS_WATCHED.every(({ id }) => {
      const kind = this.#kinds.get(id);
      return kind?.phase === 'watching' ? kind.watched.hasSynced : isRefusal(kind?.error ?? 'pending');
    });
  }

  /** Why the kinds that are always watched cannot be followed just now. */
  get errors(): Error[] {
    return ALWAYS_WATCHED.flatMap(({ id }) => {
      const kind = this.#kinds.get(id);
      return kind?.phase === 'watching' ? kind.watched.errors : (kind?.error ?? []);
    });
  }

  /** The same in words, with the lists that have yet to come, for the namespaces that count. */
  problems(counts: (scope: string) => boolean): string[] {
    return ALWAYS_WATCHED.flatMap(({ id }) => {
      const kind = this.#kinds.get(id);
      if (kind?.phase === 'watching') return kind.watched.problems(counts);
      return kind?.error?.message ?? 'Still asking the API server which kinds it serves.';
    });
  }

  /** Starts to watch the kind, unless that has been done. */
  use(type: TargetType): void {
    if (this.#state === 'closed' || this.#kinds.has(type.id) || type === ANY_KIND) return;
    this.#kinds.set(type.id, { phase: 'missing', type });
    // Nobody has decided anything about a new kind, so nobody is notified. A notification would also come back here.
    this.#model.setAccess(type, PENDING);
    this.#failures = 0;
    this.#discoverIn(0);
  }

  /** Reads a kind's objects afresh, because its TargetKind has changed. */
  reload({ id }: TargetType): void {
    const kind = this.#kinds.get(id);
    if (!kind) return;
    this.#forget(kind);
    this.#failures = 0;
    this.#discoverIn(0);
  }

  /** In a while, stops watching the kinds that nothing needs any more. */
  sweepSoon(): void {
    if (this.#sweep || this.#state === 'closed' || this.#kinds.size <= ALWAYS_WATCHED.length) return;
    this.#sweep = setTimeout(() => {
      this.#sweep = undefined;
      for (const kind of this.#kinds.values()) {
        // A kind that was named for its held objects is known to be needed only once it has been listed.
        const listing = kind.phase === 'watching' ? !kind.watched.hasSynced : !kind.error;
        const isWanted =
          knownKind(kind.type)?.alwaysWatched || (kind.phase === 'watching' && this.optional.isWanted(kind.type));
        if (listing || isWanted || this.#model.needsKind(kind.type)) continue;
        this.#stopWatching(kind);
        this.#kinds.delete(kind.type.id);
        this.#options.onAccess(kind.type, new Map());
      }
    }, SWEEP_DELAY_MS).unref();
  }

  #isPending(type: TargetType): boolean {
    return (this.#options.namespaces ?? [undefined]).some((each) => this.#model.access(type, each) === 'pending');
  }

  #discoverIn(ms: number): void {
    if (this.#state !== 'running') return;
    clearTimeout(this.#nextRound);
    this.#nextRound = setTimeout(() => {
      this.#nextRound = undefined;
      for (const kind of this.#kinds.values()) if (kind.phase === 'missing') void this.#discover(kind.type, kind.error);
    }, ms);
  }

  /** Each kind's answer is used as it comes, so an API group that hangs holds up no other. */
  async #discover(type: TargetType, lastError: Error | undefined): Promise<void> {
    const asking: KindState = { phase: 'asking', type, error: lastError };
    this.#kinds.set(type.id, asking);
    const options = { taught: this.#model.taughtKinds.taught, namespaces: this.#options.namespaces };
    const answer = await discoverKind(this.#manager.client, type, options).catch(asError);
    if (this.#state === 'closed' || this.#kinds.get(type.id) !== asking) return;
    if (!(answer instanceof Error)) return this.#watch(answer);

    this.#kinds.set(type.id, { phase: 'missing', type, error: answer });
    if (answer.message !== lastError?.message) this.#options.onAccess(type, new Map([[EVERY_NAMESPACE, answer]]));
    if (!this.#nextRound) this.#discoverIn(backoffMs(DISCOVERY_BACKOFF, this.#failures++));
  }

  #watch(kind: ServedKind): void {
    const { type, resource } = kind;
    const { namespaces, onChange, onAccess } = this.#options;
    const watched: Watched<KubeObject, ObservedObject> = new Watched(this.#manager.cache, resource, {
      namespaces,
      transform: (object) => observe(kind, object),
      onChange,
      onStatus: (): void => {
        // Its CRD has gone, or an upgrade has removed this version. It may come back in another.
        if (watched.errors.some(isKindNotServed)) this.#rediscover(state);
        else onAccess(type, watched.access());
      },
    });
    const state: KindState = { phase: 'watching', type, watched };
    this.#kinds.set(type.id, state);
    this.#model.setKind(type, kind);
    onAccess(type, watched.access());
  }

  #forget(kind: KindState): void {
    this.#kinds.set(kind.type.id, { phase: 'missing', type: kind.type });
    this.#options.onAccess(kind.type, PENDING);
    this.#stopWatching(kind);
  }

  #rediscover(kind: KindState): void {
    this.#forget(kind);
    this.#failures = FAILURES_AFTER_VANISHING;
    this.#discoverIn(backoffMs(DISCOVERY_BACKOFF, this.#failures));
  }

  #stopWatching(kind: KindState): void {
    if (kind.phase !== 'watching') return;
    kind.watched.close();
    this.#model.setKind(kind.type, undefined);
    this.#options.onLost(kind.type);
  }
}
