const NOTHING: ReadonlySet<never> = new Set();

/** A set of values for each key. A key whose last value is deleted takes no memory. */
export class Multimap<Key, Value> {
  readonly #values = new Map<Key, Set<Value>>();

  /** How many keys have a value. */
  get size(): number {
    return this.#values.size;
  }

  get(key: Key): ReadonlySet<Value> {
    return this.#values.get(key) ?? NOTHING;
  }

  keys(): Iterable<Key> {
    return this.#values.keys();
  }

  add(key: Key, value: Value): void {
    this.#values.set(key, (this.#values.get(key) ?? new Set<Value>()).add(value));
  }

  delete(key: Key, value: Value): void {
    const values = this.#values.get(key);
    if (values?.delete(value) && values.size === 0) this.#values.delete(key);
  }

  clear(): void {
    this.#values.clear();
  }
}
