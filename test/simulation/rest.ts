import {
  autoscalerOf,
  deletesVolumes,
  hasStayedOpen,
  holderOf,
  isInLeadTime,
  isInMargin,
  isOpen,
  overrideOn,
  schedulesFor,
  type Window,
  windowsOf,
  windowsOn,
} from './clock-oracle.js';
import { type Ledger, labelled } from './ledger.js';
import { HPA, keyOf, ownersOf, type Server, sizeFields, sizeOf } from './server.js';
import {
  type Ask,
  askOf,
  asksForSleep,
  floorOf,
  inNumbers,
  larger,
  type Own,
  type Sizes,
  sizesUnder,
} from './size-oracle.js';
import { NO_ZONE } from './specs.js';

interface Target extends Own {
  autoscaler: any;
}

/** Once the operator has nothing left to do, a workload and its HPA must be at what the clock asks. */
export function checkAtRest(server: Server, ledger: Ledger, workload: any, now: number): void {
  const override = overrideOn(server, workload, now);
  if (override === 'frozen') return;
  const autoscaler = autoscalerOf(server, workload);
  const objects = [workload, server.get(`${HPA}/${workload.metadata.name}`)].filter(Boolean);
  for (const object of objects) {
    ledger.audit(object);
    checkOwnership(object);
  }
  if (!autoscaler) expectReleased(objects.slice(1));
  const target = {
    workload,
    autoscaler,
    own: ledger.own(workload)[0][0],
    ownBounds: autoscaler && ledger.own(autoscaler)[0],
  };

  const windows = windowsOn(server, workload, now);
  const open = windows.filter((window) => isOpen(window, now));
  const margins = windows.filter((window) => isInMargin(window, now));
  const asked = askOf(open, target);
  const capped = asked !== undefined && asked.replicas === undefined && floorOf(asked) === 0;
  // A max leaves alone a custom resource that has no size.
  const ask = capped && asked.maxReplicas && target.own === undefined && !autoscaler ? undefined : asked;
  const original = sizesUnder(undefined, target);
  const keepsOriginal = override === 'awake' || deletesVolumes(workload);
  const under = (each: Ask | undefined) => {
    const sizes = sizesUnder(each, target);
    return keepsOriginal ? larger(sizes, original) : sizes;
  };

  const holder = [undefined, 'awake'].includes(override)
    ? (holderOf(server, workload) ?? holderOf(server, autoscaler))
    : undefined;
  const invalid = holder?.spec.timeZone === NO_ZONE;
  const suspended = !invalid && holder?.spec.suspend && schedulesFor(server, workload).includes(holder);
  const isAskedFor = ask !== undefined || (open.length > 0 && !asked);
  if (suspended && !(isAskedFor && !keepsOriginal)) {
    if (autoscaler && labelled(autoscaler, 'original')) ledger.zeroMayBeInside(workload);
    if (override === 'awake') expectAtLeast(target, original);
    return;
  }

  if (holder && !invalid && !schedulesFor(server, workload).includes(holder)) {
    // Its schedule has let it go, perhaps by a slip, and may only keep it raised while a window is open.
    const lasts = windowsOf(holder).some((window) => isOpen(window, now) || isInMargin(window, now));
    if (!lasts && !deletesVolumes(workload))
      throw new Error(`wrong size: nothing asks for ${keyOf(workload)}, yet it is held`);
    return;
  }

  let least = under(ask);
  if (invalid) least = larger(least, original);
  const scaledUp = scaleUpOn(workload, ledger, { windows, override, now, unchecked: invalid });
  if (scaledUp !== undefined) least = larger(least, [autoscaler ? 1 : scaledUp]);
  // Lead times and ramps only add capacity. The steps of a ramp are left to the engine's own tests.
  const opensEarly =
    margins.length === 1 && isInLeadTime(margins[0], now) && !asksForSleep(inNumbers(margins[0], target) ?? {});
  const early = opensEarly ? under(askOf([...open, margins[0]], target)) : undefined;
  // A window that would leave the workload stopped has no capacity to add early, even if someone has woken it by hand.
  if (early && !(early[0] === 0 && scaledUp !== undefined)) least = larger(least, early);
  expectAtLeast(target, least);
  const staysUp = deletesVolumes(workload) && sizeOf(workload)[0] > target.own!;
  if (invalid || staysUp || (margins.length > 0 && !(opensEarly && !autoscaler))) return;

  expectSizes(target, keepsOriginal && least[0] === 0 ? [0] : least, (size, wanted) => size === wanted);
  if (least.length === 1) expectReleased(objects.slice(1));
  if (!ask && !opensEarly && scaledUp === undefined) expectReleased(objects);
  if (!opensEarly && !capped && workload.metadata.labels['tidewheel.dev/cap']) {
    throw new Error(`original at risk: no max alone holds ${keyOf(workload)}, yet it is labelled so`);
  }
}

function expectAtLeast(target: Target, least: Sizes): void {
  // The bounds of a sleeping workload's HPA are no capacity.
  expectSizes(target, least[0] === 0 ? [0] : least, (size, wanted) => size >= wanted);
}

function expectSizes(
  { workload, autoscaler }: Target,
  wanted: Sizes,
  fits: (size: number, wanted: number) => boolean,
): void {
  const [replicas = 1] = sizeOf(workload);
  const sizes = autoscaler ? [Math.min(replicas, 1), ...sizeOf(autoscaler)] : [replicas];
  if (wanted.every((size, index) => fits(sizes[index], size))) return;
  throw new Error(`wrong size: ${keyOf(workload)} is at ${sizes}, and the clock asks for ${wanted}`);
}

function expectReleased(objects: any[]): void {
  for (const object of objects) {
    const left = Object.keys(object.metadata.labels).filter((key) =>
      /^tidewheel.dev\/(?!override|allow|stage)/.test(key),
    );
    if (left.length > 0) throw new Error(`wrong size: nothing asks for ${keyOf(object)}, yet it keeps ${left}`);
    if (object.metadata.annotations?.['tidewheel.dev/original-fields'])
      throw new Error(`wrong size: nothing asks for ${keyOf(object)}, yet it keeps its saved fields`);
  }
}

interface Circumstances {
  windows: Window[];
  override: string | undefined;
  now: number;
  /** Its schedule is invalid, so nobody can say when its window closes. */
  unchecked: boolean;
}

/** The scale-up that the workload's label claims, which someone must have made in a window that is still open. */
function scaleUpOn(
  workload: any,
  ledger: Ledger,
  { windows, override, now, unchecked }: Circumstances,
): number | undefined {
  const [size, word, detail] = workload.metadata.labels['tidewheel.dev/scaled-up']?.split('_') ?? [];
  if (size === undefined) return undefined;
  if (!ledger.wasScaledTo(workload, Number(size))) throw new Error(`scale-up invented: ${keyOf(workload)} to ${size}`);
  const since = Date.parse(
    detail.replace(/(....)(..)(..T..)(..)(\d\d)?/, (_, y, m, dh, min, s = '00') => `${y}-${m}-${dh}:${min}:${s}`),
  );
  const stands =
    word === 'over'
      ? detail === override
      : unchecked ||
        hasStayedOpen(
          windows.filter(({ priority }) => priority < Infinity),
          since,
          now,
        );
  if (!stands) throw new Error(`scale-up outlasts its window: ${keyOf(workload)}`);
  return Number(size);
}

/** A server-side apply may meet a conflict only where it would cut held capacity. */
function checkOwnership(object: any): void {
  sizeFields(object.kind).forEach((field, index) => {
    const owns = ownersOf(object.metadata.managedFields, field).some(({ manager }) => manager === 'tidewheel');
    const above = sizeOf(object)[index] > (labelled(object, 'original')?.[index] ?? Infinity);
    if (owns && !above) throw new Error(`deploys blocked: we still own ${field} of ${keyOf(object)}`);
  });
}
