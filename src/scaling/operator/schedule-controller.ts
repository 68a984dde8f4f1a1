import { setTimeout as sleep } from 'node:timers/promises';
import type { Controller, Logger, Manager, Requeue } from '../../runtime/index.js';
import { WRITE_BACKOFF } from './failures.js';
import { reconcileSchedule, type ScheduleIO } from './reconcile-schedule.js';
import type { SizesFirst } from './sizes-first.js';

const WORKERS = 8;
const TARGETS_PER_MS = 10;
const MAX_PAUSE_MS = 1000;
/** A standby takes over only after this, so it is short. */
const FLUSH_MS = 1000;

/** The queues in front of `reconcileSchedule`. It is the only writer of the schedules' finalizers and status. */
export class ScheduleController {
  readonly #io: ScheduleIO;
  readonly #log: Logger;
  readonly #sizesFirst: Pick<SizesFirst, 'waitUntilIdle'>;
  readonly #queue: Controller;
  /** Holds wait for the finalizer, so it must not wait for a worker that is busy with a status. */
  readonly #finalizers: Controller;

  constructor(
    manager: Pick<Manager, 'addController' | 'log'>,
    io: ScheduleIO,
    sizesFirst: Pick<SizesFirst, 'waitUntilIdle'>,
  ) {
    this.#io = io;
    this.#log = manager.log;
    this.#sizesFirst = sizesFirst;
    this.#queue = manager.addController({
      // The metrics show this name, so dashboards depend on it.
      name: 'source',
      workers: WORKERS,
      groupOf: namespaceOfScheduleKey,
      backoff: WRITE_BACKOFF,
      reconcile: (key) => this.#reconcile(key),
    });
    this.#finalizers = manager.addController({
      name: 'finalizer',
      workers: WORKERS,
      groupOf: namespaceOfScheduleKey,
      backoff: WRITE_BACKOFF,
      reconcile: (key) => (this.#lacksFinalizer(key) ? reconcileSchedule(key, io) : {}),
    });
  }

  enqueue(key: string): void {
    (this.#lacksFinalizer(key) ? this.#finalizers : this.#queue).enqueue(key);
  }

  /** Call it when the controllers are stopping. It records the last cron runs, so that the next process repeats none. */
  async flush(): Promise<void> {
    await this.#queue.whenIdle();
    const keys = this.#io.history.keysWithUnrecorded();
    const deadline = performance.now() + FLUSH_MS;
    const work = async (): Promise<void> => {
      for (let key = keys.pop(); key !== undefined && performance.now() < deadline; key = keys.pop()) {
        await reconcileSchedule(key, this.#io).catch((err) =>
          this.#log.warn({ key, err }, 'Its status was not written'),
        );
      }
    };
    await Promise.all(Array.from({ length: 4 * WORKERS }, work));
  }

  async #reconcile(key: string): Promise<Requeue> {
    // A status costs as much as the schedule has targets, and each of them asks for one. The pause lets those merge.
    const targets = this.#io.model.schedules.stored(key)?.status?.targets ?? 0;
    if (targets > TARGETS_PER_MS * 10) await sleep(Math.min(targets / TARGETS_PER_MS, MAX_PAUSE_MS));
    await this.#sizesFirst.waitUntilIdle();
    return this.#lacksFinalizer(key) ? {} : reconcileSchedule(key, this.#io);
  }

  #lacksFinalizer(key: string): boolean {
    return this.#io.model.schedules.get(key)?.state === 'missingFinalizer';
  }
}

function namespaceOfScheduleKey(key: string): string {
  return key.slice(key.indexOf('/') + 1, key.lastIndexOf('/'));
}
