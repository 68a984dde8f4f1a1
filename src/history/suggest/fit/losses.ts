import { type Day, SLOTS } from './days.js';

/**
 * The quantile loss: a replica too few weighs `quantile`, and a spare one the rest. It is least at that quantile of the
 * need. Unlike a count of the time that is short, it does not give up on a brief, high peak.
 */
export function lossOf(need: number, size: number, quantile: number): number {
  return need > size ? quantile * (need - size) : (1 - quantile) * (size - need);
}

/** With fewer days than this, a peak that came once cannot be told from one that is usual. */
const MIN_DAYS_TO_CAP = 3;

/**
 * For one group of days, the loss of keeping each size through each run of slots. A size is named by its `level`, which
 * is its index in `sizes`. A run may go on past midnight, to the slots from `SLOTS` up.
 */
export class Losses {
  readonly #levels: number;
  /** At `slot * #levels + level`: the loss from midnight until that slot. */
  readonly #sums: Float64Array;

  /** `sizes` is ascending, and has every need of `days`. */
  constructor(days: readonly Day[], sizes: readonly number[], quantile: number) {
    this.#levels = sizes.length;
    this.#sums = new Float64Array((2 * SLOTS + 1) * sizes.length);
    const levels = new Map(sizes.map((size, level) => [size, level]));
    const caps = capsOf(days);
    for (let slot = 0; slot < SLOTS; slot++) {
      const hoursAt = new Float64Array(sizes.length);
      let [hoursAbove, loss] = [0, 0];
      for (const { slots } of days) {
        for (const [seen, hours] of slots[slot] ?? []) {
          const need = Math.min(seen, caps[slot] ?? seen);
          const level = levels.get(need) ?? 0;
          hoursAt[level] = (hoursAt[level] ?? 0) + hours;
          hoursAbove += hours;
          loss += hours * lossOf(need, sizes[0] ?? 0, quantile);
        }
      }
      // Between two neighbouring sizes the loss is a straight line.
      let hoursBelow = 0;
      sizes.forEach((size, level) => {
        this.#sums[(slot + 1) * sizes.length + level] = this.of(0, slot, level) + loss;
        hoursBelow += hoursAt[level] ?? 0;
        hoursAbove -= hoursAt[level] ?? 0;
        loss += ((sizes[level + 1] ?? size) - size) * ((1 - quantile) * hoursBelow - quantile * hoursAbove);
      });
    }
    for (let index = (SLOTS + 1) * sizes.length; index < this.#sums.length; index++) {
      this.#sums[index] = (this.#sums[index - SLOTS * sizes.length] ?? 0) + this.of(0, SLOTS, index % sizes.length);
    }
  }

  of(start: number, end: number, level: number): number {
    return (this.#sums[end * this.#levels + level] ?? 0) - (this.#sums[start * this.#levels + level] ?? 0);
  }
}

/** The level at which a loss is least. The loss must be convex, as every sum of quantile losses is. */
export function bestLevel(levels: number, lossAt: (level: number) => number): number {
  let [low, high] = [0, levels - 1];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (lossAt(middle + 1) < lossAt(middle)) low = middle + 1;
    else high = middle;
  }
  return low;
}

/**
 * For each slot, the highest need that two days have reached in it or beside it. Needs are cut down to that, so that an
 * incident gets no window of its own.
 */
function capsOf(days: readonly Day[]): number[] {
  const peaksByDay = days.map(({ slots }) => slots.map((slot) => Math.max(-1, ...slot.keys())));
  return Array.from({ length: SLOTS }, (_, slot) => {
    const peaks = peaksByDay
      .filter((day) => day[slot] !== -1)
      .map((day) => Math.max(day[slot - 1] ?? 0, day[slot] ?? 0, day[slot + 1] ?? 0))
      .sort((a, b) => b - a);
    return peaks.length < MIN_DAYS_TO_CAP ? Infinity : (peaks[1] ?? Infinity);
  });
}
