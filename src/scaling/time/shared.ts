const REMEMBERED_TEXTS = 2048;

/**
 * Caches `parse`, so that equal texts share one value. The cache is cleared when it is full, which bounds its memory.
 */
export function sharedByText<T>(parse: (text: string) => T): (text: string) => T {
  const known = new Map<string, T>();
  return (text) => {
    let value = known.get(text);
    if (value === undefined) {
      value = parse(text);
      if (known.size === REMEMBERED_TEXTS) known.clear();
      known.set(text, value);
    }
    return value;
  };
}
