import { DAY, type Instant, SEARCH_YEARS, SECOND, type WallTime } from './civil.js';
import { coversOf } from './cover.js';
import type { Cron } from './cron.js';
import { type Direction, matchesAny, search } from './search.js';
import type { Zone } from './zone.js';

export interface Series {
  readonly cron: Cron;
  /** Give all the cron rules of one object the same array, because results are cached for each array. */
  readonly exclusions: readonly Cron[];
  readonly zone: Zone;
}

const HORIZON = SEARCH_YEARS * 366 * DAY;

/** The first run in (`after`, `upTo`] that is not excluded. */
export function nextRun(series: Series, after: Instant, upTo: Instant = Infinity): Instant | undefined {
  return findRun(series, after, Math.min(upTo, after + HORIZON), 1);
}

/** The last run in (`after`, `upTo`] that is not excluded. */
export function latestRun(series: Series, after: Instant, upTo: Instant): Instant | undefined {
  return findRun(series, Math.max(after, upTo - HORIZON), upTo, -1);
}

function findRun(series: Series, after: Instant, upTo: Instant, direction: Direction): Instant | undefined {
  const found = findFirstTime(series, after, upTo, direction);
  if (!series.cron.runsInRepeatedHour) return found;

  // A repeated run follows a run at the same wall time, just before the clocks went back. So it can be the answer only
  // if that first run is `found`, or lies before the range. No other clock change needs to be searched.
  const repeat = series.zone.repeatNear(direction === 1 ? after : (found ?? after));
  if (!repeat) return found;
  const offset = series.zone.wallTimeAt(repeat.start) - repeat.start;
  const [from, to] = [Math.max(after, repeat.start - 1), Math.min(upTo, repeat.end - 1)];
  const second = findWallSecond(series, from + offset, to + offset, direction);
  if (second === undefined) return found;
  const repeated = second * SECOND - offset;
  return (direction === 1 ? Math.min : Math.max)(repeated, found ?? repeated);
}

/** Searches the instants at which the clocks first reach each wall time. */
function findFirstTime(series: Series, after: Instant, upTo: Instant, direction: Direction): Instant | undefined {
  if (upTo <= after) return undefined;
  const { exclusions, zone } = series;
  const second = findWallSecond(series, zone.reachedBy(after), zone.reachedBy(upTo), direction);
  if (second === undefined) return undefined;

  // A run that a DST gap moves is also excluded by the time to which it is moved.
  const instant = zone.instantOf(second * SECOND);
  const shown = zone.wallTimeAt(instant) / SECOND;
  if (shown === second || !matchesAny(exclusions, shown)) return instant;
  return direction === 1 ? findFirstTime(series, instant, upTo, 1) : findFirstTime(series, after, instant - 1, -1);
}

function findWallSecond(series: Series, after: WallTime, upTo: WallTime, direction: Direction): number | undefined {
  const { cron, exclusions } = series;
  const [low, high] = [Math.floor(after / SECOND) + 1, Math.floor(upTo / SECOND)];
  if (high < low) return undefined;
  // Most runs are not excluded, and finding one of those builds no covers.
  const second = search(cron, undefined, low, high, direction);
  if (second === undefined || !matchesAny(exclusions, second)) return second;
  return search(cron, coversOf(exclusions), low, high, direction);
}
