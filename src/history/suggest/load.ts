import { HOUR, type Instant } from '../../scaling/time/index.js';

/** Measured load, oldest first, with one value for each time. A time that is left out is unknown, and not zero. */
export interface Load {
  readonly times: readonly Instant[];
  readonly values: readonly number[];
}

/** The replicas that were needed from `from` until `to`. */
export interface Need {
  readonly from: Instant;
  readonly to: Instant;
  readonly replicas: number;
}

/** The median time between two samples. */
export function stepOf({ times }: Load): number {
  const steps = Float64Array.from(times.slice(1), (time, index) => time - (times[index] ?? time)).sort();
  return steps[Math.floor((steps.length - 1) / 2)] ?? 0;
}

/** The samples from `from`, and before `to`. */
export function loadBetween({ times, values }: Load, from: Instant, to: Instant): Load {
  const start = times.findLastIndex((time) => time < from) + 1;
  const end = times.findLastIndex((time) => time < to) + 1;
  return { times: times.slice(start, end), values: values.slice(start, end) };
}

/** Division leaves 2.1 / 0.7 just above 3, which must not ask for a fourth replica. */
const ROUNDING_ERROR = 1e-12;

/**
 * A sample lasts until the next one, so that coverage is a share of time however uneven the samples are. Before a gap
 * it lasts one step.
 */
export function needsOf({ times, values }: Load, step: number, perReplica: number): Need[] {
  const longest = Math.max(HOUR, 1.5 * step);
  return times.map((from, index) => {
    const next = times[index + 1] ?? Infinity;
    const replicas = Math.ceil(((values[index] ?? 0) / perReplica) * (1 - ROUNDING_ERROR));
    return { from, to: next - from <= longest ? next : from + step, replicas };
  });
}

/** The part of `needs` that lies between two instants. */
export function needsBetween(needs: readonly Need[], from: Instant, to: Instant): Need[] {
  return needs
    .filter((need) => need.to > from && need.from < to)
    .map((need) => ({ from: Math.max(need.from, from), to: Math.min(need.to, to), replicas: need.replicas }));
}

export function lengthOf(stretches: readonly Pick<Need, 'from' | 'to'>[]): number {
  return stretches.reduce((sum, { from, to }) => sum + to - from, 0);
}
