// Each tool has its own way with a wall time that daylight saving skips or repeats. This finds where that matters.

import { DAY, formatInstant, type Instant, MINUTE, type Zone } from '../../scaling/time/index.js';
import type { Remark } from '../finding.js';

/** The wall times from `from` until just before `to` do not happen, or happen twice. */
export interface ClockChange {
  readonly from: number;
  readonly to: number;
  readonly repeats: boolean;
}

const DAYS_SEARCHED = 366;

const known = new WeakMap<Zone, { readonly now: Instant; readonly changes: readonly ClockChange[] }>();

function clockChanges(zone: Zone, now: Instant): readonly ClockChange[] {
  const earlier = known.get(zone);
  if (earlier?.now === now) return earlier.changes;
  const offsetAt = (instant: Instant): number => zone.wallTimeAt(instant) - instant;
  const changes: ClockChange[] = [];
  for (let day = Math.floor(now / DAY) * DAY; day < now + DAYS_SEARCHED * DAY; day += DAY) {
    const [before, after] = [offsetAt(day), offsetAt(day + DAY)];
    if (before === after) continue;
    let at = day;
    while (offsetAt(at) === before) at += MINUTE;
    changes.push({ from: at + Math.min(before, after), to: at + Math.max(before, after), repeats: after < before });
  }
  known.set(zone, { now, changes });
  return changes;
}

/** Tells of the first change in the coming year at which the old tool and the schedule may differ. */
export function clockChangeRemarks(zone: Zone, now: Instant, mayDiffer: (change: ClockChange) => boolean): Remark[] {
  const change = clockChanges(zone, now).find(mayDiffer);
  return change
    ? [{ reason: 'ClockChange', detail: `${formatInstant(change.from).slice(0, 10)} in ${zone.name}` }]
    : [];
}
