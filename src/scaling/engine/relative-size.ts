// Sizes that depend on the target: `original`, a percentage, and `atLeast`.

import { MAX_REPLICAS, type Originals } from './size.js';
import type { WindowSize } from './window-size.js';

/** A window's size as its schedule gives it. At most one of the two fields here is set, and then no other. */
export interface SpecifiedSize extends WindowSize {
  /** Of the original, or under an HPA of its original min. 100 is `original`. */
  readonly percent?: number | undefined;
  readonly atLeast?: number | undefined;
}

/** The target's own size. It is recognised by its identity, and a target that gets it is not held. */
export const OWN_SIZE: WindowSize = Object.freeze({});

/** What `size` comes to for a target with these originals. */
export function resolveSize(size: SpecifiedSize, originals: Originals): WindowSize {
  const { percent, atLeast } = size;
  if (atLeast !== undefined)
    return { minReplicas: Math.max(atLeast, originals.activeMin ?? originals.bounds?.min ?? 0) };
  if (percent === undefined) return size;
  if (percent === 0) return { replicas: 0 };
  // Nobody knows what an unset size stands for. A stopped workload stays stopped, and an idle one is not put to sleep.
  const replicas = originals.unset || originals.replicas === 0 ? 0 : percentOf(percent, originals);
  return percent === 100 || replicas === 0 || replicas > MAX_REPLICAS ? OWN_SIZE : { replicas };
}

/** Whether `size` is a percentage that gives more replicas than Kubernetes can store. */
export function overflows({ percent }: SpecifiedSize, originals: Originals): boolean {
  return percent !== undefined && percentOf(percent, originals) > MAX_REPLICAS;
}

function percentOf(percent: number, { replicas, bounds, activeMin }: Originals): number {
  return Math.ceil(((activeMin ?? bounds?.min ?? replicas) * percent) / 100);
}
