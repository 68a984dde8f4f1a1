import { checkText, type Input, InputError } from '../../../inspect/index.js';
import { DAY, type Instant, type Zone } from '../../../scaling/time/index.js';
import type { Load } from '../load.js';
import { chooseColumns } from './columns.js';
import { type Layout, layoutOf } from './layout.js';
import { type DecimalMark, readNumbers } from './numbers.js';
import { CsvProblem, quoted } from './problem.js';
import { lineAt } from './rows.js';
import { readTable, type Table } from './table.js';
import type { DateOrder } from './time-cell.js';
import { readTimes } from './times.js';
import { checkSeason, isZoneColumn, zoneInHeader } from './zones.js';

export const MAX_CSV_MEBIBYTES = 256;
/** After a longer break, no earlier row could be in the history. */
const MAX_JUMP = 63 * DAY;

interface CsvOptions {
  /** For times without an offset, unless `fileZone` or the header names another. */
  readonly zone: Zone;
  readonly fileZone?: Zone | undefined;
  readonly columns?: readonly string[] | undefined;
  readonly dateOrder?: DateOrder | undefined;
  readonly decimalMark?: DecimalMark | undefined;
}

/** How the file was read, where it could have been read otherwise. */
export type CsvNote =
  | { readonly type: 'LocalTimes'; readonly zone: Zone }
  | { readonly type: 'Unit'; readonly unit: string }
  | { readonly type: 'DecimalAssumed'; readonly cell: string; readonly value: number }
  | { readonly type: 'NoValue'; readonly count: number }
  | { readonly type: 'PartialSum'; readonly line: number; readonly count: number }
  | { readonly type: 'Footer'; readonly line: number; readonly count: number };

interface CsvLoad {
  readonly load: Load;
  readonly notes: readonly CsvNote[];
}

/** Throws an InputError that names the line. */
export function readCsv(input: Input, options: CsvOptions): CsvLoad {
  checkText(input, MAX_CSV_MEBIBYTES);
  const text = input.text.replace(/\r+\n?/g, '\n');
  let table: Table | undefined;
  try {
    const layout = layoutOf(text);
    table = readTable(text, layout);
    return loadIn(text, layout, table, options);
  } catch (error) {
    if (!(error instanceof CsvProblem)) throw error;
    const { place, message } = error;
    const offset = typeof place === 'number' ? table?.offsets[place] : place?.offset;
    throw new InputError([
      { file: input.name, line: offset === undefined ? undefined : lineAt(text, offset), message },
    ]);
  }
}

function loadIn(text: string, layout: Layout, table: Table, options: CsvOptions): CsvLoad {
  const notes: CsvNote[] = [];
  const { footer } = table;
  if (footer) notes.push({ type: 'Footer', line: lineAt(text, footer.offset), count: footer.rows });

  const { header, timeColumn, clockColumn = -1 } = layout;
  const { fileZone, dateOrder } = options;
  const zoneColumn = table.columns.find(isZoneColumn);
  const heading = `${header[timeColumn] ?? ''} ${header[clockColumn] ?? ''}`;
  const headerZone = fileZone ? undefined : zoneInHeader(heading);
  const zone = fileZone ?? headerZone ?? options.zone;
  const { instants, usedZone } = readTimes(table.times, {
    zone,
    isZoneGiven: fileZone !== undefined,
    zoneCells: zoneColumn?.cells,
    dateOrder,
  });
  if (usedZone && headerZone) checkSeason(headerZone, instants);
  if (usedZone && !options.fileZone) notes.push({ type: 'LocalTimes', zone });

  const others = table.columns.filter((column) => column !== zoneColumn);
  const columns = chooseColumns(others, options.columns ?? []).map(({ cells }) =>
    readNumbers(cells, { decimalMark: options.decimalMark, delimiter: layout.delimiter }),
  );
  for (const unit of new Set(columns.map((column) => column.unit))) if (unit) notes.push({ type: 'Unit', unit });
  const assumed = columns.find((column) => column.assumed)?.assumed;
  if (assumed) notes.push({ type: 'DecimalAssumed', ...assumed });

  // Series come and go, as those of pods do, so an empty cell adds nothing unless the whole row is empty.
  const values = columns
    .map((column) => column.values)
    .reduce((sums, more) => sums.map((sum, row) => addKnown(sum, more[row] ?? Number.NaN)));
  const rows = [...values.keys()].filter((row) => Number.isFinite(values[row]));
  if (rows.length === 0) throw new CsvProblem('No row has a value. Export the values too.');
  if (rows.length < values.length) notes.push({ type: 'NoValue', count: values.length - rows.length });
  const partial =
    columns.length > 1 ? rows.filter((row) => columns.some((each) => Number.isNaN(each.values[row]))) : [];
  if (partial[0] !== undefined)
    notes.push({ type: 'PartialSum', line: lineAt(text, table.offsets[partial[0]] ?? 0), count: partial.length });
  const load = inOrder(rows, instants, values, table, text);
  checkEnd(load, instants, table);
  return { load, notes };
}

/** The history is counted back from the latest time, so a mistyped year would leave nothing else in it. */
function checkEnd({ times }: Load, instants: readonly Instant[], table: Table): void {
  const lastWeek = (times.at(-1) ?? 0) - 7 * DAY;
  const index = times.findLastIndex((time) => time < lastWeek) + 1;
  const [before = Infinity, stray = 0] = [times[index - 1], times[index]];
  if (stray - before < MAX_JUMP || index * 2 <= times.length) return;
  const row = instants.indexOf(stray);
  const what = `${quoted(table.times[row] ?? '')} is ${Math.floor((stray - before) / DAY)} days after the rest of the file.`;
  throw new CsvProblem(`${what} Correct its date, or remove the row.`, row);
}

function addKnown(a: number, b: number): number {
  return Number.isNaN(a) ? b : a + (b || 0);
}

/** A row that comes twice counts once, as where two exports overlap. */
function inOrder(
  rows: number[],
  instants: readonly Instant[],
  values: readonly number[],
  table: Table,
  text: string,
): Load {
  const load = { times: [] as Instant[], values: [] as number[] };
  let previous = 0;
  for (const row of rows.sort((a, b) => (instants[a] ?? 0) - (instants[b] ?? 0))) {
    const [time = 0, value = 0] = [instants[row], values[row]];
    if (time !== load.times.at(-1)) {
      load.times.push(time);
      load.values.push(value);
    } else if (value !== load.values.at(-1)) {
      const what = `${quoted(table.times[row] ?? '')} has another value on line ${lineAt(text, table.offsets[previous] ?? 0)}.`;
      throw new CsvProblem(`${what} Export one series, with its times in full and in UTC or with an offset.`, row);
    }
    previous = row;
  }
  return load;
}
