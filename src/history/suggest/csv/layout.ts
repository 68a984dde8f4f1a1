// Finds the table in a file from its first lines: the delimiter, the header, and the column of times.

import { isNumber } from './numbers.js';
import { CsvProblem } from './problem.js';
import { forEachRow, type Row } from './rows.js';
import { isClock, readTimeCell } from './time-cell.js';

export interface Layout {
  readonly delimiter: string;
  /** The first row of data begins at this offset in the text. */
  readonly start: number;
  readonly width: number;
  /** Empty if there is none. */
  readonly header: readonly string[];
  readonly timeColumn: number;
  /** The time of day, if it has a column of its own beside the date. */
  readonly clockColumn: number | undefined;
}

/** A comma is tried late, because it may be a decimal mark in a file that has one of the others. */
const DELIMITERS = ['\t', ';', '|', ',', ' '];
const MAX_HEAD_LINES = 100;
const MAX_HEAD_LENGTH = 2 ** 18;
/** A date is surely a time. A large number may be a value, and one in the tens of thousands often is. */
const TIME_TYPES = ['text', 'epoch', 'serial'] as const;

export function layoutOf(text: string): Layout {
  const head = text.slice(0, MAX_HEAD_LENGTH).split('\n', MAX_HEAD_LINES).join('\n');
  const [declaration = '', declared] = /^"?sep=(.).*\n/i.exec(head) ?? [];
  const tables = (declared ? [declared] : DELIMITERS).map((delimiter) => {
    const rows: Row[] = [];
    forEachRow(head, declaration.length, delimiter, (row) => row.cells.some(Boolean) && rows.push(row));
    return { delimiter, rows };
  });
  for (const type of TIME_TYPES) {
    for (const { delimiter, rows } of tables) {
      const found = timeColumnOf(rows, type);
      if (found) return layoutWith(delimiter, rows, found.first, found.column);
    }
  }
  const what = head.trim()
    ? `No row in the first ${MAX_HEAD_LINES} lines has both a time and a value.`
    : 'It is empty.';
  throw new CsvProblem(`${what} Give rows such as 2027-01-04 09:00,125.`);
}

function layoutWith(delimiter: string, rows: readonly Row[], first: Row, timeColumn: number): Layout {
  const { cells, start } = first;
  const header = rows.findLast((row) => row.start < start && row.cells.length > 1)?.cells ?? [];
  const time = readTimeCell(cells[timeColumn] ?? '');
  const clockColumn = time?.type === 'text' && time.clock === undefined ? cells.findIndex(isClock) : -1;
  // The header's width shows up a decimal comma without quotes, which adds a cell to every row alike.
  const width = header.length > timeColumn ? header.length : cells.length;
  return { delimiter, start, width, header, timeColumn, clockColumn: clockColumn < 0 ? undefined : clockColumn };
}

/** The column that has the most times, if that is half the rows from its first, so that a date in a title is not taken. */
function timeColumnOf(
  rows: readonly Row[],
  type: (typeof TIME_TYPES)[number],
): { column: number; first: Row } | undefined {
  const columns = rows.map(({ cells }) =>
    cells.length > 1 ? cells.findIndex((cell) => readTimeCell(cell)?.type === type) : -1,
  );
  const countOf = (column: number): number => (column < 0 ? 0 : columns.filter((each) => each === column).length);
  const column = columns.reduce((best, each) => (countOf(each) > countOf(best) ? each : best), -1);
  if (column < 0 || countOf(column) * 2 < rows.length - columns.indexOf(column)) return undefined;
  // A date above the header, as in "2027-01-04,Monthly report", has no number beside it and no time beneath it.
  const first = rows.find(
    ({ cells }, index) =>
      columns[index] === column &&
      ((columns[index + 1] ?? column) === column || cells.some((cell, other) => other !== column && isNumber(cell))),
  );
  return first && { column, first };
}
