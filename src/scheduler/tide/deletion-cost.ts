import { DELETION_COST } from '../../common/scale-down.js';
import type { PodInfo } from '../cluster/pod-info.js';

/** A copy of the deletion cost that we wrote. If the pod's cost differs from this copy, the user has set it. */
const OUR_COST = 'tidewheel.dev/deletion-cost';

export const COST_ANNOTATIONS = [DELETION_COST, OUR_COST];

export function ourCost({ object }: PodInfo): number | undefined {
  const { [DELETION_COST]: cost, [OUR_COST]: ours } = object.metadata.annotations ?? {};
  return cost !== undefined && cost === ours ? Number(cost) : undefined;
}

export function hasUsersCost({ object }: PodInfo): boolean {
  const { [DELETION_COST]: cost, [OUR_COST]: ours } = object.metadata.annotations ?? {};
  return cost !== undefined && cost !== ours;
}

export function costAnnotations<T extends string | null>(cost: T): Record<string, T> {
  return { [DELETION_COST]: cost, [OUR_COST]: cost };
}
