import type { Instant } from './civil.js';
import { parseCrontab } from './cron.js';
import { latestRun, nextRun, type Series } from './cron-runs.js';
import { inField, TimeError } from './error.js';
import type { Zone } from './zone.js';

/** It is open while the latest run of `opens` is later than the latest run of `closes`. */
export interface CronWindow {
  readonly opens: Series;
  readonly closes: Series;
  /** The runs of `opens` that are not also runs of `closes`. */
  readonly opensAlone: Series;
}

/** After so many runs of both at once, a search that passes over all such runs is the quicker one. */
const MAX_TIES = 2;

export function parseCronWindow(opensText: string, closesText: string, zone: Zone): CronWindow {
  const opens = inField('opens', () => parseCrontab(opensText));
  const closes = inField('closes', () => parseCrontab(closesText));
  const window = {
    opens: { cron: opens, exclusions: [], zone },
    closes: { cron: closes, exclusions: [], zone },
    opensAlone: { cron: opens, exclusions: [closes], zone },
  };
  if (nextRun(window.opensAlone, 0) !== undefined) return window;
  throw new TimeError(`"${closesText}" runs whenever "${opensText}" does, so the window never opens.`, 'closes');
}

/** The starts and ends of the openings that end after `from` and start before `to`, lazily and in order. */
export function* cronOpenings(window: CronWindow, from: Instant, to: Instant): Iterable<[Instant, Instant]> {
  let closedAt = latestRun(window.closes, -Infinity, from) ?? from;
  for (let ties = 0; ; ) {
    const start = nextRun(ties > MAX_TIES ? window.opensAlone : window.opens, closedAt, to);
    if (start === undefined || start >= to) return;
    closedAt = nextRun(window.closes, start - 1) ?? Infinity;
    ties = closedAt === start ? ties + 1 : 0;
    if (ties === 0) yield [start, closedAt];
    if (closedAt === Infinity) return;
  }
}
