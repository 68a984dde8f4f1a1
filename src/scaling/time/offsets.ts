import { DAY, HOUR, type Instant, MINUTE, SECOND } from './civil.js';

/** How far a zone's clocks are ahead of UTC, in milliseconds. */
export type OffsetAt = (instant: Instant) => number;

interface Offsets {
  readonly id: string;
  readonly at: OffsetAt;
}

interface Period {
  readonly start: Instant;
  readonly end: Instant;
  readonly offset: number;
}

const PAGE = 64 * DAY;
/** No zone changes its offset twice within this. */
const PROBE = 2 * DAY;

// The first Intl formatter costs megabytes, which a process that only knows UTC never pays.
const UTC: Offsets = { id: 'UTC', at: () => 0 };
const byName = new Map<string, Offsets>([
  ['utc', UTC],
  ['etc/utc', UTC],
]);

/** Undefined for a name that Intl does not know. */
export function offsetsOf(name: string): Offsets | undefined {
  const known = byName.get(name.toLowerCase());
  if (known) return known;
  let format: Intl.DateTimeFormat;
  try {
    format = new Intl.DateTimeFormat('en-US', { timeZone: name, timeZoneName: 'longOffset' });
  } catch {
    return undefined;
  }
  const offsets = { id: format.resolvedOptions().timeZone, at: tabulate((at) => readOffset(format.format(at))) };
  byName.set(name.toLowerCase(), offsets);
  return offsets;
}

function readOffset(text: string): number {
  const [, sign, hours = 0, minutes = 0, seconds = 0] = /GMT([+\-−])(\d+):(\d+)(?::(\d+))?/.exec(text) ?? [];
  const size = Number(hours) * HOUR + Number(minutes) * MINUTE + Number(seconds) * SECOND;
  return sign === '+' ? size : 0 - size;
}

/**
 * Each call to Intl takes microseconds. So offsets are cached as periods, which are worked out for one stretch of time
 * at once.
 */
function tabulate(ask: OffsetAt): OffsetAt {
  const pages = new Map<number, Period[]>();
  let recent: Period = { start: 0, end: 0, offset: 0 };
  return (instant) => {
    if (instant >= recent.start && instant < recent.end) return recent.offset;
    const number = Math.floor(instant / PAGE);
    let page = pages.get(number);
    if (!page) {
      page = periodsBetween(ask, number * PAGE, (number + 1) * PAGE);
      pages.set(number, page);
    }
    for (const period of page) if (period.start <= instant) recent = period;
    return recent.offset;
  };
}

function periodsBetween(ask: OffsetAt, from: Instant, to: Instant): Period[] {
  const periods: Period[] = [];
  let start = from;
  let offset = ask(from);
  for (let probe = from + PROBE; probe <= to; probe += PROBE) {
    const probed = ask(probe);
    if (probed === offset) continue;
    const end = firstChange(ask, probe - PROBE, probe);
    periods.push({ start, end, offset });
    start = end;
    offset = probed;
  }
  return [...periods, { start, end: to, offset }];
}

/** The whole second in (`from`, `to`] at which the offset changes, given that it does so once. */
export function firstChange(offsetAt: OffsetAt, from: Instant, to: Instant): Instant {
  const offset = offsetAt(from);
  let unchanged = Math.floor(from / SECOND);
  let changed = Math.floor(to / SECOND);
  while (changed - unchanged > 1) {
    const middle = Math.floor((unchanged + changed) / 2);
    if (offsetAt(middle * SECOND) === offset) unchanged = middle;
    else changed = middle;
  }
  return changed * SECOND;
}
