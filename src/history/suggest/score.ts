/** How well some sizes served a need. */
export interface Score {
  /** The share of the time in which the size was at least the need. */
  readonly coverage: number;
  readonly replicaHours: number;
  /** The replica-hours that were needed and not there. */
  readonly shortHours: number;
}

export interface FixedSize extends Score {
  readonly replicas: number;
}

/** A schedule's score, beside those of the smallest fixed sizes that do as well. */
export interface Comparison {
  readonly schedule: Score;
  readonly sameCoverage: FixedSize;
  /**
   * It has the schedule's coverage, and is short by no more replica-hours either. Coverage alone would let a fixed size
   * ignore a peak of an hour a day, however high.
   */
  readonly sameShortfall: FixedSize;
}

/** Sums of hours are compared, and the order of adding must not decide between them. */
export const TOLERANCE = 1e-9;

/** Adds up stretches of time, each with a need and a size. */
export class Tally {
  readonly #hoursByNeed = new Map<number, number>();
  #hours = 0;
  #coveredHours = 0;
  #replicaHours = 0;
  #shortHours = 0;

  add(need: number, size: number, hours: number): void {
    this.#hoursByNeed.set(need, (this.#hoursByNeed.get(need) ?? 0) + hours);
    this.#hours += hours;
    this.#replicaHours += size * hours;
    if (size >= need) this.#coveredHours += hours;
    else this.#shortHours += (need - size) * hours;
  }

  get score(): Score {
    const coverage = this.#coveredHours / this.#hours;
    return { coverage, replicaHours: this.#replicaHours, shortHours: this.#shortHours };
  }

  /** No fixed size is below `minReplicas`, since no size of the schedule is. */
  compare(minReplicas: number): Comparison {
    const schedule = this.score;
    const sameCoverage = this.fixedSizeCovering(schedule.coverage, minReplicas);
    const sameShortfall = this.#smallest(
      sameCoverage.replicas,
      ({ shortHours }) => shortHours <= schedule.shortHours * (1 + TOLERANCE),
    );
    return { schedule, sameCoverage, sameShortfall };
  }

  fixedSizeCovering(coverage: number, minReplicas: number): FixedSize {
    return this.#smallest(minReplicas, (score) => score.coverage >= coverage - TOLERANCE);
  }

  #smallest(least: number, isEnough: (score: Score) => boolean): FixedSize {
    let [low, high] = [least, [...this.#hoursByNeed.keys()].reduce((a, b) => Math.max(a, b), least)];
    while (low < high) {
      const middle = Math.floor((low + high) / 2);
      if (isEnough(this.#scoreOf(middle))) high = middle;
      else low = middle + 1;
    }
    return { replicas: low, ...this.#scoreOf(low) };
  }

  #scoreOf(size: number): Score {
    const fixed = new Tally();
    for (const [need, hours] of this.#hoursByNeed) fixed.add(need, size, hours);
    return fixed.score;
  }
}

/** The share of replica-hours that the schedule saves, against a fixed size that does as well in every way. */
export function shareSaved({ schedule, sameShortfall }: Comparison): number {
  return sameShortfall.replicaHours > 0 ? 1 - schedule.replicaHours / sameShortfall.replicaHours : 0;
}
