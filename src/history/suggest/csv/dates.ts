// Turns a file's dates into days. Which part is the day, the month and the year needs all the dates of one form.

import { type Day, dayOf, monthOf } from '../../../scaling/time/civil.js';
import { CsvProblem, quoted } from './problem.js';
import type { DateCell, DateOrder } from './time-cell.js';

/** One of the different dates in a file. */
export interface FileDate {
  readonly date: DateCell;
  /** The first row that has it. */
  readonly row: number;
  /** Set by `settleDays`. */
  day: Day;
}

const ORDER_NAMES = { dmy: 'the day', mdy: 'the month', ymd: 'the year' } as const;
/** Days that follow each other are at least so far apart if their day is taken for the month, or for the year. */
const [MONTH_APART, YEAR_APART] = [28, 365];

/** `serialDays` are the days of the rows that have a spreadsheet's number in place of a date. */
export function settleDays(
  dates: readonly FileDate[],
  serialDays: ReadonlyMap<Day, number>,
  given: DateOrder | undefined,
  cells: readonly string[],
): void {
  const forms = new Map<string, FileDate[]>();
  for (const each of dates) {
    const alike = forms.get(each.date.form) ?? [];
    forms.set(each.date.form, alike);
    alike.push(each);
  }
  for (const alike of forms.values()) {
    const order = given ?? orderOf(alike, cells);
    for (const each of alike) {
      const [only, other] = each.date.orders;
      const day = dayIn(each.date, other ? order : only);
      if (day === undefined) {
        const fix = given && other ? ` with --date-order ${given}. Correct it, or the flag.` : '. Correct it.';
        throw new CsvProblem(`${quoted(cells[each.row] ?? '')} is not a date that exists${fix}`, each.row);
      }
      each.day = day;
    }
  }
  if (forms.size + Math.min(serialDays.size, 1) > 1)
    checkNoneSwapped(new Map([...serialDays, ...dates.map(({ day, row }) => [day, row] as const)]), cells);
}

function dayIn({ parts: [a, b, c], orders }: DateCell, order: DateOrder | undefined): Day | undefined {
  if (!order || !orders.includes(order)) return undefined;
  const [year, month, date] = order === 'ymd' ? [a, b, c] : order === 'dmy' ? [c, b, a] : [c, a, b];
  return dayOf(year >= 100 ? year : year + (year < 80 ? 2000 : 1900), month, date);
}

/** The one order in which all these dates exist, and are not strewn over the years. */
function orderOf(dates: readonly FileDate[], cells: readonly string[]): DateOrder | undefined {
  const [first] = dates;
  if (!first) return undefined;
  let possible = first.date.orders;
  for (const { date } of dates) {
    const left = possible.filter((order) => dayIn(date, order) !== undefined);
    // The caller reports the date that does not exist.
    if (left.length === 0) return possible[0];
    possible = left;
  }
  const close = possible.filter((order) => usualStep(dates, order) < YEAR_APART);
  if (close.length > 0) possible = close;
  if (possible.length === 1) return possible[0];
  if (first.date.isUsuallyDayFirst && possible.includes('dmy') && usualStep(dates, 'dmy') < MONTH_APART) return 'dmy';
  const choices = possible.map((order) => `--date-order ${order} if ${ORDER_NAMES[order]} comes first`);
  const what = `${quoted(cells[first.row] ?? '')} is ambiguous: no date of its form tells which part is the day.`;
  throw new CsvProblem(`${what} Add ${choices.join(', or ')}.`, first.row);
}

/** The median number of days from one date to the next. */
function usualStep(dates: readonly FileDate[], order: DateOrder): number {
  const days = [...new Set(dates.map(({ date }) => dayIn(date, order) ?? 0))].sort((a, b) => a - b);
  const steps = days.slice(1).map((day, index) => day - (days[index] ?? 0));
  return steps.sort((a, b) => a - b)[Math.floor((steps.length - 1) / 2)] ?? 0;
}

/** A spreadsheet of another locale swaps day and month where it can, and leaves the other dates in their old form. */
function checkNoneSwapped(rowsByDay: ReadonlyMap<Day, number>, cells: readonly string[]): void {
  const hasNeighbour = (day: Day): boolean => rowsByDay.has(day - 1) || rowsByDay.has(day + 1);
  for (const [day, row] of rowsByDay) {
    const { index, number, firstDay } = monthOf(day);
    const swapped = dayOf(Math.floor(index / 12), day - firstDay + 1, number);
    if (swapped === undefined || hasNeighbour(day) || rowsByDay.has(swapped) || !hasNeighbour(swapped)) continue;
    const what = `The dates have several forms, and ${quoted(cells[row] ?? '')} seems to have its day and month swapped.`;
    throw new CsvProblem(`${what} Write every date in one form.`, row);
  }
}
