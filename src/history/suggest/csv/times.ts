// Turns a column of times into instants. The order of day and month, and a clock change, need the whole column.

import type { Day } from '../../../scaling/time/civil.js';
import { DAY, type Instant, type Zone } from '../../../scaling/time/index.js';
import { type FileDate, settleDays } from './dates.js';
import { CsvProblem, quoted } from './problem.js';
import { type DateOrder, readTimeCell } from './time-cell.js';
import { unclearZone, zoneNamed } from './zones.js';

interface TimeOptions {
  /** For times without an offset. */
  readonly zone: Zone;
  /** Whether `zone` was asked for, and so stands in for a name that is unclear. */
  readonly isZoneGiven: boolean;
  /** Each row's zone, if a column has them. */
  readonly zoneCells?: readonly string[] | undefined;
  readonly dateOrder?: DateOrder | undefined;
}

interface Times {
  readonly instants: Instant[];
  /** Whether any of them was read in `zone`. */
  readonly usedZone: boolean;
}

export function readTimes(cells: readonly string[], options: TimeOptions): Times {
  const { zone, isZoneGiven, zoneCells, dateOrder } = options;
  const times: number[] = [];
  const localRows: number[] = [];
  const stated = new Map<string, { zone: Zone; rows: number[] }>();
  const addLocal = (row: number, name = zoneCells?.[row]): void => {
    if (name && !stated.has(name)) {
      const named = zoneNamed(name);
      if (!named && !isZoneGiven) throw unclearZone(name, row);
      stated.set(name, named ? { zone: named, rows: [] } : { zone, rows: localRows });
    }
    ((name && stated.get(name)?.rows) || localRows).push(row);
  };
  const dates = new Map<string, FileDate>();
  const serialDays = new Map<Day, number>();
  /** Where each run of rows with one date begins. Their times lack the day until all dates are known. */
  const runs: { row: number; date: FileDate | undefined }[] = [];
  cells.forEach((text, row) => {
    const cell = readTimeCell(text);
    if (!cell) throw notATime(text, row);
    const date = cell.type === 'text' ? cell.date : undefined;
    if (date?.text !== runs.at(-1)?.date?.date.text) {
      if (date && !dates.has(date.text)) dates.set(date.text, { date, row, day: 0 });
      runs.push({ row, date: date && dates.get(date.text) });
    }
    if (cell.type === 'epoch') {
      times.push(cell.instant);
    } else if (cell.type === 'serial') {
      times.push(cell.wall);
      const day = Math.floor(cell.wall / DAY);
      if (!serialDays.has(day)) serialDays.set(day, row);
      addLocal(row);
    } else {
      times.push((cell.clock ?? 0) - (cell.offset ?? 0));
      if (cell.offset === undefined) addLocal(row, cell.zoneName);
    }
  });
  settleDays([...dates.values()], serialDays, dateOrder, cells);
  runs.forEach(({ row: first, date }, index) => {
    const end = runs[index + 1]?.row ?? times.length;
    if (date) for (let row = first; row < end; row++) times[row] = (times[row] ?? 0) + date.day * DAY;
  });
  placeInZone(times, localRows, zone, cells);
  for (const each of stated.values()) if (each.rows !== localRows) placeInZone(times, each.rows, each.zone, cells);
  return { instants: times, usedZone: localRows.length > 0 };
}

function notATime(text: string, row: number): CsvProblem {
  const fix = 'Write it as 2027-01-04 09:00, 2027-01-04T09:00:00+01:00, or seconds since 1970.';
  return new CsvProblem(`${quoted(text)} is not a time. ${fix}`, row);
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
