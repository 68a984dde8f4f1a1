import { type Instant, type Span, spansBetween, type WindowTime } from '../time/index.js';
import type { Window } from './schedule.js';

/** A move into or out of a window. It stays at its last step once `length` is over, which is how a lead time acts. */
export interface Ramp {
  readonly direction: 'in' | 'out';
  readonly start: Instant;
  readonly length: number;
  /** The nearest instant outside the window, on the side of this ramp. */
  readonly outsideAt: Instant;
}

/** The state of a window from `from` until just before `until`. */
export interface Phase {
  /** By its start and end alone. */
  readonly open: boolean;
  /**
   * Whether a window raises or lowers depends on the target, so each edge has a ramp outside the window and one
   * inside it. For a given target, only the one that adds capacity counts.
   */
  readonly ramps: readonly Ramp[];
  readonly from: Instant;
  readonly until: Instant;
}

/** A window that does not open for this long is checked again then, so that one that never opens costs little. */
const LOOK_AHEAD = 1100 * 86_400_000;

const ALWAYS: Phase = { open: true, ramps: [], from: -Infinity, until: Infinity };

// Windows are immutable, so all targets of a schedule, and all steps of a forecast, share each answer.
const latestPhases = new WeakMap<Window, Phase>();

export function phaseAt(window: Window, now: Instant): Phase {
  const known = latestPhases.get(window);
  if (known && known.from <= now && now < known.until) return known;
  const phase = findPhase(window, now);
  latestPhases.set(window, phase);
  return phase;
}

const openBesideRamps = new WeakMap<Ramp, WeakMap<Window, boolean>>();

/** Whether `window` is open just before or after the window that `ramp` belongs to. */
export function isOpenBeside(ramp: Ramp, window: Window): boolean {
  const known = openBesideRamps.get(ramp) ?? new WeakMap<Window, boolean>();
  const open = known.get(window) ?? findPhase(window, ramp.outsideAt).open;
  openBesideRamps.set(ramp, known.set(window, open));
  return open;
}

function findPhase({ time, leadTime = 0, rampUp = 0, rampDown = 0 }: Window, now: Instant): Phase {
  if (!time) return ALWAYS;
  const entering = (start: Instant, edge: Instant): Ramp => ({
    direction: 'in',
    start,
    length: rampUp,
    outsideAt: edge - 1,
  });
  const leaving = (start: Instant, edge: Instant): Ramp => ({
    direction: 'out',
    start,
    length: rampDown,
    outsideAt: edge,
  });

  const ramps: Ramp[] = [];
  let until = now + LOOK_AHEAD;
  const search = { start: now - Math.max(rampUp, rampDown), end: until + leadTime + rampUp };
  for (const { start, end } of openings(time, search, now + leadTime + rampDown)) {
    if (end <= now) {
      if (end + rampDown <= now) continue;
      ramps[0] = leaving(end, end);
      until = end + rampDown;
    } else if (start <= now) {
      const [enteredAt, leavesAt] = [start + rampUp, end - leadTime - rampDown];
      const inside = [
        ...(now < enteredAt ? [entering(start, start)] : []),
        ...(leavesAt <= now ? [leaving(leavesAt, end)] : []),
      ];
      const edges = [enteredAt, leavesAt, end].filter((edge) => edge > now);
      return { open: true, ramps: inside, from: now, until: Math.min(...edges) };
    } else {
      const entersAt = start - leadTime - rampUp;
      if (entersAt <= now) ramps.push(entering(entersAt, start));
      return { open: false, ramps, from: now, until: Math.min(until, entersAt <= now ? start : entersAt) };
    }
  }
  return { open: false, ramps, from: now, until };
}

/**
 * Spans that touch are one opening, so that a weekend of two whole days does not end early on Saturday night.
 * A window may never close, so the last opening is followed only until it has passed `enough`.
 */
function* openings(time: WindowTime, search: Span, enough: Instant): Generator<Span, void> {
  let opening: Span | undefined;
  for (const span of spansBetween(time, search.start - 1, search.end)) {
    if (opening && opening.end < span.start) yield opening;
    opening = opening && opening.end >= span.start ? { start: opening.start, end: span.end } : span;
    if (opening.end > enough) break;
  }
  if (opening) yield opening;
}
