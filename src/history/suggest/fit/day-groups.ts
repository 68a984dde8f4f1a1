import { type Day, meanOf, REST_DAY, SLOTS, WORKDAY } from './days.js';

/** Kinds of day that share their windows. Every kind is in exactly one group. */
export type Grouping = readonly (readonly number[])[];

const WEEK = [0, 1, 2, 3, 4, 5, 6];
const WEEKDAYS_AND_WEEKEND: Grouping = [WEEK.slice(0, 5), WEEK.slice(5)];
/** With more groups, each has too few windows and too few days. */
const MAX_GROUPS = 4;

/** A window's `days` cannot say "Fridays that are workdays", so a Calendar allows only these. */
export const CALENDAR_GROUPINGS: readonly Grouping[] = [[[WORKDAY, REST_DAY]], [[WORKDAY], [REST_DAY]]];

/** The groupings of weekdays that are worth trying, simplest first: the usual two, then those that the days suggest. */
export function weekdayGroupings(days: readonly Day[]): Grouping[] {
  const usual = [[WEEK], WEEKDAYS_AND_WEEKEND];
  if (new Set(days.map(({ kind }) => kind)).size < WEEK.length) return usual;
  const profiles = WEEK.map((weekday) => profileOf(days.filter(({ kind }) => kind === weekday)));
  const found: Grouping[] = [];
  for (let groups: Grouping = WEEK.map((weekday) => [weekday]); groups.length > 2; ) {
    groups = withClosestMerged(groups, profiles);
    if (groups.length <= MAX_GROUPS && groups.join(' ') !== WEEKDAYS_AND_WEEKEND.join(' ')) found.unshift(groups);
  }
  return [...usual, ...found];
}

/** The median over the weeks, so that one odd Tuesday does not set Tuesdays apart. A slot without data is NaN. */
function profileOf(days: readonly Day[]): number[] {
  return Array.from({ length: SLOTS }, (_, index) => {
    const means = days.flatMap(({ slots }) => (slots[index]?.size ? meanOf(slots[index]) : [])).sort((a, b) => a - b);
    return means[Math.floor((means.length - 1) / 2)] ?? Number.NaN;
  });
}

/** Merges the two groups for which sharing one profile, the higher in each slot, wastes the fewest replica-hours. */
function withClosestMerged(groups: Grouping, profiles: readonly (readonly number[])[]): Grouping {
  const wasteOf = (group: readonly number[]): number => {
    let waste = 0;
    for (let slot = 0; slot < SLOTS; slot++) {
      const needs = group.map((weekday) => profiles[weekday]?.[slot] ?? Number.NaN).filter(Number.isFinite);
      const peak = Math.max(...needs);
      for (const need of needs) waste += peak - need;
    }
    return waste;
  };
  const merges = groups.flatMap((a, index) =>
    groups.slice(index + 1).map((b) => ({ a, b, waste: wasteOf([...a, ...b]) - wasteOf(a) - wasteOf(b) })),
  );
  const { a, b } = merges.reduce((best, merge) => (merge.waste < best.waste ? merge : best));
  return groups
    .filter((group) => group !== b)
    .map((group) => (group === a ? [...a, ...b].sort((x, y) => x - y) : group));
}
