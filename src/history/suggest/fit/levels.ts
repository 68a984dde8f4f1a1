// Separates the shape of a week from its level, so that a busy week a month ago does not set next week's sizes.

import { type Day, meanOf, roundedUp, SLOTS } from './days.js';

/** Days that are left out of a fit together. */
export interface Fold {
  /** Scaled to the level that is forecast for the time after the fit. Patterns are fitted on these. */
  readonly levelled: readonly Day[];
  /**
   * Scaled to be as far from that level as they were from their own forecast. Patterns are tried on these, so that the
   * margin covers the error of the forecast too.
   */
  readonly surprising: readonly Day[];
}

/** The forecast is an exponential average, in which the latest week has this weight. */
const LATEST_WEIGHT = 0.5;

/** A fold for each week. With under two weeks there is one for each day, and nothing is scaled. */
export function foldsOf(days: readonly Day[]): Fold[] {
  const count = Math.floor(days.length / 7);
  if (count < 2) return days.map((day) => ({ levelled: [day], surprising: [day] }));
  const weeks = Array.from({ length: count }, (_, index) =>
    days.slice(Math.round((index * days.length) / count), Math.round(((index + 1) * days.length) / count)),
  );
  const usual = usualNeeds(days);
  const levels = weeks.map((week) => levelOf(week, usual));
  const next = forecastAfter(levels);
  return weeks.map((week, index) => ({
    levelled: week.map((day) => scaled(day, next / (levels[index] ?? next))),
    surprising: week.map((day) => scaled(day, next / forecastFor(index, levels))),
  }));
}

/** What the weeks before it would have forecast. The first week is forecast backwards. */
function forecastFor(week: number, levels: readonly number[]): number {
  return forecastAfter(week === 0 ? levels.slice(1).reverse() : levels.slice(0, week));
}

function forecastAfter(levels: readonly number[]): number {
  return levels.reduce((forecast, level) => forecast + LATEST_WEIGHT * (level - forecast));
}

/** For each kind of day, the mean need in each slot. */
function usualNeeds(days: readonly Day[]): Map<number, number[]> {
  const profileOf = (own: readonly Day[]): number[] =>
    Array.from({ length: SLOTS }, (_, index) => meanOf(own.flatMap(({ slots }) => [...(slots[index] ?? [])])));
  const kinds = new Set(days.map(({ kind }) => kind));
  return new Map([...kinds].map((kind) => [kind, profileOf(days.filter((day) => day.kind === kind))]));
}

/** How busy the week's median day was, where 1 is usual. A holiday or an incident does not move that. */
function levelOf(week: readonly Day[], usual: ReadonlyMap<number, readonly number[]>): number {
  const ratios = week.flatMap(({ kind, slots }) => {
    let [seen, expected] = [0, 0];
    slots.forEach((slot, index) => {
      if (slot.size === 0) return;
      seen += meanOf(slot);
      expected += usual.get(kind)?.[index] ?? 0;
    });
    return seen > 0 ? seen / expected : [];
  });
  return ratios.sort((a, b) => a - b)[Math.floor(ratios.length / 2)] ?? 1;
}

/** A need of N stands for a load of about N - 0.5, so a small factor leaves small needs as they are. */
function scaled(day: Day, factor: number): Day {
  return {
    ...day,
    slots: day.slots.map((slot) => {
      const hoursByNeed = new Map<number, number>();
      for (const [seen, hours] of slot) {
        const need = seen === 0 ? 0 : roundedUp(Math.ceil((seen - 0.5) * factor));
        hoursByNeed.set(need, (hoursByNeed.get(need) ?? 0) + hours);
      }
      return hoursByNeed;
    }),
  };
}
