import { setImmediate as yieldToIo } from 'node:timers/promises';
import { isConflict } from '../../kube/index.js';
import { type Backoff, whenAborted } from '../backoff.js';
import { type Clock, systemClock } from '../clock.js';
import type { Informer, Surroundings } from '../informer/informer.js';
import type { Change } from '../informer/subscription.js';
import { createLogger, type Logger } from '../log.js';
import type { Metrics } from '../metrics.js';
import { type AddOptions, WorkQueue } from '../queue/work-queue.js';
import { type ControllerMetrics, controllerMetrics, type Outcome } from './controller-metrics.js';
import type { Predicate } from './predicates.js';

/** When to reconcile again, even if nothing changes. Each result replaces the key's earlier one; with both, the sooner wins. */
export interface Requeue extends AddOptions {
  /** Milliseconds. */
  requeueAfter?: number;
  /** Epoch milliseconds, by the wall clock. */
  requeueAt?: number;
}

/** Return nothing when done, and throw to be retried with backoff. */
// biome-ignore lint/suspicious/noConfusingVoidType: a function with no return statement must fit
export type ReconcileResult = Requeue | void | Promise<Requeue | void>;

/** Thrown when trying again cannot help. The key waits for its next change. */
export class TerminalError extends Error {
  override readonly name = 'TerminalError';
}

export interface ControllerOptions extends Surroundings {
  name: string;
  reconcile(key: string): ReconcileResult;
  /** How many keys are reconciled at once. Default 1. */
  workers?: number;
  /** Keys of one group, such as a namespace, get a fair share of the workers. See `WorkQueueOptions`. */
  groupOf?: (key: string) => string;
  backoff?: Backoff;
  metrics?: Metrics;
}

export interface TriggerOptions<T> extends AddOptions {
  when?: Predicate<T>;
}

/** Gives the keys that an object concerns. In an update it is asked about the old object too. */
export type KeysOf<T> = (object: T, change: Change<T>) => string | readonly string[] | undefined;

/** Reconciles that make no request never wait, and would keep timers, replies and the Lease from their turn. */
const MAX_TURN_MS = 10;

/** A work queue and its workers. A key is any string. */
export class Controller {
  readonly name: string;
  readonly #reconcile: ControllerOptions['reconcile'];
  readonly #clock: Clock;
  readonly #log: Logger;
  readonly #metrics: ControllerMetrics | undefined;
  readonly #queue: WorkQueue;

  constructor({
    name,
    reconcile,
    workers = 1,
    groupOf,
    backoff,
    metrics,
    clock = systemClock,
    log,
  }: ControllerOptions) {
    if (!Number.isInteger(workers) || workers < 1) {
      throw new RangeError(`The controller ${name} needs a whole number of workers, at least 1, not ${workers}.`);
    }
    this.name = name;
    this.#reconcile = reconcile;
    this.#clock = clock;
    this.#log = (log ?? createLogger()).child({ controller: name });
    this.#metrics = metrics && controllerMetrics(metrics, name, workers);
    this.#queue = new WorkQueue({ clock, backoff, workers, groupOf, observer: this.#metrics });
  }

  /** No key is waiting for a worker or being reconciled. Requeues and retries that are not due do not count. */
  get idle(): boolean {
    return this.#queue.idle;
  }

  whenIdle(): Promise<void> {
    return this.#queue.whenIdle();
  }

  enqueue(key: string, options?: AddOptions): void {
    this.#queue.add(key, options);
  }

  /** Enqueues keys as the informer's objects change: by default, their own. Returns a function that stops it. */
  watch<T>(informer: Informer<T>, options: TriggerOptions<T> & { keys?: KeysOf<T> } = {}): () => void {
    const { when, keys } = options;
    return informer.onChange((change) => {
      if (when && !when(change)) return;
      for (const object of change.type === 'update' && keys ? [change.previous, change.object] : [change.object]) {
        const found = keys ? (keys(object, change) ?? []) : change.key;
        for (const key of typeof found === 'string' ? [found] : found) this.enqueue(key, options);
      }
    });
  }

  /** Works until the signal aborts, and resolves once the reconciles under way have ended. A controller runs once. */
  async run(signal: AbortSignal): Promise<void> {
    const stopped = whenAborted(signal).then(() => this.#queue.shutDown());
    let yieldedAt = performance.now();
    while (!signal.aborted) {
      // The queue hands out a key only while a worker is free for it.
      const key = await this.#queue.take();
      if (key === undefined) break;
      void this.#work(key);
      if (performance.now() - yieldedAt < MAX_TURN_MS) continue;
      await yieldToIo();
      yieldedAt = performance.now();
    }
    await stopped;
  }

  async #work(key: string): Promise<void> {
    const startedAt = performance.now();
    this.#metrics?.started();
    let outcome: Outcome;
    try {
      outcome = this.#succeed(key, (await this.#reconcile(key)) ?? {});
    } catch (error) {
      outcome = this.#fail(key, error);
    }
    const ms = performance.now() - startedAt;
    this.#metrics?.finished(outcome, ms);
    this.#log.debug({ key, outcome, ms: Math.round(ms) }, 'Reconciled');
    this.#queue.done(key);
  }

  #succeed(key: string, { requeueAt = Infinity, requeueAfter = Infinity, priority }: Requeue): Outcome {
    const instant = Math.min(requeueAt, this.#clock.now() + requeueAfter);
    this.#queue.addAt(key, instant, { priority });
    this.#queue.forget(key);
    return instant === Infinity ? 'success' : 'requeue_after';
  }

  /** An earlier requeue stands, so that a long backoff cannot make the key miss its instant. */
  #fail(key: string, err: unknown): Outcome {
    if (err instanceof TerminalError) {
      this.#log.error({ key, err }, 'Reconcile failed, and waits for a change');
      this.#queue.forget(key);
      return 'terminal';
    }
    // Losing a race now and then is how optimistic writes work.
    const level = isConflict(err) && this.#queue.failures(key) < 5 ? 'debug' : 'error';
    this.#log[level]({ key, err }, 'Reconcile failed, and will be retried');
    this.#queue.retry(key);
    return 'error';
  }
}
