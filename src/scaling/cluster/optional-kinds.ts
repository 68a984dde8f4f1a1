import { type Client, type DiscoveredKind, isForbidden, isNotFound } from '../../kube/index.js';
import type { Manager } from '../../runtime/index.js';
import { isInWildcard, isOwnedByKeda, SCALED_OBJECT, scalableType } from '../drivers/index.js';
import { ANY_KIND, type ObservedObject, type TargetType } from '../engine/index.js';
import { type Access, EVERY_NAMESPACE } from './access.js';
import type { ClusterModel } from './model.js';

const SEARCH_AGAIN_MS = 20_000;
/** So that a stream of new schedules costs one search a second. */
const SEARCH_SOON_MS = 1000;
/** Each refusal is a line in the cluster's audit log, so a kind that is forbidden is tried less often. */
const RETRY_FORBIDDEN_MS = 120_000;

interface OptionalKindsOptions {
  readonly namespaces: readonly string[] | undefined;
  readonly isWatched: (type: TargetType) => boolean;
  readonly watch: (type: TargetType) => void;
  readonly onAccess: (type: TargetType, scopes: ReadonlyMap<string, Access>) => void;
}

/**
 * Finds the kinds that are wanted only if they are installed and granted: KEDA's ScaledObjects, and whatever
 * `kind: "*"` stands for. The others are not watched, since a watch that is refused is tried again for ever.
 */
export class OptionalKinds {
  readonly #manager: Manager;
  readonly #model: ClusterModel;
  readonly #options: OptionalKindsOptions;
  readonly #forbiddenAt = new Map<string, number>();
  #timer: NodeJS.Timeout | undefined;
  #dueAt = Infinity;
  #state: 'new' | 'idle' | 'searching' | 'closed' = 'new';
  /** What the searches so far have looked for. */
  #searched: 'nothing' | 'keda' | 'all' = 'nothing';
  #sawKeda = false;

  constructor(manager: Manager, model: ClusterModel, options: OptionalKindsOptions) {
    this.#manager = manager;
    this.#model = model;
    this.#options = options;
  }

  /** Until then, a workload could have a ScaledObject that we do not know of. */
  get hasSynced(): boolean {
    return this.#searched !== 'nothing';
  }

  start(): void {
    [this.#state, this.#dueAt] = ['idle', performance.now()];
    this.#setTimer();
  }

  close(): void {
    this.#state = 'closed';
    clearTimeout(this.#timer);
  }

  isWanted(type: TargetType): boolean {
    return type.id === SCALED_OBJECT.id || (this.#hasWildcard && isInWildcard(type));
  }

  /** Call it when a schedule or a TargetKind has been created or edited. Its kinds may have been installed with it. */
  onSpecChanged(): void {
    if (!this.#hasWildcard && this.#searched === 'all') this.#searched = 'keda';
    const isFirstWildcard = this.#hasWildcard && this.#searched !== 'all';
    if (isFirstWildcard) this.#model.setAccess(ANY_KIND, new Map([[EVERY_NAMESPACE, 'pending']]));
    this.#searchIn(isFirstWildcard ? 0 : SEARCH_SOON_MS);
  }

  onObjectSeen(object: ObservedObject): void {
    if (!isOwnedByKeda(object) || this.#options.isWatched(SCALED_OBJECT)) return;
    this.#searchIn(this.#sawKeda ? SEARCH_AGAIN_MS : 0);
    this.#sawKeda = true;
  }

  get #hasWildcard(): boolean {
    return this.#model.needsWildcard;
  }

  #searchIn(ms: number): void {
    const dueAt = performance.now() + ms;
    if (this.#state === 'closed' || dueAt >= this.#dueAt) return;
    this.#dueAt = dueAt;
    if (this.#state === 'idle') this.#setTimer();
  }

  #setTimer(): void {
    clearTimeout(this.#timer);
    if (this.#dueAt < Infinity) this.#timer = setTimeout(() => void this.#search(), this.#dueAt - performance.now());
  }

  async #search(): Promise<void> {
    const { client, log } = this.#manager;
    const { isWatched, onAccess } = this.#options;
    const all = this.#hasWildcard;
    [this.#state, this.#dueAt] = ['searching', Infinity];
    try {
      const keda = isWatched(SCALED_OBJECT) ? [] : await client.discovery.group(SCALED_OBJECT.group);
      await this.#watchGranted(all ? [...keda, ...(await client.discovery.all())] : keda);
      this.#searched = all ? 'all' : 'keda';
      if (all || !this.#hasWildcard) onAccess(ANY_KIND, new Map());
      else onAccess(ANY_KIND, new Map([[EVERY_NAMESPACE, 'pending']]));
      if (all || (this.#sawKeda && !isWatched(SCALED_OBJECT))) this.#searchIn(SEARCH_AGAIN_MS);
    } catch (err) {
      log.debug({ err }, 'Cannot look for optional kinds, and will try again');
      this.#searchIn(SEARCH_SOON_MS);
    }
    if (this.#state !== 'searching') return;
    this.#state = 'idle';
    this.#setTimer();
  }

  async #watchGranted(served: readonly DiscoveredKind[]): Promise<void> {
    const { namespaces, isWatched, watch, onAccess } = this.#options;
    const candidates = new Map<string, [TargetType, DiscoveredKind]>();
    for (const kind of served) {
      const type = scalableType(kind, this.#model.taughtKinds);
      const waits = type && performance.now() < (this.#forbiddenAt.get(type.id) ?? -Infinity) + RETRY_FORBIDDEN_MS;
      if (type && this.isWanted(type) && !isWatched(type) && !waits) candidates.set(type.id, [type, kind]);
    }
    const probe = async ([type, kind]: [TargetType, DiscoveredKind]): Promise<void> => {
      const refusal = await refusalToList(this.#manager.client, kind, namespaces);
      if (!refusal) return watch(type);
      this.#forbiddenAt.set(type.id, performance.now());
      if (!isWatched(type)) onAccess(type, new Map([[EVERY_NAMESPACE, refusal]]));
    };
    await Promise.all([...candidates.values()].map(probe));
  }
}

/** Set if the kind is forbidden in every namespace. Any other failure is left for its watch to report and retry. */
async function refusalToList(
  client: Client,
  kind: DiscoveredKind,
  namespaces: readonly string[] | undefined,
): Promise<Error | undefined> {
  let refusal: Error | undefined;
  for (const namespace of namespaces ?? [undefined]) {
    const answer = await client
      .pages(kind, { namespace, metadataOnly: true, pageSize: 1 })
      .next()
      .catch((error) => error);
    if (!isForbidden(answer) && !isNotFound(answer)) return undefined;
    refusal = answer;
  }
  return refusal;
}
