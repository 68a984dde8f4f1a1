// Splits the rows of data into columns of text.

import type { Layout } from './layout.js';
import { CsvProblem, quoted } from './problem.js';
import { forEachRow } from './rows.js';
import { readTimeCell } from './time-cell.js';

export interface Column {
  /** From 1, as a person counts them. */
  readonly number: number;
  readonly name: string | undefined;
  readonly cells: string[];
}

export interface Table {
  readonly times: readonly string[];
  readonly columns: readonly Column[];
  /** Where each row begins in the text. */
  readonly offsets: readonly number[];
  /** The rows without a time below the last that has one, such as a total. */
  readonly footer: Footer | undefined;
}

interface Footer {
  readonly offset: number;
  readonly firstCell: string;
  rows: number;
}

/** Memory follows the number of cells, which a file of short rows has far more of than its size suggests. */
const MAX_CELLS = 12_000_000;
/** A row is in memory whole before its cells can be counted. */
const MAX_LINE_LENGTH = 100_000;

export function readTable(text: string, layout: Layout): Table {
  const { delimiter, header, width, timeColumn, clockColumn } = layout;
  checkLineLengths(text);
  const times: string[] = [];
  const offsets: number[] = [];
  const columns = Array.from({ length: width }, (_, index): Column[] =>
    index === timeColumn || index === clockColumn ? [] : [{ number: index + 1, name: header[index], cells: [] }],
  ).flat();
  let footer: Footer | undefined;

  forEachRow(text, layout.start, delimiter, ({ cells, start: offset, hasBadQuote }) => {
    if (hasBadQuote)
      throw new CsvProblem('A quote is not closed at the end of its cell. Close or remove it.', { offset });
    const date = cells[timeColumn] ?? '';
    const isComment = /^#(?![A-Z/0]+[!?]?$)/.test(cells[0] ?? '');
    if (isComment || !cells.some(Boolean) || (date && date === header[timeColumn])) return;
    if (!isMeantAsTime(date)) {
      footer ??= { offset, firstCell: date, rows: 0 };
      footer.rows++;
      return;
    }
    if (footer)
      throw new CsvProblem(`${quoted(footer.firstCell)} is not a time. Correct the row, or remove it.`, footer);
    if (cells.length > width && cells.slice(width).some(Boolean)) {
      const fix = `If a value has "${delimiter}" in it, put it in quotes.`;
      throw new CsvProblem(`The row has ${cells.length} cells, and the table has ${width} columns. ${fix}`, { offset });
    }
    if (offsets.push(offset) * width > MAX_CELLS) {
      throw new CsvProblem(`The table has more than ${MAX_CELLS} cells. Export less time, or fewer series.`);
    }
    times.push(clockColumn === undefined ? date : `${date} ${cells[clockColumn] ?? ''}`);
    for (const column of columns) column.cells.push(cells[column.number - 1] ?? '');
  });
  return { times, columns, offsets, footer };
}

/** A time that cannot be read must be refused, and a label such as `Average 28 days` must not. */
function isMeantAsTime(cell: string): boolean {
  if (/^\d/.test(cell)) return true;
  if (!/^[a-zä]{3,9}[-.,\s]+(?:\d|[a-zä]{3,9}\s\d)/i.test(cell)) return false;
  return /\d:\d\d|\d[-/.,\s]+\d{4}/.test(cell) || readTimeCell(cell) !== undefined;
}

function checkLineLengths(text: string): void {
  for (let offset = 0; offset < text.length; ) {
    const next = text.indexOf('\n', offset) + 1 || text.length;
    if (next - offset > MAX_LINE_LENGTH) {
      throw new CsvProblem(`The line has more than ${MAX_LINE_LENGTH} characters. Export fewer series.`, { offset });
    }
    offset = next;
  }
}
