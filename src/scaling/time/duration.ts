import { DAY, HOUR, MINUTE, SECOND } from './civil.js';
import { TimeError } from './error.js';

const UNITS: Readonly<Record<string, number>> = { d: DAY, h: HOUR, m: MINUTE, s: SECOND };
const PART = /(\d+(?:\.\d+)?)\s*(d(?:ays?)?|h(?:ours?|rs?)?|m(?:in(?:ute)?s?)?|s(?:ec(?:ond)?s?)?)(?![a-z])\s*/gy;
const LONGEST_DAYS = 3660;

/** In milliseconds. A day is 24 hours, whatever the clocks do. */
export function parseDuration(text: string): number {
  const clean = text.trim().toLowerCase();
  if (clean === '0') return 0;
  let total = 0;
  let read = 0;
  for (const [part, count, unit = ''] of clean.matchAll(PART)) {
    total += Number(count) * (UNITS[unit.charAt(0)] ?? 0);
    read += part.length;
  }
  if (read === 0 || read < clean.length) {
    throw new TimeError(`"${text}" is not a duration. Write a number and a unit, such as 90s, 5m, 1h30m or 2d.`);
  }
  if (total > LONGEST_DAYS * DAY) throw new TimeError(`"${text}" is too long. Write at most ${LONGEST_DAYS}d.`);
  return Math.round(total);
}

/** To the nearest second, as `parseDuration` reads it. */
export function formatDuration(milliseconds: number): string {
  let left = Math.round(milliseconds / SECOND) * SECOND;
  let text = '';
  for (const [unit, size] of Object.entries(UNITS)) {
    if (left >= size) text += `${Math.floor(left / size)}${unit}`;
    left %= size;
  }
  return text || '0s';
}
