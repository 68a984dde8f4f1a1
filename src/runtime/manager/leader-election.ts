import { hostname } from 'node:os';
import {
  type Client,
  isAlreadyExists,
  isConflict,
  isNotFound,
  kinds,
  type Lease,
  messageOf,
  type RequestOptions,
} from '../../kube/index.js';
import { pause } from '../backoff.js';
import { createInformer } from '../informer/informer.js';
import { createLogger, type Logger } from '../log.js';

export interface LeaderElectionOptions {
  /** The name of the Lease. */
  name: string;
  /** Default: the configuration's. */
  namespace?: string;
  /** Must differ between replicas. Default: the host's name and a random suffix. */
  identity?: string;
  /** How long others wait for a silent leader. Default 15 s. */
  leaseDurationMs?: number;
  /** How long a leader goes on without a renewal. Default 10 s. */
  renewDeadlineMs?: number;
  /** Between renewals, and between tries to acquire. Default 2 s. */
  retryPeriodMs?: number;
}

/** The Lease was lost, or a write was refused because this process does not hold it. */
export class NotLeaderError extends Error {
  override readonly name = 'NotLeaderError';
}

/**
 * Holds a Lease as client-go does, so the two can compete for one. No clocks are compared: a standby times the
 * leader's silence itself, and the leader gives up `leaseDuration - renewDeadline` before a standby may take over.
 */
export class LeaderElector {
  readonly identity: string;
  readonly #client: Client;
  readonly #ref: { namespace: string; name: string };
  readonly #leaseDurationMs: number;
  readonly #renewDeadlineMs: number;
  readonly #retryPeriodMs: number;
  readonly #log: Logger;
  /** Our last accepted write, and when it was sent. */
  #held: { lease: Lease; monotonic: number; wall: number } | undefined;
  /** Another process's claim on the Lease, and when it expires unless it is renewed. */
  #rival: { holder: string; claim: string; lapsesAt: number } | undefined;
  #error: Error | undefined;

  constructor(client: Client, options: LeaderElectionOptions & { log?: Logger }) {
    const { leaseDurationMs = 15_000, renewDeadlineMs = 10_000, retryPeriodMs = 2000 } = options;
    if (!(leaseDurationMs > renewDeadlineMs && renewDeadlineMs > retryPeriodMs && retryPeriodMs > 0)) {
      throw new RangeError(
        `Leader election needs leaseDurationMs (${leaseDurationMs}) > renewDeadlineMs (${renewDeadlineMs}) > ` +
          `retryPeriodMs (${retryPeriodMs}) > 0, so that a leader stops before another may start.`,
      );
    }
    // An empty holder means that the Lease is free, so an unset variable must not become the identity.
    this.identity = options.identity || `${hostname()}_${Math.random().toString(36).slice(2)}`;
    this.#client = client.with({ urgent: true, dryRun: false, guard: undefined, signal: undefined });
    this.#ref = { namespace: options.namespace || client.config.namespace, name: options.name };
    this.#leaseDurationMs = leaseDurationMs;
    this.#renewDeadlineMs = renewDeadlineMs;
    this.#retryPeriodMs = retryPeriodMs;
    this.#log = (options.log ?? createLogger()).child({ lease: `${this.#ref.namespace}/${options.name}` });
  }

  /**
   * This is computed on each call, so it is false as soon as a frozen process resumes. It also checks the wall clock,
   * because the monotonic clock stops while the machine is suspended.
   */
  get leading(): boolean {
    return this.#held !== undefined && this.#timeLeft() > 0 && Date.now() - this.#held.wall < this.#renewDeadlineMs;
  }

  /** Why the Lease cannot be read or written just now. */
  get error(): Error | undefined {
    return this.#error;
  }

  /** Resolves true as the leader, or false on an abort. A watch of the Lease tells us at once of its release. */
  async acquire(signal: AbortSignal): Promise<boolean> {
    const { namespace, name } = this.#ref;
    const selection = { namespaces: [namespace], fieldSelector: `metadata.name=${name}` };
    const informer = createInformer(this.#client, kinds.Lease, { ...selection, log: this.#log });
    let nap = new AbortController();
    const wake = (): void => nap.abort();
    informer.onChange(({ object }) => object.spec?.holderIdentity || wake());
    signal.addEventListener('abort', wake);
    try {
      while (!signal.aborted) {
        nap = new AbortController();
        if (await this.#try()) {
          this.#log.info({ identity: this.identity }, 'Became the leader');
          return true;
        }
        if (this.#rival) informer.start();
        const untilLapse = (this.#rival?.lapsesAt ?? 0) - performance.now();
        await pause(untilLapse > 0 ? Math.min(untilLapse + 1, this.#retryPeriodMs) : this.#retryPeriodMs, nap.signal);
      }
      return false;
    } finally {
      signal.removeEventListener('abort', wake);
      informer.stop();
    }
  }

  /** Renews until the signal aborts. Rejects with a NotLeaderError if the Lease is lost first. */
  async keep(signal: AbortSignal): Promise<void> {
    // The last try gets only what time is left, so it tends to time out whatever the trouble is.
    let firstFailure: Error | undefined;
    let triedAt = this.#held?.monotonic ?? 0;
    for (;;) {
      // The period counts from the start of a renewal, so that two slow ones in a row still fit in the deadline.
      const wait = this.#error ? this.#retryPeriodMs / 4 : triedAt + this.#retryPeriodMs - performance.now();
      await pause(Math.max(0, Math.min(wait, this.#timeLeft())), signal);
      if (signal.aborted) return;
      triedAt = performance.now();
      if (this.#timeLeft() > 0) await this.#try();
      firstFailure = this.#error && (firstFailure ?? this.#error);
      if (this.#timeLeft() > 0) continue;
      this.#held = undefined;
      const silence = `it was not renewed for ${this.#renewDeadlineMs / 1000} s. ${firstFailure?.message ?? ''}`;
      const cause = this.#rival ? `${this.#rival.holder} holds it.` : silence.trim();
      throw new NotLeaderError(`Lost the Lease ${this.#ref.namespace}/${this.#ref.name}: ${cause}`);
    }
  }

  /** Lets a standby take over at once. Call it only when all work has stopped. */
  async release(): Promise<void> {
    if (!this.#held) return;
    this.#held = undefined;
    const request = deadline(this.#renewDeadlineMs / 2);
    try {
      const lease = await this.#client.get(kinds.Lease, this.#ref, request);
      if (lease.spec?.holderIdentity !== this.identity) return;
      const spec = { ...lease.spec, holderIdentity: '', leaseDurationSeconds: 1, renewTime: microTime() };
      await this.#client.update(kinds.Lease, { ...lease, spec }, request);
      this.#log.info({}, 'Released the Lease');
    } catch (err) {
      this.#log.warn({ err }, 'Could not release the Lease, so a standby must wait for it to lapse');
    }
  }

  #timeLeft(): number {
    return this.#held ? this.#held.monotonic + this.#renewDeadlineMs - performance.now() : 0;
  }

  /** Half of the deadline lets a slow server answer, and leaves time to try again after a request that hangs. */
  #requestDeadline(): RequestOptions {
    const half = this.#renewDeadlineMs / 2;
    return deadline(this.#held ? Math.max(1, Math.ceil(Math.min(half, this.#timeLeft()))) : half);
  }

  async #try(): Promise<boolean> {
    try {
      const claimed = await this.#claim();
      this.#error = undefined;
      return claimed;
    } catch (error) {
      if (isConflict(error) || isAlreadyExists(error)) return false;
      const message = `Cannot use the Lease ${this.#ref.namespace}/${this.#ref.name}. ${messageOf(error)}`;
      if (message !== this.#error?.message) this.#log.warn({}, message);
      this.#error = new Error(message, { cause: error });
      return false;
    }
  }

  async #claim(): Promise<boolean> {
    if (this.#held) {
      try {
        await this.#write(this.#held.lease);
        return true;
      } catch (error) {
        if (!isConflict(error) && !isNotFound(error)) throw error;
      }
    }
    const lease = await this.#client.find(kinds.Lease, this.#ref, this.#requestDeadline());
    // If the Lease was deleted, its holder may still be working. So we wait for the last claim that we saw to expire.
    if (lease) this.#noteRival(lease);
    if (this.#rival && performance.now() < this.#rival.lapsesAt) {
      this.#held = undefined;
      return false;
    }
    await this.#write(lease);
    return true;
  }

  #noteRival({ spec = {} }: Lease): void {
    const { holderIdentity: holder, renewTime, leaseDurationSeconds = this.#leaseDurationMs / 1000 } = spec;
    const claim = `${holder} ${renewTime}`;
    if (!holder || holder === this.identity) {
      this.#rival = undefined;
    } else if (claim !== this.#rival?.claim) {
      if (holder !== this.#rival?.holder) this.#log.info({ leader: holder }, 'Standing by');
      this.#rival = { holder, claim, lapsesAt: performance.now() + leaseDurationSeconds * 1000 };
    }
  }

  async #write(existing: Lease | undefined): Promise<void> {
    const request = this.#requestDeadline();
    const sent = { monotonic: performance.now(), wall: Date.now() };
    const before = existing?.spec;
    const spec = {
      ...before,
      holderIdentity: this.identity,
      leaseDurationSeconds: Math.ceil(this.#leaseDurationMs / 1000),
      renewTime: microTime(),
      ...(before?.holderIdentity !== this.identity && {
        acquireTime: microTime(),
        leaseTransitions: before ? (before.leaseTransitions ?? 0) + 1 : 0,
      }),
    };
    const lease = await (existing
      ? this.#client.update(kinds.Lease, { ...existing, spec }, request)
      : this.#client.create(kinds.Lease, { metadata: this.#ref, spec }, request));
    this.#held = { lease, ...sent };
    this.#rival = undefined;
  }
}

/** The timeout drops a dead connection. The signal, just after it, also bounds retries and a slow credential plugin. */
function deadline(timeoutMs: number): RequestOptions {
  return { timeoutMs, signal: AbortSignal.timeout(Math.ceil(timeoutMs) + 100) };
}

/** The server refuses a Lease time unless it has exactly six fraction digits. */
function microTime(): string {
  return new Date().toISOString().replace('Z', '000Z');
}
