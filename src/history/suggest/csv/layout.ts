// Finds the table in a file from its first lines: the delimiter, the header, and the column of times.

import { type Options, parse } from 'csv-parse/sync';
import { CsvProblem } from './problem.js';
import { isClock, readTimeCell } from './time-cell.js';

export interface Layout {
  readonly delimiter: string;
  /** The first row of data begins at this offset in the text, on this line. */
  readonly start: number;
  readonly line: number;
  /** Empty if there is none. */
  readonly header: readonly string[];
  readonly timeColumn: number;
  /** The time of day, if it has a column of its own beside the date. */
  readonly clockColumn: number | undefined;
}

/** A comma is tried late, because it may be a decimal mark in a file that has one of the others. */
const DELIMITERS = ['\t', ';', '|', ',', ' '];
const MAX_HEAD_LINES = 100;
const MAX_HEAD_LENGTH = 2 ** 20;
/** A date is surely a time. A large number may be a value, and one in the tens of thousands often is. */
const TIME_TYPES = ['text', 'epoch', 'serial'] as const;

export function optionsFor(delimiter: string): Options {
  return {
    delimiter,
    record_delimiter: ['\r\n', '\n', '\r'],
    relax_column_count: true,
    relax_quotes: true,
    ltrim: true,
  };
}

/** Without the blanks around it, or the `'` and `="…"` that keep a spreadsheet from changing it. */
export function cleaned(cell = ''): string {
  const text = cell.trim();
  if (text.startsWith("'")) return text.replace(/^'|'$/g, '');
  return text.startsWith('="') && text.endsWith('"') ? text.slice(2, -1) : text;
}

export function layoutOf(text: string): Layout {
  const lines: { text: string; start: number }[] = [];
  for (const match of text.slice(0, MAX_HEAD_LENGTH).matchAll(/([^\r\n]*)(?:\r\n|\n|\r|$)/g)) {
    if (lines.push({ text: match[1] ?? '', start: match.index }) === MAX_HEAD_LINES) break;
  }
  const declared = /^"?sep=(.)/i.exec(text)?.[1];
  const tables = (declared ? [declared] : DELIMITERS).map((delimiter) => ({
    delimiter,
    rows: lines.map((line) => cellsOf(line.text, delimiter)),
  }));
  for (const type of TIME_TYPES) {
    for (const { delimiter, rows } of tables) {
      const found = timeColumnOf(rows, type);
      if (!found) continue;
      const { first, column } = found;
      const above = rows.slice(declared ? 1 : 0, first).filter((row) => row.filter(Boolean).length > 0);
      const clockColumn = rows[first]?.findIndex(isClock) ?? -1;
      const time = readTimeCell(rows[first]?.[column] ?? '');
      return {
        delimiter,
        start: lines[first]?.start ?? 0,
        line: first + 1,
        header: above.findLast((row) => row.length > 1) ?? [],
        timeColumn: column,
        clockColumn: clockColumn >= 0 && time?.type === 'text' && time.clock === undefined ? clockColumn : undefined,
      };
    }
  }
  const example = 'Each row needs a time and a value, such as 2027-01-04 09:00,125.';
  throw new CsvProblem(`No column of times is in the first ${MAX_HEAD_LINES} lines. ${example}`);
}

/** A line with a quote that does not close is part of a title, or is split by another delimiter. */
function cellsOf(line: string, delimiter: string): string[] {
  const [cells = []] = parse(line, { ...optionsFor(delimiter), skip_records_with_error: true });
  return cells.map((cell) => cleaned(cell));
}

/** The column that has the most times, if that is half the rows from its first, so that a date in a title is not taken. */
function timeColumnOf(
  rows: readonly (readonly string[])[],
  type: (typeof TIME_TYPES)[number],
): { column: number; first: number } | undefined {
  const rowsByColumn = new Map<number, number[]>();
  rows.forEach((row, index) => {
    const column = row.length > 1 ? row.findIndex((cell) => readTimeCell(cell)?.type === type) : -1;
    if (column >= 0) rowsByColumn.set(column, [...(rowsByColumn.get(column) ?? []), index]);
  });
  const [column, timed = []] = [...rowsByColumn].sort((a, b) => b[1].length - a[1].length)[0] ?? [];
  const filled = rows.flatMap((row, index) => (row.some(Boolean) ? index : []));
  const [earliest] = timed;
  if (column === undefined || earliest === undefined) return undefined;
  if (timed.length * 2 < filled.filter((index) => index >= earliest).length) return undefined;
  // A date above the header, as in "2027-01-04,Monthly report", has no digit in the row beneath it.
  const isData = (index: number): boolean => {
    const next = filled.find((each) => each > index);
    return next === undefined || /\d/.test(rows[next]?.[column] ?? '') || timed.includes(next);
  };
  return { column, first: timed.find(isData) ?? earliest };
}
