/** A map that tells its reader of each key that its writer sets or deletes. */
export class NotifyingMap<Value> extends Map<string, Value> {
  readonly #onChange: (key: string) => void;

  constructor(onChange: (key: string) => void) {
    super();
    this.#onChange = onChange;
  }

  override set(key: string, value: Value): this {
    super.set(key, value);
    this.#onChange(key);
    return this;
  }

  override delete(key: string): boolean {
    const had = super.delete(key);
    if (had) this.#onChange(key);
    return had;
  }
}
