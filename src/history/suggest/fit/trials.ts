import { Tally } from '../score.js';
import type { Day } from './days.js';
import { lossOf } from './losses.js';
import { type Pattern, sizesOn } from './pattern.js';

/** A pattern, and days that it was not fitted on. */
export interface Trial {
  readonly pattern: Pattern;
  readonly unseen: readonly Day[];
}

/** Leaves out each week in turn. With under two weeks, it leaves out each day. */
export function trialsOf(days: readonly Day[], patternOf: (days: readonly Day[]) => Pattern): Trial[] {
  const count = days.length < 14 ? days.length : Math.floor(days.length / 7);
  return Array.from({ length: count }, (_, index) => {
    const [start, end] = [index, index + 1].map((edge) => Math.round((edge * days.length) / count));
    const unseen = days.slice(start, end);
    return { pattern: patternOf(days.filter((day) => !unseen.includes(day))), unseen };
  });
}

function forEachNeed(pattern: Pattern, day: Day, visit: (need: number, size: number, hours: number) => void): void {
  sizesOn(pattern, day.kind).forEach((size, slot) => {
    for (const [need, hours] of day.slots[slot] ?? []) visit(need, size, hours);
  });
}

export function tallyOf(trials: readonly Trial[], resize: (size: number) => number): Tally {
  const tally = new Tally();
  for (const { pattern, unseen } of trials) {
    for (const day of unseen) forEachNeed(pattern, day, (need, size, hours) => tally.add(need, resize(size), hours));
  }
  return tally;
}

/** The loss on each unseen day, in order. */
export function dailyLosses(trials: readonly Trial[], quantile: number): number[] {
  return trials.flatMap(({ pattern, unseen }) =>
    unseen.map((day) => {
      let loss = 0;
      forEachNeed(pattern, day, (need, size, hours) => {
        loss += hours * lossOf(need, size, quantile);
      });
      return loss;
    }),
  );
}
