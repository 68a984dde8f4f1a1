// Splits the rows of data into columns of text.

import { CsvError, parse } from 'csv-parse/sync';
import { cleaned, type Layout, optionsFor } from './layout.js';
import { CsvProblem, quoted } from './problem.js';

export interface Column {
  /** From 1, as a person counts them. */
  readonly number: number;
  readonly name: string | undefined;
  readonly cells: string[];
}

export interface Table {
  readonly times: string[];
  readonly columns: readonly Column[];
  /** The line of each row. */
  readonly lines: number[];
  /** The lines below the last row, such as a total. */
  readonly footer: readonly number[];
}

/** Memory follows the number of cells, which a file of short rows has far more of than its size suggests. */
export const MAX_CELLS = 16_000_000;
export const MAX_COLUMNS = 1000;

/** Throws a CsvProblem whose `row` is the index of its line in `lines`. */
export function readTable(text: string, layout: Layout, lines: number[]): Table {
  const { delimiter, header, timeColumn, clockColumn } = layout;
  const times: string[] = [];
  const footer: number[] = [];
  let columns: Column[] | undefined;
  let width = 0;
  let stray = '';
  const problemAt = (line: number, message: string): CsvProblem => new CsvProblem(message, lines.push(line) - 1);

  const add = (record: string[], line: number): void => {
    const date = cleaned(record[timeColumn]);
    if (!/^\d|\d:\d\d|\d{4}/.test(date) || date.startsWith('#')) {
      const isNothing = record.every((cell) => !cleaned(cell)) || cleaned(record[0]).startsWith('#');
      if (isNothing || (date && date === header[timeColumn])) return;
      if (footer.push(line) === 1) stray = date;
      return;
    }
    const [strayLine] = footer;
    if (strayLine) throw problemAt(strayLine, `${quoted(stray)} is not a time. Correct the row, or remove it.`);
    if (!columns) {
      width = header.length > Math.max(timeColumn, 1) ? header.length : record.length;
      if (width > MAX_COLUMNS)
        throw problemAt(line, `There are more than ${MAX_COLUMNS} columns. Export fewer series.`);
      columns = Array.from({ length: width }, (_, index) => ({ number: index + 1, name: header[index], cells: [] }));
      columns = columns.filter(({ number }) => number - 1 !== timeColumn && number - 1 !== clockColumn);
    }
    if (record.length > width && record.slice(width).some((cell) => cleaned(cell))) {
      const fix = `If a value has "${delimiter}" in it, put it in quotes.`;
      throw problemAt(line, `The row has ${record.length} cells, and the table has ${width} columns. ${fix}`);
    }
    if ((times.length + 1) * width > MAX_CELLS) {
      throw new CsvProblem(`The table has more than ${MAX_CELLS} cells. Export less time, or fewer series.`);
    }
    times.push(clockColumn === undefined ? date : `${date} ${cleaned(record[clockColumn])}`);
    lines.push(line);
    for (const { number, cells } of columns) cells.push(cleaned(record[number - 1]));
  };

  try {
    parse(text.slice(layout.start), {
      ...optionsFor(delimiter),
      skip_empty_lines: true,
      on_record: (record, info) => void add(record, layout.line + info.lines - 1),
    });
  } catch (error) {
    if (!(error instanceof CsvError)) throw error;
    throw problemAt(
      (lines.at(-1) ?? layout.line - 1) + 1,
      'A quote that opens here is not closed. Close or remove it.',
    );
  }
  return { times, columns: columns ?? [], lines, footer };
}
