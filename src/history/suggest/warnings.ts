import { DAY, HOUR, type Instant, WEEK } from '../../scaling/time/index.js';
import { lengthOf, type Need } from './load.js';
import type { Autoscaler } from './target.js';
import { weeklyTrend } from './trend.js';

/** What the reader of a suggestion should know. Lengths are in milliseconds. */
export type Warning =
  | { readonly type: 'ShortHistory'; readonly length: number; readonly asked: number }
  | { readonly type: 'Gaps'; readonly count: number; readonly length: number; readonly longest: Gap }
  | { readonly type: 'Stale'; readonly since: Instant }
  | { readonly type: 'Trend'; readonly weeklyFactor: number }
  | { readonly type: 'AboveMax'; readonly max: number; readonly peak: number; readonly length: number }
  | { readonly type: 'AtMax'; readonly max: number; readonly length: number }
  | { readonly type: 'RaisesMax'; readonly max: number; readonly size: number }
  | { readonly type: 'FewWeeks'; readonly fitted: number }
  | { readonly type: 'CoverageMissed'; readonly coverage: number; readonly asked: number };

interface Gap {
  readonly from: Instant;
  readonly to: Instant;
}

/** The time that the user asked for, where they did. */
export interface Asked {
  readonly length?: number | undefined;
  readonly until?: Instant | undefined;
}

/** Smaller changes in a week are within the margin of most schedules. */
const MIN_TREND = 0.02;
/** Any two weeks differ, so with only two the change must be larger. */
const MIN_TREND_OF_TWO_WEEKS = 0.1;
/** A trend is looked for in this much of the latest history. */
const TREND_LENGTH = 5 * WEEK;

export function* historyWarnings(needs: readonly Need[], whole: number, asked: Asked): Iterable<Warning> {
  const end = needs.at(-1)?.to ?? 0;
  if (asked.length !== undefined && whole < asked.length - DAY / 2) {
    yield { type: 'ShortHistory', length: whole, asked: asked.length };
  }
  if (asked.until !== undefined && asked.until - end > HOUR) yield { type: 'Stale', since: end };

  const gaps = needs.flatMap(({ to }, index): Gap[] => {
    const next = needs[index + 1]?.from ?? to;
    return next > to ? [{ from: to, to: next }] : [];
  });
  if (gaps.length > 0) {
    const longest = gaps.reduce((a, b) => (b.to - b.from > a.to - a.from ? b : a));
    yield { type: 'Gaps', count: gaps.length, length: lengthOf(gaps), longest };
  }

  const recent = needs.filter(({ from }) => from >= end - TREND_LENGTH);
  const [minWeeks, least] = lengthOf(recent) < 3 * WEEK ? [2, MIN_TREND_OF_TWO_WEEKS] : [3, MIN_TREND];
  const weeklyFactor = weeklyTrend(recent, minWeeks);
  if (Math.abs(weeklyFactor - 1) >= least) yield { type: 'Trend', weeklyFactor };
}

/** `isOwnCount`: the need is what the autoscaler asked for, which cannot show how far above its max the load went. */
export function* maxWarnings(needs: readonly Need[], { max }: Autoscaler, isOwnCount: boolean): Iterable<Warning> {
  const above = needs.filter(({ replicas }) => replicas > max);
  const atMax = needs.filter(({ replicas }) => replicas === max);
  const peak = above.reduce((most, { replicas }) => Math.max(most, replicas), max);
  if (above.length > 0) yield { type: 'AboveMax', max, peak, length: lengthOf(above) };
  else if (isOwnCount && atMax.length > 0) yield { type: 'AtMax', max, length: lengthOf(atMax) };
}
