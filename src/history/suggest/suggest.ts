import type { Step } from '../../inspect/index.js';
import { MAX_REPLICAS } from '../../scaling/engine/index.js';
import { DAY, HOUR, type Instant, WEEK } from '../../scaling/time/index.js';
import { stepsUnder, tallyUnder } from './backtest.js';
import { type Day, daysOf } from './fit/days.js';
import { type FitOptions, fitPattern } from './fit/fit.js';
import { repeats } from './fit/repetition.js';
import { type Load, lengthOf, loadBetween, type Need, needsBetween, needsOf, stepOf } from './load.js';
import { type ManifestOptions, manifestOf } from './manifest.js';
import { type Comparison, type FixedSize, shareSaved } from './score.js';
import { type Asked, historyWarnings, maxWarnings, type Warning } from './warnings.js';

export interface SuggestOptions extends FitOptions, ManifestOptions {
  /** The load that one replica serves. Without it, the load is the autoscaler's own count of replicas. */
  readonly perReplica?: number | undefined;
  readonly asked?: Asked | undefined;
}

/** The best schedule that was found, whether or not it is worth having. */
export interface Candidate {
  readonly manifest: string;
  readonly fittedFrom: Instant;
  readonly margin: number;
  /** Over every day of the history, each under a schedule that had not seen it. */
  readonly saving: number;
  readonly backtest: Backtest;
  readonly lastWeek: LastWeek;
}

/** How a schedule that is fitted without the end of the history does there. */
export interface Backtest extends Comparison {
  readonly from: Instant;
  readonly to: Instant;
  /** For how much of that time the need is known. */
  readonly length: number;
}

/** The need and the schedule's sizes. In a short history, the backtest is only the end of this week. */
export interface LastWeek {
  readonly from: Instant;
  readonly to: Instant;
  readonly needs: readonly Need[];
  readonly steps: readonly Step[];
}

export type Outcome =
  | { readonly type: 'TooLittleData'; readonly length: number; readonly until: Instant | undefined }
  | { readonly type: 'TooCoarse'; readonly step: number }
  | { readonly type: 'TooLarge'; readonly need: Need }
  /** Neither the days nor the weeks repeat. `fixedSize` has the coverage that was asked for, over the whole history. */
  | { readonly type: 'NoPattern'; readonly fixedSize: FixedSize }
  | {
      /** `NotLately`: the schedule saved nothing in the backtest. */
      readonly type: 'Schedule' | 'SmallSaving' | 'NotLately';
      readonly candidate: Candidate;
      readonly fixedSize: FixedSize;
    };

interface Suggestion {
  readonly outcome: Outcome;
  readonly warnings: readonly Warning[];
}

/** Older weeks say more about what the load was than about what it will be. */
export const MAX_HISTORY: number = 9 * WEEK;
export const MAX_STEP: number = 4 * HOUR;
export const MIN_SAVING = 0.05;
/** A week in which the clocks go forward is an hour short, and still a week. */
const MIN_HISTORY = WEEK - HOUR;
/** A single week's coverage varies, so a smaller miss says nothing. */
const COVERAGE_SLACK = 0.02;

export function suggest(load: Load, options: SuggestOptions): Suggestion {
  const { perReplica, asked = {}, target } = options;
  const [first = 0, last = 0] = [load.times[0], load.times.at(-1)];
  const step = stepOf(loadBetween(load, last - MAX_HISTORY, Infinity));
  const end = last + step;
  const needs = needsOf(loadBetween(load, end - MAX_HISTORY, end), step, perReplica ?? 1);
  const warnings = [
    ...historyWarnings(needs, end - first, asked),
    ...(target.autoscaler ? maxWarnings(needs, target.autoscaler, perReplica === undefined) : []),
  ];
  const tooLarge = needs.find(({ replicas }) => replicas > MAX_REPLICAS);
  if (tooLarge) return { outcome: { type: 'TooLarge', need: tooLarge }, warnings: [] };
  if (step > MAX_STEP) return { outcome: { type: 'TooCoarse', step }, warnings: [] };
  if (lengthOf(needs) < MIN_HISTORY)
    return { outcome: { type: 'TooLittleData', length: lengthOf(needs), until: needs.at(-1)?.to }, warnings };

  const outcome = outcomeOf(needs, step, options);
  if (outcome.type === 'Schedule') warnings.push(...scheduleWarnings(outcome.candidate, options));
  return { outcome, warnings };
}

function outcomeOf(needs: readonly Need[], step: number, options: SuggestOptions): Outcome {
  const { zone, calendar, coverage, target } = options;
  // `atLeast` cannot go below an autoscaler's own min, so a size below that would not be what runs.
  const minReplicas = target.autoscaler ? Math.max(options.minReplicas, target.autoscaler.min, 1) : options.minReplicas;
  const fixedSize = tallyUnder([], needs).fixedSizeCovering(coverage, minReplicas);
  if (!repeats(daysOf(needs, zone, calendar?.days), step)) return { type: 'NoPattern', fixedSize };

  const candidate = candidateFor(needs, { ...options, minReplicas });
  if (candidate.saving < MIN_SAVING) return { type: 'SmallSaving', candidate, fixedSize };
  // Less than a week may well be all busy days, on which no schedule saves anything.
  const failedLately = candidate.backtest.length >= MIN_HISTORY && shareSaved(candidate.backtest) <= 0;
  return { type: failedLately ? 'NotLately' : 'Schedule', candidate, fixedSize };
}

function candidateFor(needs: readonly Need[], options: SuggestOptions): Candidate {
  const { zone, calendar, minReplicas } = options;
  const [start = 0, end = 0] = [needs[0]?.from, needs.at(-1)?.to];
  const split = startOfBacktest(needs, end);
  const [fitted, heldOut] = [needsBetween(needs, start, split), needsBetween(needs, split, end)];
  const daysIn = (part: readonly Need[]): Day[] => daysOf(part, zone, calendar?.days);
  const trial = fitPattern(daysIn(fitted), daysIn(heldOut), calendar !== undefined, options);
  const trialSteps = stepsUnder(manifestOf(trial.pattern, options), split, end, calendar);

  // The last week says the most about the next, so the schedule itself is fitted again with it.
  const { pattern, margin } = fitPattern(daysIn(needs), [], calendar !== undefined, options);
  const manifest = manifestOf(pattern, options);
  const from = end - WEEK;
  return {
    manifest,
    fittedFrom: start,
    margin,
    saving: pattern.windows.length > 0 && trial.pattern.windows.length > 0 ? shareSaved(trial.unseen) : 0,
    backtest: {
      from: split,
      to: end,
      length: lengthOf(heldOut),
      ...tallyUnder(trialSteps, heldOut).compare(minReplicas),
    },
    lastWeek: {
      from,
      to: end,
      needs: needsBetween(needs, from, end),
      steps: stepsUnder(manifest, from, end, calendar),
    },
  };
}

/** The last week is left out, or as much of it as leaves a week of data to fit. It is never less than a day. */
function startOfBacktest(needs: readonly Need[], end: Instant): Instant {
  let known = 0;
  const lastOfFirstWeek = needs.find(({ from, to }) => {
    known += to - from;
    return known >= WEEK;
  });
  return Math.min(Math.max(end - WEEK, lastOfFirstWeek?.to ?? end), end - DAY);
}

function* scheduleWarnings({ fittedFrom, backtest, lastWeek }: Candidate, options: SuggestOptions): Iterable<Warning> {
  const { to, schedule } = backtest;
  if (to - fittedFrom < 2 * MIN_HISTORY) yield { type: 'FewWeeks', fitted: to - fittedFrom };
  if (schedule.coverage < options.coverage - COVERAGE_SLACK) {
    yield { type: 'CoverageMissed', coverage: schedule.coverage, asked: options.coverage };
  }
  const size = Math.max(...lastWeek.steps.map(({ replicas }) => replicas));
  const max = options.target.autoscaler?.max ?? Infinity;
  if (size > max) yield { type: 'RaisesMax', max, size };
}
