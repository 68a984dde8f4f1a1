import { DAY, type Day, dayOf, HOUR, type Instant, MINUTE, SECOND } from './civil.js';
import { TimeError } from './error.js';
import type { Zone } from './zone.js';

/** Only year-first dates are read, since 01/02/2027 is a different day on each side of the Atlantic. */
export function readDate(text: string): Day | undefined {
  const match = /^([1-9]\d{3})[-/.](\d\d?)[-/.](\d\d?)$/.exec(text.trim());
  return match ? dayOf(Number(match[1]), Number(match[2]), Number(match[3])) : undefined;
}

/** Milliseconds since midnight, up to and including 24:00. */
export function readTimeOfDay(text: string): number | undefined {
  const match = /^(\d\d?):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?$/.exec(text.trim());
  if (!match) return undefined;
  const time = Number(match[1]) * HOUR + Number(match[2]) * MINUTE + Math.round(Number(match[3] ?? 0) * SECOND);
  return time <= DAY ? time : undefined;
}

const DATE_TIME = /^([\d\-/.]+)(?:(?:T|\s+)([\d:.]+)\s*(?:(Z)|([+-])([01]\d|2[0-3])(?::?([0-5]\d))?)?)?$/i;

/** A date (its 00:00) or a date and time in `zone`, or an RFC 3339 time, which carries its own offset. */
export function parseInstant(text: string, zone: Zone): Instant {
  const [, date = '', clock = '0:00', utc, sign, hours, minutes = 0] = DATE_TIME.exec(text.trim()) ?? [];
  const day = readDate(date);
  const time = readTimeOfDay(clock);
  if (day === undefined || time === undefined) {
    throw new TimeError(
      `"${text}" is not a date or time that exists. Write 2027-11-10, 2027-11-10T23:00 or 2027-11-10T23:00:00+08:00.`,
    );
  }
  const wall = day * DAY + time;
  if (utc) return wall;
  if (!sign) return zone.instantOf(wall);
  const offset = Number(hours) * HOUR + Number(minutes) * MINUTE;
  return sign === '+' ? wall - offset : wall + offset;
}

/** RFC 3339, with a fraction only if there is one. */
export function formatInstant(instant: Instant): string {
  return new Date(instant).toISOString().replace('.000Z', 'Z');
}
