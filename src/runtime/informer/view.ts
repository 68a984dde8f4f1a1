import { Multimap } from '../../common/multimap.js';

export type IndexFunction<T> = (object: T) => string | readonly string[] | undefined;

/** Finds cached objects by a value computed from them. */
export interface Index<T> {
  get(value: string): T[];
  keys(value: string): string[];
  /** Stops keeping the index up to date, and frees it. */
  remove(): void;
}

interface Table<T> {
  valuesOf: IndexFunction<T>;
  keysByValue: Multimap<string, string>;
}

/** What readers see: the objects by key, and indexes that always agree with them. */
export class View<T> {
  readonly objects = new Map<string, T>();
  readonly #tables = new Set<Table<T>>();

  /** Undefined removes the key. */
  set(key: string, object: T | undefined): void {
    const before = this.objects.get(key);
    if (before === object) return;
    for (const table of this.#tables) {
      for (const value of valuesIn(table, before)) table.keysByValue.delete(value, key);
      for (const value of valuesIn(table, object)) table.keysByValue.add(value, key);
    }
    if (object === undefined) this.objects.delete(key);
    else this.objects.set(key, object);
  }

  addIndex(valuesOf: IndexFunction<T>): Index<T> {
    const table: Table<T> = { valuesOf, keysByValue: new Multimap() };
    for (const [key, object] of this.objects) {
      for (const value of valuesIn(table, object)) table.keysByValue.add(value, key);
    }
    this.#tables.add(table);
    const keys = (value: string): string[] => [...table.keysByValue.get(value)];
    return {
      keys,
      get: (value) =>
        keys(value)
          .map((key) => this.objects.get(key))
          .filter((object) => object !== undefined),
      remove: (): void => {
        this.#tables.delete(table);
        table.keysByValue.clear();
      },
    };
  }
}

function valuesIn<T>({ valuesOf }: Table<T>, object: T | undefined): readonly string[] {
  const values = object === undefined ? [] : (valuesOf(object) ?? []);
  return typeof values === 'string' ? [values] : values;
}
