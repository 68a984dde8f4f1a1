/** Why a CSV file cannot be read. `row` counts the rows of data from 0, and `readCsv` turns it into a line. */
export class CsvProblem extends Error {
  override readonly name = 'CsvProblem';
  readonly row: number | undefined;

  constructor(message: string, row?: number) {
    super(message);
    this.row = row;
  }
}

const MAX_QUOTED = 60;

/** A cell, as a message shows it. */
export function quoted(cell: string): string {
  return `"${cell.length > MAX_QUOTED ? `${cell.slice(0, MAX_QUOTED)}…` : cell}"`;
}

/** No time or number is longer. Longer cells are not matched at all, which bounds the work of every pattern. */
export const MAX_CELL_LENGTH = 80;
