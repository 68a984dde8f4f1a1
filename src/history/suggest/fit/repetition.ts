// Tells a pattern from noise, by a permutation test.
//
// It compares the changes from hour to hour, and not the needs. Noise that drifts slowly has long busy stretches, which
// can fall at the same time on several days by chance. Its changes have no such memory.

import { HOUR } from '../../../scaling/time/index.js';
import { type Day, meanOf, SLOTS } from './days.js';

/** Noise passes one of the two tests about once in a thousand times. */
const SHUFFLES = 3999;
const MAX_AS_GOOD = 1;

/** Whether the days, or the weeks, rise and fall together more than they do when each is turned by a random time. */
export function repeats(days: readonly Day[], step: number): boolean {
  // Turning by less than a step would misalign the samples themselves, and any load would then seem to repeat.
  const perDay = Math.floor(24 / Math.max(Math.round(step / HOUR), 1));
  const changes = changesOf(days, perDay);
  return [perDay, 7 * perDay].some((period) => isAligned(periodsOf(changes, period), period));
}

/** The change in the logarithm of the need, from each part of a day to the next. It is 0 beside a gap. */
function changesOf(days: readonly Day[], perDay: number): number[] {
  const first = days[0]?.date ?? 0;
  const length = ((days.at(-1)?.date ?? first) - first + 1) * perDay;
  const logs = new Array<number>(length).fill(Number.NaN);
  const slotsEach = SLOTS / perDay;
  for (const { date, slots } of days) {
    for (let part = 0; part < perDay; part++) {
      const needs = slots.slice(part * slotsEach, (part + 1) * slotsEach).flatMap((slot) => [...slot]);
      logs[(date - first) * perDay + part] = Math.log1p(meanOf(needs));
    }
  }
  return logs.map((log, index) => log - (logs[index - 1] ?? log) || 0);
}

/** Each is scaled to a length of 1, so that a wild day has no more say than a calm one. */
function periodsOf(changes: readonly number[], period: number): Float64Array[] {
  const periods: Float64Array[] = [];
  for (let start = 0; start < changes.length; start += period) {
    const own = Float64Array.from({ length: period }, (_, index) => changes[start + index] ?? 0);
    const length = Math.hypot(...own);
    if (length > 0) periods.push(own.map((change) => change / length));
  }
  return periods;
}

function isAligned(periods: readonly Float64Array[], period: number): boolean {
  const agreement = (turn: () => number): number => {
    const sums = new Float64Array(period);
    for (const changes of periods) {
      const by = turn();
      for (let index = 0; index < period; index++)
        sums[index] = (sums[index] ?? 0) + (changes[(index + by) % period] ?? 0);
    }
    return sums.reduce((total, sum) => total + sum * sum, 0);
  };
  const asItIs = agreement(() => 0) * (1 - 1e-9);
  // A fixed seed gives one history one answer. The generator is Park and Miller's.
  let state = 1;
  const randomTurn = (): number => {
    state = (state * 48_271) % 2_147_483_647;
    return state % period;
  };
  let asGood = 0;
  for (let shuffle = 0; shuffle < SHUFFLES && asGood <= MAX_AS_GOOD; shuffle++) {
    if (agreement(randomTurn) >= asItIs) asGood++;
  }
  return asGood <= MAX_AS_GOOD;
}
