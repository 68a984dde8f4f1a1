// What open windows come to for one target, by the published rules. It imports nothing of the product.
import type { Window } from './clock-oracle.js';
import { isSwitch } from './server.js';

/** Where one is expected, `undefined` stands for the target's own size. */
export interface Ask {
  replicas?: number;
  minReplicas?: number;
  maxReplicas?: number;
}

/** A workload's replicas. Under an HPA: 1 if it runs and 0 if not, and then the HPA's bounds unless it is asleep. */
export type Sizes = number[];

export interface Own {
  workload: any;
  /** The originals. `own` is undefined for a custom resource that has no size. */
  own: number | undefined;
  ownBounds?: number[];
}

export const floorOf = (ask: Ask): number => Math.max(ask.replicas ?? 0, ask.minReplicas ?? 0);
export const asksForSleep = (ask: Ask): boolean => ask.replicas === 0 && floorOf(ask) === 0;

/** What these open windows ask for. */
export function askOf(open: Window[], target: Own): Ask | undefined {
  const top = open.filter(({ priority }) => open.every((other) => other.priority <= priority));
  const ask = combined(open, target);
  // A floor that the target's own size meets holds nothing.
  const isMet = () => covers(undefined, ask, target) && covers(ask, undefined, target) && target.own !== undefined;
  return top.every(({ atLeast }) => atLeast) && isMet() ? undefined : ask;
}

function combined(open: Window[], target: Own): Ask | undefined {
  if (open.length === 0) return undefined;
  const top = Math.max(...open.map(({ priority }) => priority));
  const counted = open.filter(({ priority }) => priority === top);
  const asks = counted.map((window) => inNumbers(window, target));
  const most = (field: string) => asks.flatMap((each) => each?.[field] ?? []).sort((a, b) => b - a)[0];
  const ask = { replicas: most('replicas'), minReplicas: most('minReplicas'), maxReplicas: most('maxReplicas') };
  const keepsOwn = asks.includes(undefined);
  if (keepsOwn && covers(undefined, ask, target)) return undefined;
  const lower = open.filter(({ priority }) => priority < top);
  const below = combined(lower, target);
  const kept = keepingMax(ask, below, target.ownBounds?.[1]);
  if (keepsOwn) return covering(kept, undefined, target);
  return below && counted.every(({ atLeast }) => atLeast) ? covering(kept, below, target) : kept;
}

export function inNumbers(window: Window, { own, ownBounds }: Own): Ask | undefined {
  const { replicas, atLeast, minReplicas, maxReplicas } = window;
  if (atLeast) return { minReplicas: Math.max(atLeast, ownBounds?.[0] ?? 0) };
  if (typeof replicas !== 'string') return { replicas, minReplicas, maxReplicas };
  if (replicas === '0%') return { replicas: 0 };
  const base = own && (ownBounds?.[0] ?? own);
  if (!base || replicas === 'original' || replicas === '100%') return undefined;
  return { replicas: Math.ceil((base * Number.parseInt(replicas, 10)) / 100) };
}

/** Under an HPA whose own max is `ownMax`, a floor keeps the max from below. */
function keepingMax(ask: Ask, below: Ask | undefined, ownMax: number | undefined): Ask {
  if (ownMax === undefined || !below || ask.maxReplicas !== undefined || asksForSleep(ask)) return ask;
  const kept = Math.max(below.maxReplicas ?? ownMax, floorOf(below));
  return below.maxReplicas !== undefined || kept > Math.max(ownMax, floorOf(ask)) ? { ...ask, maxReplicas: kept } : ask;
}

/** The fewest replicas that run, and under an HPA the most. */
function capacity(ask: Ask | undefined, target: Own): number[] {
  const [replicas, min = 1, max = 0] = sizesUnder(ask, target);
  return [replicas * min, max];
}

function covers(a: Ask | undefined, b: Ask | undefined, target: Own): boolean {
  const least = capacity(b, target);
  return capacity(a, target).every((size, index) => size >= least[index]);
}

function covering(a: Ask, b: Ask | undefined, target: Own): Ask | undefined {
  if (covers(a, b, target)) return a;
  if (covers(b, a, target)) return b;
  const [minReplicas, maxReplicas] = larger(capacity(a, target), capacity(b, target));
  return { minReplicas, maxReplicas };
}

export function sizesUnder(ask: Ask | undefined, { workload, own = 1, ownBounds }: Own): Sizes {
  if (isSwitch(workload)) return [ask && asksForSleep(ask) ? 0 : own];
  const floor = ask ? floorOf(ask) : 0;
  if (!ownBounds) return [Math.max(floor, Math.min(ask?.replicas ?? own, ask?.maxReplicas ?? Infinity))];
  const [min, max] = ownBounds;
  if (ask && asksForSleep(ask)) return [0];
  const top = Math.max(floor, ask?.maxReplicas ?? max);
  const bottom =
    (ask?.replicas ?? ask?.minReplicas) === undefined ? Math.min(min, top) : Math.max(floor, Math.min(min, 1));
  return [floor > 0 || own > 0 ? 1 : 0, bottom, top];
}

/** The min of a dormant HPA is no capacity. */
export function larger(a: Sizes, b: Sizes): Sizes {
  const sizes = (a.length > b.length ? a : b).map((_, index) => Math.max(a[index] ?? 0, b[index] ?? 0));
  return a.length === 3 && b.length === 3 && a[0] !== b[0] ? sizes.with(1, (a[0] > b[0] ? a : b)[1]) : sizes;
}
