/**
 * Shares a number of workers among groups of keys, such as namespaces.
 *
 * A group that is alone may take every worker. Its reconciles cannot be taken back if they then hang, so they count only
 * up to the group's equal share, and another group gets its own share on top. With 32 workers, one group that hangs
 * holds 32 and the next gets 16. However many hang, the total stays below `workers * (1 + ln(workers))`.
 */
export class FairShares {
  readonly #workers: number;
  /** How many keys each group has, waiting or active. Neither map holds a zero. */
  readonly #keys = new Map<string, number>();
  readonly #active = new Map<string, number>();
  #totalActive = 0;

  constructor(workers: number) {
    this.#workers = workers;
  }

  /** A key has joined the queue. It counts until `finished`. */
  added(group: string): void {
    count(this.#keys, group, 1);
  }

  started(group: string): void {
    count(this.#active, group, 1);
    this.#totalActive++;
  }

  finished(group: string): void {
    count(this.#keys, group, -1);
    count(this.#active, group, -1);
    this.#totalActive--;
  }

  /** No group may start a key. */
  get full(): boolean {
    if (this.#totalActive < this.#workers) return false;
    let counted = 0;
    for (const active of this.#active.values()) counted += Math.min(active, this.#share);
    return counted >= this.#workers;
  }

  /** Ask only while not `full`. */
  mayStart(group: string): boolean {
    return this.#totalActive < this.#workers || (this.#active.get(group) ?? 0) < this.#share;
  }

  get #share(): number {
    return Math.max(1, Math.floor(this.#workers / this.#keys.size));
  }
}

function count(counts: Map<string, number>, group: string, change: number): void {
  const total = (counts.get(group) ?? 0) + change;
  if (total > 0) counts.set(group, total);
  else counts.delete(group);
}
