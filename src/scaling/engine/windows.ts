import type { Instant } from '../time/index.js';
import type { Desired } from './hold.js';
import { OVERRIDE_HOLDER } from './hold-labels.js';
import { isOpenBeside, type Phase, phaseAt, type Ramp } from './phase.js';
import { rampedSize } from './ramp.js';
import { OWN_SIZE, resolveSize } from './relative-size.js';
import type { Window } from './schedule.js';
import type { Originals } from './size.js';
import { asksForZero, atLeastBoth, covers, floorOf, largest, type WindowSize } from './window-size.js';

/** What the open windows together ask for. */
export interface Asked {
  /** `OWN_SIZE` if the windows leave the target as its owner has it. */
  readonly size: WindowSize;
  /** The window that asks for the most, of those that count. */
  readonly window: Window;
  readonly ramping: boolean;
  /** Only `atLeast` windows count, and they lower nothing that a window of lower priority asks for. */
  readonly onlyRaises?: boolean | undefined;
  /** One of the windows that count asks for the target's own size, so the others can only add to that. */
  readonly keepsOwn?: boolean | undefined;
}

interface AskedAt {
  /** Absent if no window is open. */
  readonly asked: Asked | undefined;
  /** Nothing changes before this instant, though it may be that nothing changes then either. */
  readonly nextAt: Instant;
}

interface Active {
  readonly window: Window;
  /** Only while it has a ramp or a lead time under way. */
  readonly transition?: Phase | undefined;
}

/** With fewer windows than this, working the answer out is as quick as remembering it. */
const REMEMBER_FROM = 8;
const MAX_REMEMBERED = 64;

type Answer = AskedAt & { readonly windows: readonly Window[]; readonly from: Instant };

// Many targets share their windows and their originals. Each answer is kept under the first window, by the originals.
const answers = new WeakMap<Window, Map<string, Answer>>();

/** What `windows` together ask for at `now`, of a target whose own sizes are `originals`. */
export function combineWindows(windows: readonly Window[], originals: Originals, now: Instant): AskedAt {
  const [first] = windows;
  if (!first || windows.length < REMEMBER_FROM) return workOut(windows, originals, now);
  const key = `${originals.replicas} ${originals.unset} ${originals.activeMin} ${originals.bounds?.min} ${originals.bounds?.max} ${windows.length}`;
  const known = answers.get(first) ?? new Map<string, Answer>();
  const earlier = known.get(key);
  const isCurrent = earlier && earlier.from <= now && now < earlier.nextAt;
  if (isCurrent && windows.every((window, index) => window === earlier.windows[index])) return earlier;
  const answer = { ...workOut(windows, originals, now), windows, from: now };
  if (known.size >= MAX_REMEMBERED) known.clear();
  answers.set(first, known.set(key, answer));
  return answer;
}

function workOut(windows: readonly Window[], originals: Originals, now: Instant): AskedAt {
  const active: Active[] = [];
  let nextAt = Infinity;
  for (const window of windows) {
    const phase = phaseAt(window, now);
    nextAt = Math.min(nextAt, phase.until);
    if (phase.ramps.length > 0) active.push({ window, transition: phase });
    else if (phase.open) active.push({ window });
  }
  const plainly = (open: readonly Window[]): Asked | undefined =>
    combine(
      open.map((window) => ({ window })),
      originals,
      now,
      () => undefined,
    ).asked;
  const beside = (ramp: Ramp): WindowSize | undefined =>
    plainly(windows.filter((window) => isOpenBeside(ramp, window)))?.size;
  const ramped = combine(active, originals, now, beside);
  if (!active.some(({ transition }) => transition)) return { asked: ramped.asked, nextAt };

  // Each ramp or lead time adds capacity by itself. This makes sure that several of them together do too.
  const plain = plainly(active.filter(({ transition }) => transition?.open ?? true).map(({ window }) => window));
  return { asked: largerOf(ramped.asked, plain, originals), nextAt: Math.min(nextAt, ramped.nextAt) };
}

/** Undefined if nothing need hold the target. A floor that its own size meets holds nothing. */
export function toDesired({ size, window, ramping, onlyRaises }: Asked, originals: Originals): Desired | undefined {
  if (size === OWN_SIZE) return undefined;
  if (onlyRaises && !originals.unset && covers(undefined, size, originals) && covers(size, undefined, originals))
    return undefined;
  return window.schedule
    ? { size, reason: { type: 'Window', window, ramping }, holder: window.schedule.holder }
    : { size, reason: { type: 'Override' }, holder: OVERRIDE_HOLDER };
}

/** Asks for as much as both, and is `a` if that does. `undefined` stands for the original. */
export function largerOf<T extends { size: WindowSize }>(
  a: T | undefined,
  b: T | undefined,
  originals: Originals,
): T | undefined {
  const size = atLeastBoth(a?.size, b?.size, originals);
  if (size === a?.size) return a;
  const either = a ?? b;
  return size === b?.size || !size || !either ? b : { ...either, size };
}

/** From the lowest priority up, so that each ramp starts from what the windows beneath it have reached. */
function combine(
  active: Active[],
  originals: Originals,
  now: Instant,
  beside: (ramp: Ramp) => WindowSize | undefined,
): AskedAt {
  const turn = ({ transition }: Active): number => (transition ? (transition.open ? 1 : 2) : 0);
  active.sort((a, b) => a.window.priority - b.window.priority || turn(a) - turn(b));
  let below: Asked | undefined;
  let top: Asked | undefined;
  let nextAt = Infinity;
  for (const { window, transition } of active) {
    if (top && window.priority > top.window.priority) [below, top] = [above(below, top, originals), undefined];
    const joined = join(top, window, originals);
    if (!transition) {
      top = joined;
      continue;
    }
    const without = (top ? above(below, top, originals) : below)?.size;
    const within = above(below, joined, originals).size;
    const step = rampedSize(transition, { within, without, beside }, originals, now);
    nextAt = Math.min(nextAt, step.nextAt);
    if (step.value === within) top = joined;
    else if (step.value && step.value !== without)
      top = { size: step.value, window, ramping: true, onlyRaises: joined.onlyRaises };
  }
  return { asked: top ? above(below, top, originals) : below, nextAt };
}

/** Adds a window of the same priority. */
function join(asked: Asked | undefined, window: Window, originals: Originals): Asked {
  const added = resolveSize(window.size, originals);
  const onlyRaises = window.size.atLeast !== undefined && (!asked || asked.onlyRaises);
  const keepsOwn = added === OWN_SIZE || asked?.keepsOwn;
  const alone = { size: added, window, ramping: false, onlyRaises, keepsOwn };
  if (!asked) return alone;
  // Fields cannot be compared with a size that has none, so the one that gives more capacity wins.
  if (added === OWN_SIZE) return { ...(largerOf(alone, asked, originals) ?? alone), onlyRaises, keepsOwn };
  if (asked.size === OWN_SIZE) return { ...(largerOf(asked, alone, originals) ?? asked), onlyRaises, keepsOwn };
  return { ...(floorOf(added) > floorOf(asked.size) ? alone : asked), size: largest(asked.size, added), onlyRaises };
}

/** What `top` makes of the windows of lower priority. It replaces them, unless it may only raise. */
function above(below: Asked | undefined, top: Asked, originals: Originals): Asked {
  if (top.size === OWN_SIZE) return top;
  const replacing = keepingMax(below, top, originals);
  // A max, of this priority or a lower one, may have come after the window that asks for the target's own size.
  if (top.keepsOwn) return { ...replacing, size: atLeastBoth(replacing.size, undefined, originals) ?? OWN_SIZE };
  return (below && top.onlyRaises ? largerOf(replacing, below, originals) : undefined) ?? replacing;
}

/** A floor says nothing of an HPA's max, so it keeps the one that the windows below it have set. */
function keepingMax(below: Asked | undefined, top: Asked, { bounds }: Originals): Asked {
  if (!below || !bounds || top.size.maxReplicas !== undefined || asksForZero(top.size)) return top;
  const [floor, floorBelow] = [floorOf(top.size), floorOf(below.size)];
  const max = below.size.maxReplicas ?? (floorBelow > Math.max(bounds.max, floor) ? floorBelow : undefined);
  return max === undefined ? top : { ...top, size: { ...top.size, maxReplicas: Math.max(max, floor) } };
}
