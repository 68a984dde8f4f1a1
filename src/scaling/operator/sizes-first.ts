import type { Controller } from '../../runtime/index.js';

// Sizes that keep coming due must not keep status from ever being written, but one burst must be allowed to end.
const PATIENCE_MS = 30_000;
const PATIENCE_PER_TARGET_MS = 10;
/** A reconcile that has run for this long is hanging, and waiting for it would help nobody. */
const HANGING_MS = 2000;
/** In a burst, the next reconcile begins within this long of the end of the last. */
const GAP_MS = 50;

type Queue = Pick<Controller, 'idle' | 'whenIdle'>;

/** Makes status, Events and the release of field ownership wait while sizes are being written. */
export class SizesFirst {
  readonly #targets: { readonly size: number };
  #queue: Queue | undefined;
  /** When each reconcile under way began. All times here are by `performance.now()`. */
  readonly #running = new Map<string, number>();
  #lastEndedAt = -Infinity;
  /** Set when someone first waits in a busy spell. */
  #deadline: number | undefined;
  #waiting: Promise<void> | undefined;

  constructor(targets: { readonly size: number }) {
    this.#targets = targets;
  }

  /** `queue` is the target controller's. */
  follow(queue: Queue): void {
    this.#queue = queue;
  }

  /** Call it for each reconcile that is not a retry. */
  began(key: string): void {
    const now = performance.now();
    if (this.#running.size === 0 && now - this.#lastEndedAt > HANGING_MS) this.#deadline = undefined;
    this.#running.set(key, now);
  }

  ended(key: string): void {
    if (this.#running.delete(key)) this.#lastEndedAt = performance.now();
  }

  async waitUntilIdle(): Promise<void> {
    const queue = this.#queue;
    if (!queue || queue.idle) {
      this.#deadline = undefined;
      return;
    }
    this.#deadline ??= performance.now() + PATIENCE_MS + PATIENCE_PER_TARGET_MS * this.#targets.size;
    // Keys that have only just been queued have not begun yet, so it waits once even if nothing seems busy.
    const longStuck = this.#running.size > 0 && !this.#isBusy();
    if (longStuck) this.#deadline = undefined;
    if (this.#deadline === undefined || performance.now() >= this.#deadline) return;
    this.#waiting ??= this.#wait(queue, this.#deadline);
    await this.#waiting;
  }

  #isBusy(): boolean {
    const now = performance.now();
    return now - this.#lastEndedAt < GAP_MS || [...this.#running.values()].some((began) => now - began < HANGING_MS);
  }

  #wait(queue: Queue, deadline: number): Promise<void> {
    return new Promise((resolve) => {
      let over = false;
      const end = (): void => {
        if (over) return;
        over = true;
        clearInterval(timer);
        if (performance.now() < deadline) this.#deadline = undefined;
        this.#waiting = undefined;
        resolve();
      };
      const timer = setInterval(() => (this.#isBusy() && performance.now() < deadline) || end(), GAP_MS).unref();
      void queue.whenIdle().then(end);
    });
  }
}
