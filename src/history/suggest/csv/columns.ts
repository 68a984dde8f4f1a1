import { isMissing, isNumber } from './numbers.js';
import { CsvProblem, quoted } from './problem.js';
import type { Column } from './table.js';

const MAX_NAMED = 10;
/** Such as `302 (est. 2)`. It cannot be read, but it may well be the load. */
const WITH_REMARK = /^\d[\d.,]*\s*\(.*\)$/;
/** So many numbers with a unit make a column one of values, whatever else it has. */
const ENOUGH_NUMBERS = 50;

/** The columns whose sum is the load: those in `wanted`, by name or number, or else the only one that has numbers. */
export function chooseColumns(columns: readonly Column[], wanted: readonly string[]): readonly Column[] {
  if (wanted.length > 0) return [...new Set(wanted.map((text) => columnNamed(columns, text)))];
  const numeric = columns.filter(hasNumbers);
  const candidates = numeric.length > 1 ? numeric.filter((column) => !numbersTheRows(column)) : numeric;
  if (candidates.length === 1) return candidates;
  if (candidates.length > 1) {
    const fix = 'Choose one with --column, or repeat --column to add them up.';
    throw new CsvProblem(`The value is ambiguous: it could be in column ${listOf(candidates)}. ${fix}`, 0);
  }
  // With one column there is no doubt, and the reader of numbers can say what is wrong with it.
  if (columns.length === 1) return columns;
  throw new CsvProblem('No column beside the times has numbers. Export the values too.', 0);
}

function columnNamed(columns: readonly Column[], text: string): Column {
  const named = columns.filter(({ name }) => name?.toLowerCase() === text.trim().toLowerCase());
  const [found, other] = named.length > 0 ? named : columns.filter(({ number }) => String(number) === text.trim());
  if (found && !other) return found;
  const what = other ? 'Several columns are' : 'No column of values is';
  throw new CsvProblem(`${what} named ${quoted(text)}. Give --column one of ${listOf(columns)}.`);
}

/** A series may begin late, so one plain number is enough. Text such as `2 deploys` counts only if most cells are so. */
function hasNumbers({ cells }: Column): boolean {
  let [filled, numbers] = [0, 0];
  for (const cell of cells) {
    if (isMissing(cell)) continue;
    filled++;
    if (!isNumber(cell) && !WITH_REMARK.test(cell)) continue;
    if (/\d$/.test(cell) || ++numbers === ENOUGH_NUMBERS) return true;
  }
  return numbers * 2 > filled;
}

/** Such as the index that pandas writes. */
function numbersTheRows({ cells }: Column): boolean {
  return cells.every((cell, row) => Math.abs(Number(cell) - Number(cells[0])) === row);
}

function listOf(columns: readonly Column[]): string {
  const names = columns.slice(0, MAX_NAMED).map(({ number, name }) => (name ? `${number} (${quoted(name)})` : number));
  if (columns.length > MAX_NAMED) names.push(`${columns.length - MAX_NAMED} more`);
  return names.length > 1 ? `${names.slice(0, -1).join(', ')} or ${names.at(-1)}` : names.join('');
}
