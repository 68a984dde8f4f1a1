// Turns a column of times into instants. The order of day and month, and a clock change, need the whole column.

import { dayOf } from '../../../scaling/time/civil.js';
import { DAY, type Instant, type Zone } from '../../../scaling/time/index.js';
import { CsvProblem, quoted } from './problem.js';
import { type DateCell, type DateOrder, readTimeCell } from './time-cell.js';

interface TimeOptions {
  /** For times without an offset. */
  readonly zone: Zone;
  readonly dateOrder?: DateOrder | undefined;
}

interface Times {
  readonly instants: Instant[];
  /** Whether any of them was read in `zone`. */
  readonly usedZone: boolean;
}

export function readTimes(cells: readonly string[], { zone, dateOrder }: TimeOptions): Times {
  const times: number[] = [];
  const localRows: number[] = [];
  let order = dateOrder;
  cells.forEach((text, row) => {
    const cell = readTimeCell(text);
    if (!cell) throw notATime(text, row);
    if (cell.type === 'epoch') {
      times.push(cell.instant);
    } else if (cell.type === 'serial') {
      times.push(cell.wall);
      localRows.push(row);
    } else {
      const [only, other] = cell.date.orders;
      if (other) order ??= orderOf(cells, row);
      const day = dayIn(cell.date, other ? order : only);
      if (day === undefined) throw new CsvProblem(`${quoted(text)} is not a date that exists. Correct it.`, row);
      times.push(day * DAY + (cell.clock ?? 0) - (cell.offset ?? 0));
      if (cell.offset === undefined) localRows.push(row);
    }
  });
  placeInZone(times, localRows, zone, cells);
  return { instants: times, usedZone: localRows.length > 0 };
}

function notATime(text: string, row: number): CsvProblem {
  const fix = 'Write it as 2027-01-04 09:00, 2027-01-04T09:00:00+01:00, or seconds since 1970.';
  return new CsvProblem(`${quoted(text)} is not a time. ${fix}`, row);
}

function dayIn({ parts: [a, b, c] }: DateCell, order: DateOrder | undefined): number | undefined {
  const [year, month, date] = order === 'ymd' ? [a, b, c] : order === 'dmy' ? [c, b, a] : [c, a, b];
  return dayOf(year >= 100 ? year : year + (year < 80 ? 2000 : 1900), month, date);
}

const ORDER_NAMES = { dmy: 'the day', mdy: 'the month', ymd: 'the year' } as const;

/** The one order in which every date from `firstRow` on exists. */
function orderOf(cells: readonly string[], firstRow: number): DateOrder {
  let possible: readonly DateOrder[] | undefined;
  for (let row = firstRow; row < cells.length; row++) {
    const cell = readTimeCell(cells[row] ?? '');
    if (cell?.type !== 'text' || cell.date.orders.length === 1) continue;
    const left = (possible ?? cell.date.orders).filter((order) => dayIn(cell.date, order) !== undefined);
    // If no order is left, the caller reports this row.
    if (left.length <= 1) return left[0] ?? possible?.[0] ?? 'dmy';
    possible = left;
  }
  const choices = (possible ?? []).map((order) => `--date-order ${order} if ${ORDER_NAMES[order]} comes first`);
  const what = `${quoted(cells[firstRow] ?? '')} is ambiguous: no date in the file tells the day from the month.`;
  throw new CsvProblem(`${what} Add ${choices.join(', or ')}.`, firstRow);
}

/** Replaces the wall times in `rows` by instants. In an hour that comes twice, the order of the rows tells which is which. */
function placeInZone(times: number[], rows: readonly number[], zone: Zone, cells: readonly string[]): void {
  const isNewestFirst = (times[0] ?? 0) > (times.at(-1) ?? 0);
  const taken = new Set<Instant>();
  let latest = -Infinity;
  for (const row of isNewestFirst ? rows.toReversed() : rows) {
    const wall = times[row] ?? 0;
    const first = zone.instantOf(wall);
    if (zone.wallTimeAt(first) !== wall) {
      const fix = 'Name the zone of the file’s times with --file-time-zone, such as UTC.';
      throw new CsvProblem(`The clocks in ${zone.name} skipped ${quoted(cells[row] ?? '')}. ${fix}`, row);
    }
    const repeat = zone.repeatNear(first);
    const second = repeat && first + repeat.end - repeat.start;
    times[row] = first;
    if (second !== undefined && zone.wallTimeAt(second) === wall) {
      const isSecond = taken.has(first) || (wall <= latest && !taken.has(second));
      times[row] = isSecond ? second : first;
      taken.add(isSecond ? second : first);
    }
    latest = Math.max(latest, wall);
  }
}
