import type { Bounds, Originals } from './size.js';

/** What a window asks for. */
export interface WindowSize {
  readonly replicas?: number | undefined;
  readonly minReplicas?: number | undefined;
  readonly maxReplicas?: number | undefined;
}

function larger(a: number | undefined, b: number | undefined): number | undefined {
  return a === undefined || (b !== undefined && b > a) ? b : a;
}

/** The least that it asks for; 0 if it sets no floor. */
export function floorOf(size: WindowSize): number {
  return Math.max(size.replicas ?? 0, size.minReplicas ?? 0);
}

/** Each field takes its larger value, and a max below the floor rises to it. */
export function largest(a: WindowSize, b: WindowSize): WindowSize {
  const replicas = larger(a.replicas, b.replicas);
  const minReplicas = larger(a.minReplicas, b.minReplicas);
  const max = larger(a.maxReplicas, b.maxReplicas);
  return {
    ...(replicas !== undefined && { replicas }),
    ...(minReplicas !== undefined && { minReplicas }),
    ...(max !== undefined && { maxReplicas: Math.max(max, replicas ?? 0, minReplicas ?? 0) }),
  };
}

export function asksForZero(size: WindowSize): boolean {
  return size.replicas === 0 && floorOf(size) === 0;
}

/** A max alone. */
export function isCap(size: WindowSize): boolean {
  return size.maxReplicas !== undefined && size.replicas === undefined && floorOf(size) === 0;
}

/** The replicas of a workload that has no HPA. */
export function replicasUnder(size: WindowSize, original: number): number {
  return Math.max(floorOf(size), Math.min(size.replicas ?? original, size.maxReplicas ?? Infinity));
}

export function boundsUnder(size: WindowSize, original: Bounds): Bounds {
  const max = Math.max(size.maxReplicas ?? original.max, floorOf(size));
  const setsMin = size.replicas !== undefined || size.minReplicas !== undefined;
  // Only an HPA that already has a min of zero is known to take one.
  const lowest = Math.min(original.min, 1);
  return { min: setsMin ? Math.max(lowest, floorOf(size)) : Math.min(original.min, max), max };
}

/** The fewest replicas that run while `size` is wanted: the size itself, or under an HPA its min. */
export function fewestUnder(size: WindowSize | undefined, originals: Originals): number {
  if (!originals.bounds) return size ? replicasUnder(size, originals.replicas) : originals.replicas;
  const dormant = size && asksForZero(size) ? true : originals.replicas === 0 && floorOf(size ?? {}) === 0;
  return dormant ? 0 : boundsUnder(size ?? {}, originals.bounds).min;
}

/** How much a size lets a target run, for comparing two sizes. */
export interface Capacity {
  readonly least: number;
  /** An HPA's max; 0 without one, and while the workload sleeps. */
  readonly most: number;
}

export function capacityUnder(size: WindowSize | undefined, originals: Originals): Capacity {
  const least = fewestUnder(size, originals);
  const { bounds } = originals;
  return { least, most: !bounds || (size && asksForZero(size)) ? 0 : boundsUnder(size ?? {}, bounds).max };
}

/** Whether `a` gives all the capacity that `b` does. No size stands for the original. */
export function covers(a: WindowSize | undefined, b: WindowSize | undefined, originals: Originals): boolean {
  const [ofA, ofB] = [capacityUnder(a, originals), capacityUnder(b, originals)];
  return ofA.least >= ofB.least && ofA.most >= ofB.most;
}

/** A size that covers both: `a` itself if it does, or else `b` itself if that does. */
export function atLeastBoth(
  a: WindowSize | undefined,
  b: WindowSize | undefined,
  originals: Originals,
): WindowSize | undefined {
  if (covers(a, b, originals)) return a;
  if (covers(b, a, originals)) return b;
  const [ofA, ofB] = [capacityUnder(a, originals), capacityUnder(b, originals)];
  return { minReplicas: Math.max(ofA.least, ofB.least), maxReplicas: Math.max(ofA.most, ofB.most) };
}

export function sameWindowSize(a: WindowSize | undefined, b: WindowSize | undefined): boolean {
  return a?.replicas === b?.replicas && a?.minReplicas === b?.minReplicas && a?.maxReplicas === b?.maxReplicas;
}
