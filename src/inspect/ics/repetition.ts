import ICAL from 'ical.js';
import { DAY } from '../../scaling/time/index.js';
import type { CalendarEvent, Written } from './events.js';

const MAX_REPETITIONS = 2000;

/** The parts that each frequency may have. With others, the library can search for ever for a day that never comes. */
const FOLLOWED_PARTS: Readonly<Record<string, readonly string[]>> = {
  YEARLY: ['BYMONTH', 'BYMONTHDAY', 'BYDAY', 'BYSETPOS', 'BYYEARDAY'],
  MONTHLY: ['BYMONTHDAY', 'BYDAY', 'BYSETPOS'],
  WEEKLY: ['BYDAY'],
  DAILY: [],
};

export function dateText(time: Written): string {
  return new Date(time).toISOString().slice(0, 10);
}

export function isEndless({ rule }: CalendarEvent): boolean {
  return rule !== undefined && !rule.isFinite();
}

/** Whether the rule says no more than "on this date every year". */
export function isOnSameDateYearly(event: CalendarEvent): boolean {
  const { rule, start, days } = event;
  if (rule?.freq !== 'YEARLY' || rule.interval !== 1 || !isEndless(event) || hasOtherCalendar(rule)) return false;
  const date = new Date(start);
  // A range that passes the end of February ends on another date in a leap year.
  const endOfFebruary = [0, 1].map((years) => Date.UTC(date.getUTCFullYear() + years, 1, 28));
  if (endOfFebruary.some((day) => start <= day + DAY && day < start + (days - 1) * DAY)) return false;
  const { BYMONTH, BYMONTHDAY, ...others } = rule.parts;
  const sameMonth = BYMONTH ? String(BYMONTH) === String(date.getUTCMonth() + 1) : !BYMONTHDAY;
  return sameMonth && String(BYMONTHDAY ?? date.getUTCDate()) === String(date.getUTCDate()) && isEmpty(others);
}

function isEmpty(parts: object): boolean {
  return Object.keys(parts).length === 0;
}

/** RSCALE counts in, say, the Chinese or the Hebrew calendar. */
function hasOtherCalendar(rule: ICAL.Recur): boolean {
  return 'rscale' in rule && rule.rscale !== 'GREGORIAN';
}

/** The starts that the event's rule gives up to `last`; undefined if the rule cannot be followed. */
export function repetitions({ rule, start }: CalendarEvent, last: Written): Written[] | undefined {
  if (!rule) return [start];
  const followed = FOLLOWED_PARTS[rule.freq];
  if (!followed || hasOtherCalendar(rule) || Object.keys(rule.parts).some((part) => !followed.includes(part))) {
    return undefined;
  }
  const until = rule.until ? Math.min(Date.parse(rule.until.toString().slice(0, 10)), last) : last;
  const bounded = rule.clone();
  bounded.count = null;
  bounded.until = ICAL.Time.fromDateString(dateText(until));

  const starts = new Set([start]);
  try {
    const iterator = bounded.iterator(ICAL.Time.fromDateString(dateText(start)));
    for (let next = iterator.next(); next && starts.size < (rule.count ?? Infinity); next = iterator.next()) {
      if (starts.size > MAX_REPETITIONS) return undefined;
      if (fits(rule, new Date(start), next)) starts.add(Date.UTC(next.year, next.month - 1, next.day));
    }
  } catch {
    return undefined;
  }
  return [...starts];
}

/** The library moves a date that a month lacks into another month, where the standard drops it. */
function fits({ freq, interval, parts }: ICAL.Recur, start: Date, { year, month, day }: ICAL.Time): boolean {
  const { BYMONTH, ...dayParts } = parts;
  const takesStartsDate = ['YEARLY', 'MONTHLY'].includes(freq) && isEmpty(dayParts);
  const dates = parts.BYMONTHDAY ?? (takesStartsDate ? [start.getUTCDate()] : undefined);
  const months = (year - start.getUTCFullYear()) * 12 + month - 1 - start.getUTCMonth();
  return (
    (dates?.some((date) => date < 0 || date === day) ?? true) &&
    (BYMONTH?.includes(month) ?? true) &&
    (freq !== 'MONTHLY' || months % interval === 0)
  );
}
