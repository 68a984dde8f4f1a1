// Every choice here is made on days that the pattern in question has not seen.

import { MAX_REPLICAS } from '../../../scaling/engine/index.js';
import { type Comparison, TOLERANCE } from '../score.js';
import { CALENDAR_GROUPINGS, type Grouping, weekdayGroupings } from './day-groups.js';
import type { Day } from './days.js';
import { type Fold, foldsOf } from './levels.js';
import { type Pattern, resized } from './pattern.js';
import { lossIn, type Trial, tallyOf, trialsOf } from './trials.js';
import { fitWindows, type Shape } from './windows.js';

export interface FitOptions {
  readonly coverage: number;
  readonly maxWindows: number;
  readonly minReplicas: number;
}

interface Fit {
  readonly pattern: Pattern;
  /** The factor by which every size was raised. */
  readonly margin: number;
  /** Over every day of the history, each under a pattern that had not seen it. */
  readonly unseen: Comparison;
}

/** A grouping replaces a simpler one only if it gains this share of the loss that all days in one group have. */
const MIN_GROUPING_GAIN = 0.03;
const MARGIN_PRECISION = 1.002;
/** Above this, a window would serve the odd spike and no longer the usual load. The margin supplies the rest. */
const MAX_QUANTILE = 0.99;

/** `heldOut` has no part in the pattern. It only adds to `unseen`. */
export function fitPattern(
  history: readonly Day[],
  heldOut: readonly Day[],
  hasCalendar: boolean,
  { coverage, maxWindows, minReplicas }: FitOptions,
): Fit {
  const quantile = Math.min(coverage, MAX_QUANTILE);
  const folds = foldsOf(history);
  const days = folds.flatMap(({ levelled }) => levelled);
  const groupings = hasCalendar ? CALENDAR_GROUPINGS : weekdayGroupings(days);
  const { grouping, trials } = bestGrouping(groupings, folds, { quantile, maxWindows });

  // The half leaves every size as it is under a margin of 1, and lets a larger margin lift a size of zero too.
  const raisedBy = (margin: number) => (size: number) =>
    Math.min(Math.max(Math.floor((size + 0.5) * margin), minReplicas), MAX_REPLICAS);
  const margin = smallestMargin((each) => tallyOf(trials, raisedBy(each)).score.coverage >= coverage - TOLERANCE);
  const pattern = fitWindows(days, grouping, { quantile, maxWindows });
  return {
    pattern: resized(pattern, raisedBy(margin)),
    margin,
    unseen: tallyOf([...trials, { pattern, unseen: heldOut }], raisedBy(margin)).compare(minReplicas),
  };
}

/** `groupings` has the simplest first. */
function bestGrouping(
  groupings: readonly Grouping[],
  folds: readonly Fold[],
  shape: Shape,
): { grouping: Grouping; trials: Trial[] } {
  const tried = groupings.map((grouping) => ({
    grouping,
    trials: trialsOf(folds, (seen) => fitWindows(seen, grouping, shape)),
  }));
  // Need above every size adds the same loss to all. Left in, one incident would make any gain look small.
  const patterns = tried.flatMap(({ trials }) => trials.map(({ pattern }) => pattern));
  const ceiling = Math.max(...patterns.flatMap(({ base, windows }) => [base, ...windows.map(({ size }) => size)]));
  const scored = tried.map((each) => ({ ...each, loss: lossIn(each.trials, shape.quantile, ceiling) }));
  const minGain = MIN_GROUPING_GAIN * (scored[0]?.loss ?? 0);
  return scored.reduce((best, next) => (next.loss < best.loss - minGain ? next : best));
}

/** It is never below 1, which would give up a whole brief peak to spend the time that may be short. */
function smallestMargin(isEnough: (margin: number) => boolean): number {
  if (isEnough(1)) return 1;
  let [low, high] = [1, 2];
  while (!isEnough(high) && high < MAX_REPLICAS) [low, high] = [high, high * high];
  while (high / low > MARGIN_PRECISION) {
    const middle = Math.sqrt(low * high);
    if (isEnough(middle)) high = middle;
    else low = middle;
  }
  return high;
}
