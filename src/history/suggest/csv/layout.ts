// Finds the table in a file from its first lines: the delimiter, the header, and the column of times.

import { MINUTE } from '../../../scaling/time/index.js';
import { isMissing, isNumber } from './numbers.js';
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

interface TimeColumn {
  readonly column: number;
  readonly first: Row;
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
      const found = timeColumnOf(rows, (cell) => readTimeCell(cell)?.type === type);
      if (!found) continue;
      const { first, column } = type === 'text' ? found : steadiest(rows, found);
      return layoutWith(delimiter, rows, first, column);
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
function timeColumnOf(rows: readonly Row[], isTime: (cell: string, column: number) => boolean): TimeColumn | undefined {
  const columns = rows.map(({ cells }) => (cells.length > 1 ? cells.findIndex(isTime) : -1));
  const countOf = (column: number): number => (column < 0 ? 0 : columns.filter((each) => each === column).length);
  const column = columns.reduce((best, each) => (countOf(each) > countOf(best) ? each : best), -1);
  if (column < 0 || countOf(column) * 2 < rows.length - columns.indexOf(column)) return undefined;
  // A date above the header, as in "2027-01-04,Monthly report", has the header beneath it, or else no
  // number beside it and no time beneath it.
  const first = rows.find(
    ({ cells }, index) =>
      columns[index] === column &&
      !(columns[index + 1] === -1 && isHeader(rows, index + 1)) &&
      ((columns[index + 1] ?? column) === column || cells.some((cell, other) => other !== column && isNumber(cell))),
  );
  return first && { column, first };
}

/** A row of names that is not the repeat of an earlier one. */
function isHeader(rows: readonly Row[], index: number): boolean {
  const names = rows[index]?.cells.filter((cell) => !isMissing(cell)) ?? [];
  if (names.length < 2 || names[0]?.startsWith('#') || names.some(isNumber)) return false;
  return !rows.slice(0, index).some(({ cells }) => names.every((name) => cells.includes(name)));
}

/** A load may be as large as an epoch or a serial day. Of such columns, the times are those that go in even steps. */
function steadiest(rows: readonly Row[], found: TimeColumn): TimeColumn {
  let best = found;
  for (const [column, cell] of found.first.cells.entries()) {
    if (numericTime(cell) === undefined || evenSteps(rows, column) <= evenSteps(rows, best.column)) continue;
    best = timeColumnOf(rows, (each, index) => index === column && numericTime(each) !== undefined) ?? best;
  }
  return best;
}

/** How often the commonest step from row to row comes, in whole minutes. A constant column has no steps. */
function evenSteps(rows: readonly Row[], column: number): number {
  const times = rows.flatMap(({ cells }) => numericTime(cells[column] ?? '') ?? []);
  const counts = new Map<number, number>();
  for (const [index, time] of times.entries()) {
    const step = time - (times[index - 1] ?? time);
    const minutes = Math.round(step / MINUTE);
    if (step !== 0) counts.set(minutes, (counts.get(minutes) ?? 0) + 1);
  }
  return Math.max(0, ...counts.values());
}

function numericTime(text: string): number | undefined {
  const cell = readTimeCell(text);
  return cell?.type === 'epoch' ? cell.instant : cell?.type === 'serial' ? cell.wall : undefined;
}
