import { Tally } from '../score.js';
import type { Day } from './days.js';
import type { Fold } from './levels.js';
import { lossOf } from './losses.js';
import { type Pattern, sizesOn } from './pattern.js';

/** A pattern, and days that it was not fitted on. */
export interface Trial {
  readonly pattern: Pattern;
  readonly unseen: readonly Day[];
}

/** Leaves out each fold in turn. */
export function trialsOf(folds: readonly Fold[], patternOf: (days: readonly Day[]) => Pattern): Trial[] {
  return folds.map((fold) => ({
    pattern: patternOf(folds.flatMap((other) => (other === fold ? [] : other.levelled))),
    unseen: fold.surprising,
  }));
}

function forEachNeed(trials: readonly Trial[], visit: (need: number, size: number, hours: number) => void): void {
  for (const { pattern, unseen } of trials) {
    for (const { kind, slots } of unseen) {
      sizesOn(pattern, kind).forEach((size, slot) => {
        for (const [need, hours] of slots[slot] ?? []) visit(need, size, hours);
      });
    }
  }
}

export function tallyOf(trials: readonly Trial[], resize: (size: number) => number): Tally {
  const tally = new Tally();
  forEachNeed(trials, (need, size, hours) => tally.add(need, resize(size), hours));
  return tally;
}

/** A need above `ceiling` counts as that. */
export function lossIn(trials: readonly Trial[], quantile: number, ceiling: number): number {
  let loss = 0;
  forEachNeed(trials, (need, size, hours) => {
    loss += hours * lossOf(Math.min(need, ceiling), size, quantile);
  });
  return loss;
}
