import type { Instant } from '../time/index.js';
import type { Phase, Ramp } from './phase.js';
import type { Originals } from './size.js';
import { asksForZero, type Capacity, capacityUnder, covers, isCap, type WindowSize } from './window-size.js';

interface Step<T> {
  readonly value: T;
  readonly nextAt: Instant;
}

/** What is wanted with and without one window. No size stands for the original. */
export interface RampEnds {
  readonly within: WindowSize;
  readonly without: WindowSize | undefined;
  /** What is wanted just before the window opens or after it closes, on the side of `ramp`. */
  readonly beside: (ramp: Ramp) => WindowSize | undefined;
}

/**
 * The size under a window's lead time and ramps, which is never less than without them. It is `without` or `within`
 * itself whenever it equals one, so that a ramp holds nothing before it changes something.
 */
export function rampedSize(
  phase: Phase,
  ends: RampEnds,
  originals: Originals,
  now: Instant,
): Step<WindowSize | undefined> {
  const { within, without } = ends;
  const [plain, other] = phase.open ? [within, without] : [without, within];
  if (covers(plain, other, originals)) return { value: plain, nextAt: Infinity };

  const asleep = plain !== undefined && asksForZero(plain);
  const capacityOf = (size: WindowSize | undefined): Capacity => {
    const { least, most } = capacityUnder(size, originals);
    // Even beneath an HPA whose min is zero, a wake starts one replica.
    return { least: asleep && most > 0 && originals.replicas > 0 ? Math.max(least, 1) : least, most };
  };
  const atOther = capacityOf(other);
  // A sleeping workload's HPA has no max to ramp from, so it takes that of the other end.
  const atPlain = asleep ? { least: 0, most: atOther.most } : capacityOf(plain);
  const movesMax = plain?.maxReplicas !== undefined || other?.maxReplicas !== undefined;
  const reached = { ...atPlain };
  let nextAt = Infinity;
  for (const ramp of phase.ramps) {
    // A day of 2 between nights of 0 is below an original of 5, yet must not pass through 5 on its way.
    const limit = phase.open ? capacityOf(ends.beside(ramp)) : atOther;
    for (const field of movesMax ? (['least', 'most'] as const) : (['least'] as const)) {
      const [low, high] = [atPlain[field], Math.min(atOther[field], limit[field])];
      if (high <= low) continue;
      const step =
        (ramp.direction === 'in') === phase.open ? stepOf(ramp, high, low, now) : stepOf(ramp, low, high, now);
      reached[field] = Math.max(reached[field], step.value);
      nextAt = Math.min(nextAt, step.nextAt);
    }
  }

  const isAt = ({ least, most }: Capacity): boolean => reached.least === least && (!movesMax || reached.most === most);
  if (isAt(atPlain)) return { value: plain, nextAt };
  if (isAt(atOther)) return { value: other, nextAt };
  const { least, most } = reached;
  if (isCap(within) && (!without || isCap(without))) {
    return { value: { maxReplicas: originals.bounds ? most : least }, nextAt };
  }
  if (!originals.bounds || least === 0) return { value: { replicas: least }, nextAt };
  const floor = within.replicas === undefined ? { minReplicas: least } : { replicas: least };
  return { value: movesMax ? { ...floor, maxReplicas: Math.max(most, least) } : floor, nextAt };
}

/** Even steps on whole seconds, the last of them at the ramp's end. */
function stepOf(ramp: Ramp, from: number, to: number, now: Instant): Step<number> {
  if (now >= ramp.start + ramp.length) return { value: to, nextAt: Infinity };
  const steps = Math.abs(to - from);
  const seconds = Math.ceil(ramp.length / 1000);
  const taken = Math.floor((Math.floor((now - ramp.start) / 1000) * steps) / seconds);
  return {
    value: from + Math.sign(to - from) * taken,
    nextAt: ramp.start + Math.ceil(((taken + 1) * seconds) / steps) * 1000,
  };
}
