import { SLOTS } from './days.js';

/** From slot `start` until slot `end`. An end above `SLOTS` is on the next day. */
export interface PatternWindow {
  /** The kinds of day on which it opens. */
  readonly kinds: readonly number[];
  readonly start: number;
  readonly end: number;
  readonly size: number;
}

/** A schedule without its words. Windows do not overlap, and each is above `base`, which holds at other times. */
export interface Pattern {
  readonly base: number;
  readonly windows: readonly PatternWindow[];
}

/** The size in each slot of one kind of day. Only a window that opens every day may run past midnight. */
export function sizesOn({ base, windows }: Pattern, kind: number): number[] {
  const sizes = new Array<number>(SLOTS).fill(base);
  for (const { kinds, start, end, size } of windows) {
    if (kinds.includes(kind)) for (let slot = start; slot < end; slot++) sizes[slot % SLOTS] = size;
  }
  return sizes;
}

/**
 * Changes every size by a function that keeps their order. Windows that then say nothing are dropped, and those that
 * say the same are joined.
 */
export function resized(pattern: Pattern, resize: (size: number) => number): Pattern {
  const base = resize(pattern.base);
  const raised = pattern.windows.map((window) => ({ ...window, size: resize(window.size) }));
  const inTime: PatternWindow[] = [];
  for (const window of raised.filter(({ size }) => size > base)) {
    const last = inTime.at(-1);
    const continues = last?.kinds === window.kinds && last.end === window.start && last.size === window.size;
    if (continues) inTime[inTime.length - 1] = { ...last, end: window.end };
    else inTime.push(window);
  }
  const acrossDays = new Map<string, PatternWindow>();
  for (const window of inTime) {
    const key = `${window.start} ${window.end} ${window.size}`;
    acrossDays.set(key, { ...window, kinds: [...(acrossDays.get(key)?.kinds ?? []), ...window.kinds] });
  }
  return { base, windows: [...acrossDays.values()] };
}
