export function median(values: readonly number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  return ((sorted[Math.floor(middle)] ?? Number.NaN) + (sorted[Math.ceil(middle)] ?? Number.NaN)) / 2;
}

/** The least of the values that this many percent of them do not exceed. */
export function percentile(values: readonly number[], percent: number): number {
  return values.toSorted((a, b) => a - b)[Math.ceil((percent * values.length) / 100) - 1] ?? Number.NaN;
}

/** Prints one row of a table: the median of `values`, and the least and the most of them. */
export function printSpread(label: string, values: readonly number[], digits = 0): void {
  const [middle = '', least, most] = [median(values), Math.min(...values), Math.max(...values)].map((value) =>
    value.toFixed(digits),
  );
  console.log(`  ${label.padEnd(52)}${middle.padStart(8)}   (${least} to ${most}, of ${values.length})`);
}
