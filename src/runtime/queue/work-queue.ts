import { type Backoff, backoffMs } from '../backoff.js';
import { type Clock, systemClock } from '../clock.js';
import { Alarms } from './alarms.js';
import { FairShares } from './fair-shares.js';
import { ReadyKeys, type Ticket } from './ready-keys.js';

export interface QueueObserver {
  added(): void;
  taken(waitedMs: number): void;
  resized(size: number): void;
}

export interface WorkQueueOptions {
  /** For `addAt` and `addAfter`. Retries wait in real time, as the faults that they wait out do. */
  clock?: Clock;
  /** Default: from 10 ms to 5 minutes. */
  backoff?: Backoff;
  /** The most keys that are out at once. Default: as many as are taken. */
  workers?: number;
  /** Groups of keys take turns, and one whose keys hang does not keep the others from their share of `workers`. */
  groupOf?: (key: string) => string;
  /** For metrics. */
  observer?: QueueObserver;
}

export interface AddOptions {
  /** Higher goes first. Default 0. */
  priority?: number;
}

/**
 * Keys that need work. A key is in `#ready` or in `#active`, never both: one that is added while it is active waits
 * beside its worker, and becomes ready at `done`. So no key has two workers, and no add is lost.
 */
export class WorkQueue {
  readonly #options: WorkQueueOptions;
  readonly #clock: Clock;
  readonly #ready = new ReadyKeys();
  readonly #active = new Map<string, { ticket: Ticket; again?: Ticket }>();
  readonly #shares: FairShares;
  readonly #alarms: Alarms;
  readonly #retries = new Map<string, { failures: number; timer: NodeJS.Timeout }>();
  readonly #takers: ((key: string | undefined) => void)[] = [];
  readonly #idleWaiters: (() => void)[] = [];
  #state: 'open' | 'draining' | 'closed' = 'open';
  #dispatching = false;

  constructor(options: WorkQueueOptions = {}) {
    this.#options = options;
    this.#clock = options.clock ?? systemClock;
    this.#shares = new FairShares(options.workers ?? Infinity);
    this.#alarms = new Alarms(this.#clock, (key, priority) => this.add(key, { priority }));
  }

  /** The keys that wait only for a worker. */
  get size(): number {
    return this.#ready.size;
  }

  /** No key is ready or being worked on. Delayed keys and retries do not count. */
  get idle(): boolean {
    return this.#ready.size === 0 && this.#active.size === 0;
  }

  whenIdle(): Promise<void> {
    return this.idle ? Promise.resolve() : new Promise((resolve) => this.#idleWaiters.push(resolve));
  }

  add(key: string, { priority = 0 }: AddOptions = {}): void {
    if (Number.isNaN(priority)) throw new RangeError(`The priority of ${key} is not a number.`);
    if (this.#state !== 'open') return;
    const group = this.#options.groupOf?.(key) ?? '';
    const ticket = { priority, retrying: this.#retries.has(key), group, addedAt: performance.now() };
    const active = this.#active.get(key);
    const isNew = active ? !active.again : this.#makeReady(key, ticket);
    if (isNew) this.#options.observer?.added();
    if (!active) this.#dispatchSoon();
    else if (!active.again || active.again.priority < priority) active.again = ticket;
  }

  /** Adds the key when the wall clock reaches the instant. It replaces the key's earlier instant; Infinity cancels. */
  addAt(key: string, instant: number, { priority = 0 }: AddOptions = {}): void {
    if (Number.isNaN(instant + priority)) throw new RangeError(`The time or priority of ${key} is not a number.`);
    if (instant === Number.POSITIVE_INFINITY) this.#alarms.delete(key);
    else if (this.#state === 'open') this.#alarms.set(key, instant, priority);
  }

  addAfter(key: string, delayMs: number, options?: AddOptions): void {
    this.addAt(key, this.#clock.now() + delayMs, options);
  }

  /** Adds the key after a wait that doubles with each call, until `forget`. It keeps its priority, and goes last within it. */
  retry(key: string): void {
    if (this.#state !== 'open') return;
    const { backoff = { firstMs: 10, longestMs: 300_000 } } = this.#options;
    const failures = this.failures(key);
    const priority = this.#active.get(key)?.ticket.priority;
    this.forget(key);
    const timer = setTimeout(() => this.add(key, { priority }), backoffMs(backoff, failures));
    this.#retries.set(key, { failures: failures + 1, timer });
  }

  failures(key: string): number {
    return this.#retries.get(key)?.failures ?? 0;
  }

  /** Cancels the key's retry, and resets its backoff. */
  forget(key: string): void {
    clearTimeout(this.#retries.get(key)?.timer);
    this.#retries.delete(key);
  }

  /** The next key, which the caller must hand back with `done`. Undefined once the queue has shut down. */
  take(): Promise<string | undefined> {
    this.#dispatchSoon();
    return new Promise((resolve) => this.#takers.push(resolve));
  }

  done(key: string): void {
    const { ticket, again } = this.#active.get(key) ?? {};
    this.#active.delete(key);
    if (ticket) this.#shares.finished(ticket.group);
    if (again && this.#state !== 'closed') this.#makeReady(key, { ...again, retrying: this.#retries.has(key) });
    this.#dispatchSoon();
  }

  /** Takes no more keys, and resolves when those being worked on are done. `drain` hands out the ready ones first. */
  shutDown({ drain = false }: { drain?: boolean } = {}): Promise<void> {
    this.#state = drain && this.#state !== 'closed' ? 'draining' : 'closed';
    if (this.#state === 'closed') this.#ready.clear();
    this.#alarms.clear();
    for (const key of this.#retries.keys()) this.forget(key);
    this.#dispatchSoon();
    return this.whenIdle();
  }

  #makeReady(key: string, ticket: Ticket): boolean {
    const isNew = this.#ready.add(key, ticket);
    if (isNew) this.#shares.added(ticket.group);
    return isNew;
  }

  /** Not at once, so that keys which are added together leave by priority, and once each. */
  #dispatchSoon(): void {
    if (this.#dispatching) return;
    this.#dispatching = true;
    void Promise.resolve().then(() => this.#dispatch());
  }

  #dispatch(): void {
    const { observer } = this.#options;
    this.#dispatching = false;
    while (this.#takers.length > 0 && !this.#shares.full) {
      const next = this.#ready.shift((group) => this.#shares.mayStart(group));
      if (!next) break;
      const [key, ticket] = next;
      this.#active.set(key, { ticket });
      this.#shares.started(ticket.group);
      observer?.taken(performance.now() - ticket.addedAt);
      this.#takers.shift()?.(key);
    }
    observer?.resized(this.#ready.size);
    if (this.#state === 'closed' || (this.#state === 'draining' && this.idle)) {
      for (const taker of this.#takers.splice(0)) taker(undefined);
    }
    if (this.idle) for (const waiter of this.#idleWaiters.splice(0)) waiter();
  }
}
