// Fits on four weeks and scores on the next, for every such split of a trace.
import { stepsUnder } from '../../src/history/suggest/backtest.js';
import { type Load, loadBetween, type SuggestOptions, suggest } from '../../src/history/suggest/index.js';
import { stepOf } from '../../src/history/suggest/load.js';
import { type Instant, WEEK, type Zone } from '../../src/scaling/time/index.js';
import { percentile } from '../statistics.js';
import { fitReference } from './reference.js';

const METHODS = ['suggest', 'reference', 'perfect foresight'] as const;
type Method = (typeof METHODS)[number];
type SizeAt = (at: Instant, need: number) => number;

interface Result {
  /** Means over the splits. */
  coverage: number;
  /** Against a fixed size at the 95th percentile of the four weeks. */
  replicaHours: number;
  /** In how many splits the command would print no schedule. */
  declined: number;
}

export const DEFAULTS = { coverage: 0.95, maxWindows: 12, minReplicas: 1, target: { kind: 'Deployment', name: 'web' } };

/** The samples are counted here, apart from the command's own scoring, and in the same way for every method. */
export function scoreSplits(
  load: Load,
  zone: Zone,
  perReplica: number,
): { splits: number; results: Map<Method, Result> } {
  const options: SuggestOptions = { ...DEFAULTS, zone, perReplica };
  const results = new Map(METHODS.map((method) => [method, { coverage: 0, replicaHours: 0, declined: 0 }]));
  const end = (load.times.at(-1) ?? 0) + stepOf(load);
  let splits = 0;
  for (let start = load.times[0] ?? 0; start + 5 * WEEK <= end; start += WEEK) {
    const [from, to] = [start + 4 * WEEK, start + 5 * WEEK];
    const [past, next] = [loadBetween(load, start, from), loadBetween(load, from, to)];
    const { outcome } = suggest(past, options);
    if (next.times.length === 0 || !('fixedSize' in outcome)) continue;

    // Without a schedule, the user is left with the fixed size that the command advises.
    const steps = outcome.type === 'Schedule' ? stepsUnder(outcome.candidate.manifest, from, to) : [];
    const sizes: Record<Method, SizeAt> = {
      suggest: (at) => steps.findLast((step) => step.at <= at)?.replicas ?? outcome.fixedSize.replicas,
      reference: fitReference(past, perReplica, zone),
      'perfect foresight': (_, need) => need,
    };
    const fixed = Math.ceil(percentile(past.values, 95) / perReplica);
    splits++;
    for (const [method, result] of results) {
      for (const [index, at] of next.times.entries()) {
        const need = Math.ceil((next.values[index] ?? 0) / perReplica);
        const size = sizes[method](at, need);
        result.coverage += Number(size >= need) / next.times.length;
        result.replicaHours += size / fixed / next.times.length;
      }
      if (method === 'suggest' && outcome.type !== 'Schedule') result.declined++;
    }
  }
  for (const result of results.values()) {
    result.coverage /= splits;
    result.replicaHours /= splits;
  }
  return { splits, results };
}
