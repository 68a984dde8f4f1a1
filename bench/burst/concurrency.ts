/** Calls `action` for each item, with `limit` calls in flight. */
export async function forEach<T>(
  items: readonly T[],
  limit: number,
  action: (item: T) => Promise<unknown>,
): Promise<void> {
  const remaining = items.values();
  const work = async (): Promise<void> => {
    for (const item of remaining) await action(item);
  };
  await Promise.all(Array.from({ length: limit }, work));
}
