// Cuts each group's day into the windows that have the least loss, by dynamic programming over the slots.

import type { Grouping } from './day-groups.js';
import { type Day, SLOTS } from './days.js';
import { bestLevel, Losses } from './losses.js';
import type { Pattern } from './pattern.js';

export interface Shape {
  readonly quantile: number;
  readonly maxWindows: number;
}

/** A window must remove this share of a fixed size's loss. One that does less is not worth reading. */
const MIN_WINDOW_GAIN = 0.005;
/** The search for the price of a window that keeps to `maxWindows` ends when its bounds are within this ratio. */
const PRICE_PRECISION = 1.1;
const BASES_TRIED = 8;

/** A window from `start` until `end`, at its best level. */
interface Run {
  readonly start: number;
  readonly end: number;
  readonly level: number;
  readonly loss: number;
}

interface Group {
  readonly kinds: readonly number[];
  readonly losses: Losses;
  /** The slot at which its day is cut open. No window spans that point. */
  readonly origin: number;
  /** For each slot from `origin`, the runs that end with it. */
  readonly runs: readonly (readonly Run[])[];
}

interface Cut {
  readonly group: Group;
  readonly runs: readonly Run[];
  /** The loss, with the price of the windows. */
  readonly cost: number;
}

export function fitWindows(days: readonly Day[], grouping: Grouping, { quantile, maxWindows }: Shape): Pattern {
  const sizes = sizesIn(days);
  const groups = grouping.map((kinds) => {
    const own = days.filter(({ kind }) => kinds.includes(kind));
    // Nothing is known of a group without days, so it is taken to be like the others.
    const losses = new Losses(own.length > 0 ? own : days, sizes, quantile);
    return groupOf(kinds, losses, sizes.length, grouping.length === 1);
  });
  const fixedLoss = (level: number): number => sum(groups.map(({ losses }) => losses.of(0, SLOTS, level)));
  const fixed = bestLevel(sizes.length, fixedLoss);
  if (fixedLoss(fixed) <= 0) return { base: sizes[fixed] ?? 0, windows: [] };

  const bases = basesToTry(groups, fixed);
  const cutsAt = (price: number): Cut[] =>
    bases
      .map((base) => groups.map((group) => cut(group, base, price)))
      .reduce((best, cuts) => (sum(cuts.map(costOf)) < sum(best.map(costOf)) ? cuts : best));
  const cuts = withinLimit(cutsAt, fixedLoss(fixed), maxWindows);

  const lossOutside = ({ group: { losses }, runs }: Cut, level: number): number =>
    losses.of(0, SLOTS, level) - sum(runs.map(({ start, end }) => losses.of(start, end, level)));
  const lowest = Math.min(sizes.length, ...cuts.flatMap(({ runs }) => runs.map(({ level }) => level)));
  const base = bestLevel(lowest, (level) => sum(cuts.map((each) => lossOutside(each, level))));
  const windows = cuts.flatMap(({ group: { kinds }, runs }) =>
    runs.map(({ start, end, level }) => {
      const shift = start - (start % SLOTS);
      return { kinds, start: start - shift, end: end - shift, size: sizes[level] ?? 0 };
    }),
  );
  return { base: sizes[base] ?? 0, windows };
}

function sizesIn(days: readonly Day[]): number[] {
  const sizes = new Set<number>();
  for (const { slots } of days) for (const slot of slots) for (const need of slot.keys()) sizes.add(need);
  return [...sizes].sort((a, b) => a - b);
}

/** If all days are alike, a window may span midnight, so the day is cut open where it is quietest. */
function groupOf(kinds: readonly number[], losses: Losses, levels: number, isEveryDay: boolean): Group {
  const runOf = (start: number, end: number): Run => {
    const level = bestLevel(levels, (each) => losses.of(start, end, each));
    return { start, end, level, loss: losses.of(start, end, level) };
  };
  const slots = Array.from({ length: SLOTS }, (_, slot) => slot);
  const alone = slots.map((slot) => runOf(slot, slot + 1).level);
  const origin = isEveryDay ? alone.indexOf(Math.min(...alone)) : 0;
  const runs = slots.map((last) => slots.slice(0, last + 1).map((first) => runOf(origin + first, origin + last + 1)));
  return { kinds, losses, origin, runs };
}

/** Levels that suit some slot, spread from the quietest up to that of a fixed size. */
function basesToTry(groups: readonly Group[], fixed: number): number[] {
  const ofSlots = groups.flatMap(({ runs }) => runs.map((ending) => ending.at(-1)?.level ?? fixed));
  const levels = ofSlots.filter((level) => level < fixed).sort((a, b) => a - b);
  const spread = Array.from({ length: BASES_TRIED }, (_, index) => Math.floor((index * levels.length) / BASES_TRIED));
  return [...new Set([...spread.map((index) => levels[index] ?? fixed), fixed])];
}

/** The cheapest way through the day, where each slot is either at `base` or in a window above it that costs `price`. */
function cut(group: Group, base: number, price: number): Cut {
  const { losses, origin } = group;
  const costs = [0];
  const lastRuns = group.runs.map((ending, slot) => {
    let cost = (costs[slot] ?? 0) + losses.of(origin + slot, origin + slot + 1, base);
    let last: Run | undefined;
    for (const run of ending) {
      const withRun = (costs[run.start - origin] ?? 0) + run.loss + price;
      if (run.level <= base || withRun >= cost) continue;
      cost = withRun;
      last = run;
    }
    costs.push(cost);
    return last;
  });
  const runs: Run[] = [];
  for (let slot = SLOTS - 1; slot >= 0; slot--) {
    const run = lastRuns[slot];
    if (!run) continue;
    runs.unshift(run);
    slot = run.start - origin;
  }
  return { group, runs, cost: costs[SLOTS] ?? 0 };
}

/** Raises the price of a window until there are few enough. At twice the whole loss, no window pays. */
function withinLimit(cutsAt: (price: number) => Cut[], wholeLoss: number, maxWindows: number): Cut[] {
  const fits = (cuts: readonly Cut[]): boolean => sum(cuts.map(({ runs }) => runs.length)) <= maxWindows;
  let [low, high] = [wholeLoss * MIN_WINDOW_GAIN, 2 * wholeLoss];
  const cheapest = cutsAt(low);
  if (fits(cheapest)) return cheapest;
  while (high / low > PRICE_PRECISION) {
    const price = Math.sqrt(low * high);
    if (fits(cutsAt(price))) high = price;
    else low = price;
  }
  return cutsAt(high);
}

function costOf({ cost }: Cut): number {
  return cost;
}

function sum(values: readonly number[]): number {
  return values.reduce((a, b) => a + b, 0);
}
