/** A workload has at least `size` replicas from `at` until the next step. */
export interface SizeStep {
  at: number;
  size: number;
}

/** The replicas of one workload that leave together. */
export interface Tier {
  /** How many replicas belong to the tier. The tier that leaves first has no limit. */
  capacity: number;
  leavesAt: number;
  /** The replicas' deletion cost. Our costs stay close to zero, so that a user's own, high or low, wins. */
  cost: number;
}

export const HORIZON = 24 * 3_600_000;
export const LASTING_COST = 1;

/**
 * The tiers, from the lasting replicas to the first that leave. `steps` are in order, and the first is the size now.
 */
export function tiersOf(steps: readonly SizeStep[], now: number): Tier[] {
  const ahead = steps.filter(({ at }) => at <= now + HORIZON);
  const lasting = Math.min(...ahead.map(({ size }) => size));
  // Replicas leave only when the size falls to a new low. In 10, 4, 8, 6, 2, the falls that count are to 4 and to 2.
  const falls: SizeStep[] = [];
  for (const [index, step] of ahead.entries()) {
    if (step.size < Math.min(ahead[index - 1]?.size ?? 0, falls[0]?.size ?? Infinity)) falls.unshift(step);
  }
  // Replicas above the forecast, as an HPA adds, go at a time that nobody knows.
  if (falls.length === 0) falls.push({ at: now + HORIZON, size: lasting });
  return [
    { capacity: lasting, leavesAt: Infinity, cost: LASTING_COST },
    ...falls.map(({ at, size }, index) => ({
      capacity: (falls[index + 1]?.size ?? Infinity) - (index === 0 ? lasting : size),
      leavesAt: at,
      cost: -1 - index,
    })),
  ];
}

/**
 * When the tiers may next change, because a step is reached or comes within the horizon. `steps` must cover two
 * horizons.
 */
export function tiersExpireAt(steps: readonly SizeStep[], now: number): number {
  const moments = steps.flatMap(({ at }) => [at, at - HORIZON]).filter((at) => at > now);
  return Math.min(now + HORIZON, ...moments);
}

/** The tier of a replica that `rank` other replicas outlast. */
export function tierAt(tiers: readonly Tier[], rank: number): Tier {
  let above = 0;
  for (const tier of tiers) {
    above += tier.capacity;
    if (rank < above || above === Infinity) return tier;
  }
  throw new Error('The last tier must have room for every replica');
}
