import { ApiError, isKindNotServed, type KubeObject, messageOf, type WatchEvent } from '../../kube/index.js';
import { backoffMs, pause } from '../backoff.js';
import type { Logger } from '../log.js';
import type { ListWatch } from './list-watch.js';
import type { Listing } from './store.js';

export interface ReflectorOptions {
  /** The longest silence on a watch before it is opened again. Default 90 s. */
  idleTimeoutMs?: number;
  /** Whether to try a streaming list before a paged one. Default true. */
  streamingList?: boolean;
  /** Default 500. */
  pageSize?: number;
}

interface Sink {
  readonly position: string;
  beginList(): Listing;
  apply(event: WatchEvent<KubeObject>): void;
}

type Step = 'list' | 'watch';

const RETRY = { firstMs: 100, longestMs: 5000 };
const STREAM_SILENCE_MS = 10_000;
/** A server before 1.19 neither serves a streaming list nor refuses one. One that takes this long is asked its version. */
const SLOW_STREAM_MS = 200;
const REFUSES_STREAMS_FROM = 19;
/** If a watch ends sooner than this, we pause before the next. The pause grows unless the watch delivered an event. */
const HEALTHY_WATCH_MS = 5000;

/** Lists, then watches from the list's version, for ever. It lists again only when the watch cannot be resumed. */
export class Reflector {
  readonly #listWatch: ListWatch;
  readonly #sink: Sink;
  readonly #options: ReflectorOptions;
  readonly #log: Logger;
  readonly #onStatus: () => void;
  readonly #stopping = new AbortController();
  #streaming: boolean;
  #synced = false;
  /** Cleared when the same step succeeds, so that a good list does not hide a forbidden watch. */
  #failure: { step: Step; error: Error } | undefined;
  #failures = 0;

  constructor(listWatch: ListWatch, sink: Sink, options: ReflectorOptions, log: Logger, onStatus: () => void) {
    this.#listWatch = listWatch;
    this.#sink = sink;
    this.#options = options;
    this.#log = log;
    this.#onStatus = onStatus;
    this.#streaming = options.streamingList ?? true;
  }

  get synced(): boolean {
    return this.#synced;
  }

  get error(): Error | undefined {
    return this.#failure?.error;
  }

  get signal(): AbortSignal {
    return this.#stopping.signal;
  }

  async run(): Promise<void> {
    let step: Step = 'list';
    while (!this.signal.aborted) step = await (step === 'list' ? this.#list() : this.#watch());
  }

  stop(): void {
    this.#stopping.abort();
  }

  async #list(): Promise<Step> {
    try {
      this.#streaming &&= await this.#listByStream();
      if (!this.#streaming) await this.#listByPages();
    } catch (error) {
      if (!isExpired(error)) this.#report('list', error);
      await this.#backOff();
      return 'list';
    }
    const first = !this.#synced;
    this.#synced = true;
    if (this.#failure?.step === 'list') this.#recover();
    else if (first) this.#onStatus();
    return 'watch';
  }

  /** Returns false if the streaming list failed for any reason. The paged list that follows reports any real fault. */
  async #listByStream(): Promise<boolean> {
    const { client, kind, selection } = this.#listWatch;
    const listing = this.#sink.beginList();
    const timeoutMs = Math.min(STREAM_SILENCE_MS, this.#options.idleTimeoutMs ?? STREAM_SILENCE_MS);
    const tooOld = new AbortController();
    const slow = setTimeout(async () => {
      if ((await client.discovery.minorVersion().catch(() => Infinity)) < REFUSES_STREAMS_FROM) tooOld.abort();
    }, SLOW_STREAM_MS);
    const signal = AbortSignal.any([this.signal, tooOld.signal]);
    let version: string | undefined;
    await client
      .watch(kind, { ...selection, sendInitialEvents: true, timeoutMs, signal }, ({ type, object }) => {
        if (type === 'ADDED') return listing.add(object);
        const { annotations, resourceVersion } = object.metadata;
        if (type === 'BOOKMARK' && annotations?.['k8s.io/initial-events-end']) version = resourceVersion;
        // Either it is complete, or the server took it for a plain watch and will never say so.
        throw new Error('The initial events are over.');
      })
      .catch((err) => version ?? this.#log.debug({ err }, 'The streaming list failed; listing in pages'));
    clearTimeout(slow);
    if (version !== undefined) listing.commit(version);
    return version !== undefined;
  }

  async #listByPages(): Promise<void> {
    const { client, kind, selection } = this.#listWatch;
    const listing = this.#sink.beginList();
    let version = '';
    for await (const page of client.pages(kind, {
      ...selection,
      pageSize: this.#options.pageSize,
      signal: this.signal,
    })) {
      for (const item of page.items.splice(0)) listing.add(item);
      version = page.resourceVersion;
    }
    listing.commit(version);
  }

  async #watch(): Promise<Step> {
    const { client, kind, selection } = this.#listWatch;
    const resourceVersion = this.#sink.position;
    let openedAt: number | undefined;
    const onOpen = (): void => {
      openedAt = performance.now();
      this.#recover();
    };
    let next: Step = 'watch';
    try {
      const options = { resourceVersion, onOpen, timeoutMs: this.#options.idleTimeoutMs, signal: this.signal };
      await client.watch(kind, { ...selection, ...options }, (event) => this.#sink.apply(event));
    } catch (error) {
      const refusedMidway = openedAt !== undefined && error instanceof ApiError && error.code !== 429;
      if (isExpired(error) || isKindNotServed(error) || refusedMidway) next = 'list';
      if (openedAt === undefined && !isExpired(error)) this.#report(next, error);
      else if (!this.signal.aborted) this.#log.debug({ err: error }, `The watch broke; next comes a ${next}`);
    }
    const lasted = openedAt !== undefined && performance.now() - openedAt >= HEALTHY_WATCH_MS;
    if (lasted || this.#sink.position !== resourceVersion) this.#failures = 0;
    if (!lasted) await this.#backOff();
    return next;
  }

  #backOff(): Promise<void> {
    return pause(backoffMs(RETRY, this.#failures++), this.signal);
  }

  #report(step: Step, cause: unknown): void {
    if (this.signal.aborted) return;
    const repeated = this.#failure?.error.message === messageOf(cause);
    this.#failure = { step, error: cause instanceof Error ? cause : new Error(messageOf(cause)) };
    if (repeated) return;
    this.#log.warn({}, `Cannot follow ${this.#listWatch.kind.plural}, and will keep trying. ${messageOf(cause)}`);
    this.#onStatus();
  }

  #recover(): void {
    if (!this.#failure) return;
    this.#failure = undefined;
    this.#log.info({}, `Following ${this.#listWatch.kind.plural} again`);
    this.#onStatus();
  }
}

/** The server has forgotten our version, or has not reached it. */
function isExpired(error: unknown): boolean {
  if (!(error instanceof ApiError)) return false;
  const tooLarge = error.details?.causes?.some(({ reason }) => reason === 'ResourceVersionTooLarge');
  return error.code === 410 || tooLarge || /too large resource version/i.test(error.message);
}
