import { type Bits, bitsFrom } from './bits.js';
import { type Month, weekdayOf } from './civil.js';
import { indexOfName, WEEKDAYS } from './names.js';

export const EVERY_WEEKDAY: Bits = bitsFrom(0, 6);

/** `Mon`, `Mon-Fri` or, round the weekend, `Fri-Mon`. Sunday is bit 0. */
export function readWeekdays(text: string): Bits | undefined {
  const ends = text.split(/[-–]/).map((name) => indexOfName(WEEKDAYS, name.trim()));
  const [first = -1, last = first] = ends;
  if (ends.length > 2 || first < 0 || last < 0) return undefined;
  return first <= last ? bitsFrom(first, last) : bitsFrom(first, 6) | bitsFrom(0, last);
}

/** The dates of a month that fall on these weekdays. The 1st is bit 0. */
export function datesOn(weekdays: Bits, month: Month): Bits {
  const shift = weekdayOf(month.firstDay);
  const week = ((weekdays >> shift) | (weekdays << (7 - shift))) & EVERY_WEEKDAY;
  return (week | (week << 7) | (week << 14) | (week << 21) | (week << 28)) & bitsFrom(0, month.length - 1);
}
