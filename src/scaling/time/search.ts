import { bitsFrom, has, highest, lowest } from './bits.js';
import { type Day, monthOf, weekdayOf } from './civil.js';
import { type Cover, type Covers, matchesTime, NO_COVER, SLOT_SECONDS, SLOTS_AN_HOUR } from './cover.js';
import { type Cron, hasOfSixty } from './cron.js';
import { hiddenDays, unpainted } from './hidden-days.js';

/** A wall time in whole seconds. */
type WallSecond = number;
export type Direction = 1 | -1;

const DAY_SECONDS = 86_400;
const LAST_SECOND = DAY_SECONDS - 1;

function matchesDay(cron: Cron, month: number, date: number, day: Day): boolean {
  return has(cron.months, month) && (has(cron.dates, date) || has(cron.weekdays, weekdayOf(day)));
}

export function matchesAny(crons: readonly Cron[], second: WallSecond): boolean {
  if (crons.length === 0) return false;
  const day = Math.floor(second / DAY_SECONDS);
  const { number, firstDay } = monthOf(day);
  const time = second - day * DAY_SECONDS;
  return crons.some((cron) => matchesDay(cron, number - 1, day - firstDay, day) && matchesTime(cron, time));
}

/** The earliest (direction 1) or latest second from `low` to `high` that the cron matches and no cover hides. */
export function search(
  cron: Cron,
  covers: Covers | undefined,
  low: WallSecond,
  high: WallSecond,
  direction: Direction,
): WallSecond | undefined {
  const firstDay = Math.floor(low / DAY_SECONDS);
  const lastDay = Math.floor(high / DAY_SECONDS);
  const isHidden = covers && hiddenDays(cron);
  let day = direction === 1 ? firstDay : lastDay;
  let month = monthOf(day);
  // Months with the same number, length and first weekday have the same runs. There are 91 such shapes, and each is
  // searched once.
  const searchedShapes = covers && new Set<number>();
  for (; day >= firstDay && day <= lastDay; day += direction) {
    if (day < month.firstDay || day >= month.firstDay + month.length) {
      month = monthOf(day);
      const shape = (month.number * 32 + month.length) * 7 + weekdayOf(month.firstDay);
      if (searchedShapes?.has(shape)) {
        day += direction * (month.length - 1);
        continue;
      }
      searchedShapes?.add(shape);
    }
    const date = day - month.firstDay;
    if (!matchesDay(cron, month.number - 1, date, day)) continue;
    const byDate = covers?.onDate(month.number - 1, date) ?? NO_COVER;
    const byWeekday = covers?.onWeekday(month.number - 1, weekdayOf(day)) ?? NO_COVER;
    if (isHidden?.(byDate, byWeekday)) continue;
    const midnight = day * DAY_SECONDS;
    const from = Math.max(low - midnight, 0);
    const time = searchDay(cron, byDate, byWeekday, from, Math.min(high - midnight, LAST_SECOND), direction);
    if (time !== undefined) return midnight + time;
  }
  return undefined;
}

function searchDay(
  cron: Cron,
  one: Cover,
  other: Cover,
  low: number,
  high: number,
  direction: Direction,
): number | undefined {
  const firstSlot = Math.floor(low / SLOT_SECONDS);
  const lastSlot = Math.floor(high / SLOT_SECONDS);
  let hours = cron.hours & bitsFrom(Math.floor(low / 3600), Math.floor(high / 3600));
  const pick = direction === 1 ? lowest : highest;
  while (hours !== 0) {
    const hour = pick(hours);
    hours ^= 1 << hour;
    const hourStart = hour * SLOTS_AN_HOUR;
    const from = Math.max(firstSlot, hourStart);
    const to = Math.min(lastSlot, hourStart + SLOTS_AN_HOUR - 1);
    for (let slot = direction === 1 ? from : to; slot >= from && slot <= to; slot += direction) {
      if (!hasOfSixty(cron.minutes, (slot - hourStart) >> 1)) continue;
      let seconds = slot & 1 ? cron.seconds[1] : cron.seconds[0];
      if (slot === firstSlot) seconds &= bitsFrom(low % SLOT_SECONDS, SLOT_SECONDS - 1);
      if (slot === lastSlot) seconds &= bitsFrom(0, high % SLOT_SECONDS);
      for (;;) {
        seconds = unpainted(seconds, one, other, slot);
        if (seconds === 0) break;
        const time = slot * SLOT_SECONDS + pick(seconds);
        if (!one.paintOver(time) && !other.paintOver(time)) return time;
      }
    }
  }
  return undefined;
}
