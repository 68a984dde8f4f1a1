/** Milliseconds since 1970-01-01T00:00Z. */
export type Instant = number;
/** What a wall clock reads, as milliseconds since it read 1970-01-01 00:00. Every day has the same length. */
export type WallTime = number;
/** Days since 1970-01-01. */
export type Day = number;

export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;
export const WEEK = 7 * DAY;

/** The rarest day, 29 February on a given weekday, recurs within this time, so no search needs to go further. */
export const SEARCH_YEARS = 41;

export interface Month {
  /** Months since January of the year 0. */
  readonly index: number;
  /** 1 to 12. */
  readonly number: number;
  readonly firstDay: Day;
  readonly length: number;
}

const DAYS_BEFORE_MONTH = [0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334];
const DAYS_BEFORE_1970 = 719_527;

function firstDayOf(monthIndex: number): Day {
  const year = Math.floor(monthIndex / 12);
  const month = monthIndex - year * 12;
  const leapYearsUpTo = month < 2 ? year - 1 : year;
  const leapDays = Math.floor(leapYearsUpTo / 4) - Math.floor(leapYearsUpTo / 100) + Math.floor(leapYearsUpTo / 400);
  return year * 365 + leapDays + (DAYS_BEFORE_MONTH[month] ?? 0) - DAYS_BEFORE_1970;
}

export function monthAt(index: number): Month {
  const firstDay = firstDayOf(index);
  return { index, number: (index % 12) + 1, firstDay, length: firstDayOf(index + 1) - firstDay };
}

export function monthOf(day: Day): Month {
  // The mean length of a month gives a guess that is off by one at most.
  const guess = Math.floor((day + DAYS_BEFORE_1970) / 30.436875);
  if (day < firstDayOf(guess)) return monthAt(guess - 1);
  return monthAt(day < firstDayOf(guess + 1) ? guess : guess + 1);
}

/** Undefined where the calendar has no such date. */
export function dayOf(year: number, monthNumber: number, date: number): Day | undefined {
  if (monthNumber < 1 || monthNumber > 12) return undefined;
  const month = monthAt(year * 12 + monthNumber - 1);
  return date >= 1 && date <= month.length ? month.firstDay + date - 1 : undefined;
}

/** 0 is Sunday. */
export function weekdayOf(day: Day): number {
  return ((day % 7) + 11) % 7;
}
