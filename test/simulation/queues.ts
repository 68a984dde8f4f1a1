// Stands in for the manager's work queues. It keeps their rules, but the run chooses which key goes next.

interface Entry {
  readonly controller: string;
  readonly key: string;
  readonly reconcile: () => Promise<{ requeueAt?: number } | undefined>;
  ready: boolean;
  active: boolean;
  requeueAt: number;
}

export type Work = Readonly<Entry>;

export class Queues {
  readonly #entries = new Map<string, Entry>();
  readonly #clock: { now: number };

  constructor(clock: { now: number }) {
    this.#clock = clock;
  }

  /** As `manager.addController`. `context` is the second argument of each reconcile. */
  addController({ name, reconcile }: any, context: object): any {
    const enqueue = (key: string) => {
      const id = `${name} ${key}`;
      const entry = this.#entries.get(id);
      if (entry) entry.ready = true;
      else {
        const state = { ready: true, active: false, requeueAt: Infinity };
        this.#entries.set(id, { controller: name, key, reconcile: () => reconcile(key, context), ...state });
      }
    };
    return { enqueue };
  }

  /** The keys that a worker could take now. No key has two workers. */
  due(): Work[] {
    const due: Entry[] = [];
    for (const entry of this.#entries.values()) {
      if (entry.requeueAt <= this.#clock.now) {
        entry.requeueAt = Infinity;
        entry.ready = true;
      }
      if (entry.ready && !entry.active) due.push(entry);
    }
    return due;
  }

  /** The soonest instant at which a key of the controller comes back by itself. */
  nextRequeue(controller: string): number {
    const entries = [...this.#entries.values()].filter((entry) => entry.controller === controller);
    return Math.min(...entries.map(({ requeueAt }) => requeueAt));
  }

  /** A failure leaves the key's earlier requeue in place. Its retry may come after any number of other steps. */
  async run(work: Work): Promise<void> {
    const entry: Entry = work;
    entry.ready = false;
    entry.active = true;
    try {
      entry.requeueAt = (await entry.reconcile())?.requeueAt ?? Infinity;
    } catch (error) {
      entry.ready = true;
      throw error;
    } finally {
      entry.active = false;
    }
  }
}
