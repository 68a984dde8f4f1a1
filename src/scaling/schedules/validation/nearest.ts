const MAX_SLIPS = 2;

/** The name that `text` most likely misspells, if any is close. */
export function nearest(text: string, names: readonly string[]): string | undefined {
  const close = names
    .filter((name) => Math.abs(name.length - text.length) <= MAX_SLIPS)
    .map((name) => ({ name, slips: editDistance(text.normalize('NFKC').toLowerCase(), name.toLowerCase()) }))
    .filter(({ name, slips }) => slips <= Math.min(MAX_SLIPS, name.length / 3));
  return close.sort((a, b) => a.slips - b.slips)[0]?.name;
}

function editDistance(from: string, to: string): number {
  let above = Array.from({ length: to.length + 1 }, (_, column) => column);
  for (const [line, letter] of [...from].entries()) {
    let left = line + 1;
    const row = [left];
    for (let column = 0; column < to.length; column++) {
      const replaced = (above[column] ?? 0) + (letter === to[column] ? 0 : 1);
      left = Math.min(replaced, left + 1, (above[column + 1] ?? 0) + 1);
      row.push(left);
    }
    above = row;
  }
  return above.at(-1) ?? 0;
}
