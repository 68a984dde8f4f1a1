import { WEEK } from '../../scaling/time/index.js';
import { lengthOf, type Need, needsBetween } from './load.js';

/** A week with less data may lack its weekend, and its mean would say nothing of a trend. */
const MIN_KNOWN = 0.9 * WEEK;

/**
 * The factor by which the mean need changes in a week. It is 1 unless the need went the same way from each whole week to
 * the next, over at least `minWeeks` of them.
 */
export function weeklyTrend(needs: readonly Need[], minWeeks: number): number {
  const [start, end] = [needs[0]?.from ?? 0, needs.at(-1)?.to ?? 0];
  const weeks: { index: number; mean: number }[] = [];
  for (let index = 0; end - index * WEEK > start; index++) {
    const week = needsBetween(needs, end - (index + 1) * WEEK, end - index * WEEK);
    const total = week.reduce((sum, { from, to, replicas }) => sum + replicas * (to - from), 0);
    if (lengthOf(week) >= MIN_KNOWN && total > 0) weeks.push({ index, mean: total / lengthOf(week) });
  }
  if (weeks.length < minWeeks) return 1;
  const factors = weeks.slice(1).map((earlier, position) => {
    const later = weeks[position] ?? earlier;
    return (later.mean / earlier.mean) ** (1 / (earlier.index - later.index));
  });
  const isSteady = factors.every((factor) => factor > 1) || factors.every((factor) => factor < 1);
  return isSteady ? (factors.sort((a, b) => a - b)[Math.floor((factors.length - 1) / 2)] ?? 1) : 1;
}
