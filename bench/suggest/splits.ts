// Fits on four weeks and scores on the next, for every such split of a trace.
import { stepsUnder } from '../../src/history/suggest/backtest.js';
import { type Load, loadBetween, type SuggestOptions, suggest } from '../../src/history/suggest/index.js';
import { stepOf } from '../../src/history/suggest/load.js';
import { WEEK } from '../../src/history/suggest/trend.js';
import type { Instant, Zone } from '../../src/scaling/time/index.js';
import { percentile } from '../statistics.js';
import { fitReference } from './reference.js';

const METHODS = ['suggest', 'suggest, one week later', 'reference', 'perfect foresight'] as const;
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
    // Given five weeks, the command fits on four. Given four, it fits on three.
    // A last sample that lasted beyond `to` would move the start of the backtest into the scored week.
    const lastEnding = to - stepOf(loadBetween(load, start, to)) + 1;
    const withNext = suggest(loadBetween(load, start, lastEnding), options).outcome;
    const withoutNext = suggest(past, options).outcome;
    if (next.times.length === 0 || !('fixedSize' in withoutNext)) continue;
    const fitted = 'candidate' in withNext ? withNext.candidate : undefined;
    if (fitted && fitted.backtest.from > from) throw new Error('The fit has seen the week that is scored.');

    // Without a schedule, the user is left with the fixed size that the command advises.
    const under = (manifest: string | undefined): SizeAt => {
      if (manifest === undefined) return () => withoutNext.fixedSize.replicas;
      const steps = stepsUnder(manifest, from, to);
      return (at) => steps.findLast((step) => step.at <= at)?.replicas ?? 0;
    };
    const sizes: Record<Method, SizeAt> = {
      // It is scored even if its backtest kept it from being printed, or bad weeks would drop out.
      suggest: under(fitted?.manifest),
      'suggest, one week later': under(withoutNext.type === 'Schedule' ? withoutNext.candidate.manifest : undefined),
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
      if (method === 'suggest' && withNext.type !== 'Schedule') result.declined++;
      if (method === 'suggest, one week later' && withoutNext.type !== 'Schedule') result.declined++;
    }
  }
  for (const result of results.values()) {
    result.coverage /= splits;
    result.replicaHours /= splits;
  }
  return { splits, results };
}
