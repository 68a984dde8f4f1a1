// Reads one time, as far as that is possible without the rest of its column.

import { DAY, HOUR, type Instant, MINUTE, SECOND } from '../../../scaling/time/index.js';
import { indexOfName, MONTHS } from '../../../scaling/time/names.js';
import { MAX_CELL_LENGTH } from './problem.js';

export type DateOrder = 'dmy' | 'mdy' | 'ymd';

type TimeCell =
  | { readonly type: 'epoch'; readonly instant: Instant }
  /** A spreadsheet's count of days, by the wall clock. */
  | { readonly type: 'serial'; readonly wall: number }
  | {
      readonly type: 'text';
      readonly date: DateCell;
      /** Milliseconds since midnight. Absent if the cell is only a date. */
      readonly clock: number | undefined;
      /** How far it is ahead of UTC, if it says. */
      readonly offset: number | undefined;
      /** Such as `CET`. */
      readonly zoneName?: string | undefined;
    };

export interface DateCell {
  readonly text: string;
  /** The same for dates that are written alike, and so have one order. */
  readonly form: string;
  /** Whether dates of its form nearly always have the day first. */
  readonly isUsuallyDayFirst: boolean;
  /** In the order in which they are written. */
  readonly parts: readonly [number, number, number];
  /** The orders that its form allows. */
  readonly orders: readonly DateOrder[];
}

const CLOCK = String.raw`(\d\d?):([0-5]\d)(?::([0-5]\d(?:[.,]\d+)?))?\s*(?:([ap])\.?m\.?)?`;
const OFFSET = String.raw`(z|utc|gmt)?\s*(?:([+-])(\d\d?):?(\d\d)?)?(?:\s*(?:utc|([a-z]{2,4}t|mes?z|msk)))?`;
const DATE_AND_CLOCK = new RegExp(String.raw`^(.+?)(?:t|_|,?\s+(?:at\s+)?)${CLOCK}\s*${OFFSET}$`, 'i');
const ONLY_CLOCK = new RegExp(String.raw`^${CLOCK}\s*${OFFSET}$`, 'i');
const COMPACT = /^(\d{4})(\d\d)(\d\d)T?(\d\d)(\d\d)(\d\d)?(Z|[+-]\d{4})?$/;
/** As Finnish and Danish write it: `2.11.2026 0.30`. */
const DOTTED_CLOCK = /^(.*\d\d\.?)\s+(?:klo?\.?\s+)?(\d\d?)\.(\d\d)(?:\.(\d\d))?$/;
const NUMBER = /^\d+(?:[.,]\d+)?(?:e\+?\d+)?$/i;

/** The years 1980 to 2099. Each unit of an epoch then has a range of its own. */
const [FIRST, LAST] = [Date.UTC(1980, 0, 1), Date.UTC(2100, 0, 1)];
const EPOCH_UNITS = [SECOND, 1, 1e-3, 1e-6];
const SERIAL_OF_1970 = 25_569;

export function readTimeCell(cell: string): TimeCell | undefined {
  if (cell.length > MAX_CELL_LENGTH) return undefined;
  const compact = COMPACT.exec(cell);
  if (compact && /^(19|20)/.test(cell)) {
    const [, year, month, date, hours, minutes, seconds = '00', offset = ''] = compact;
    return readText(`${year}-${month}-${date}T${hours}:${minutes}:${seconds}${offset}`);
  }
  if (NUMBER.test(cell)) return readNumber(Number(cell.replace(',', '.')));
  const dotted = cell.includes(':') ? null : DOTTED_CLOCK.exec(cell);
  return readText(dotted ? `${dotted[1]} ${dotted[2]}:${dotted[3]}:${dotted[4] ?? '00'}` : cell);
}

export function isClock(cell: string): boolean {
  return cell.length <= MAX_CELL_LENGTH && ONLY_CLOCK.test(cell);
}

function readNumber(number: number): TimeCell | undefined {
  const isPlausible = (time: number): boolean => time >= FIRST && time < LAST;
  const unit = EPOCH_UNITS.find((each) => isPlausible(number * each));
  if (unit !== undefined) return { type: 'epoch', instant: Math.round(number * unit) };
  const wall = Math.round(((number - SERIAL_OF_1970) * DAY) / SECOND) * SECOND;
  return isPlausible(wall) ? { type: 'serial', wall } : undefined;
}

function readText(cell: string): TimeCell | undefined {
  const [, dateText = cell, hours, minutes, seconds = '0', half, utc, sign, offsetHours, offsetMinutes = 0, zoneName] =
    DATE_AND_CLOCK.exec(cell) ?? [];
  const date = readDateOnce(dateText);
  if (!date) return undefined;
  if (hours === undefined) return { type: 'text', date, clock: undefined, offset: undefined };
  const hour = half ? (Number(hours) % 12) + (half.toLowerCase() === 'p' ? 12 : 0) : Number(hours);
  const clock = hour * HOUR + Number(minutes) * MINUTE + Math.round(Number(seconds.replace(',', '.')) * SECOND);
  if (clock > DAY || (half && Number(hours) > 12)) return undefined;
  const ahead = Number(offsetHours ?? 0) * HOUR + Number(offsetMinutes) * MINUTE;
  return { type: 'text', date, clock, zoneName, offset: sign === '-' ? -ahead : sign || utc ? ahead : undefined };
}

let lastDate: { text: string; date: DateCell | undefined } | undefined;

/** Neighbouring rows nearly always have the same date. */
function readDateOnce(text: string): DateCell | undefined {
  if (lastDate?.text !== text) lastDate = { text, date: readDate(text) };
  return lastDate.date;
}

/** Those that do not begin as the English names do. */
const GERMAN_MONTHS: Readonly<Record<string, number>> = { jän: 1, mär: 3, mrz: 3, mai: 5, okt: 10, dez: 12 };
const WEEKDAY = /^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,?\s+/i;
const DATE = /^(\d{1,4}|[a-zä]{3,9})([-/.,\s]+)(\d\d?|[a-zä]{3,9})[-/.,\s]+(\d{1,4})\.?$/i;

function readDate(text: string): DateCell | undefined {
  const match = DATE.exec(text.replace(WEEKDAY, '').replace(/(?<=\d)(?:st|nd|rd|th)\b/, ''));
  if (!match) return undefined;
  const [, first = '', separator = '', second = '', third = ''] = match;
  const parts = [partOf(first), partOf(second), partOf(third)] as const;
  if (parts.some(Number.isNaN)) return undefined;
  const orders = ordersOf(first, second, third);
  if (!orders) return undefined;
  const hasMonthName = !/\d/.test(second);
  const form = `${separator[0]} ${orders.length === 1 ? orders[0] : third.length} ${hasMonthName}`;
  return { text, form, parts, orders, isUsuallyDayFirst: hasMonthName || separator.startsWith('.') };
}

function ordersOf(first: string, second: string, third: string): DateOrder[] | undefined {
  if (/^\d{4}$/.test(first)) return ['ymd'];
  if (third.length !== 2 && third.length !== 4) return undefined;
  if (!/\d/.test(first)) return ['mdy'];
  const orders: DateOrder[] = /\d/.test(second) ? ['dmy', 'mdy'] : ['dmy'];
  return first.length === 2 && third.length === 2 ? [...orders, 'ymd'] : orders;
}

function partOf(text: string): number {
  if (/\d/.test(text)) return Number(text);
  const name = text.slice(0, 3).toLowerCase();
  return GERMAN_MONTHS[name] ?? (indexOfName(MONTHS, name) + 1 || Number.NaN);
}
