import type { Instant } from '../time/index.js';
import { formatLabelTime, parseLabelTime } from './label-time.js';
import type { Labels } from './ref.js';
import { canPause, MAX_REPLICAS, type Size, sameSize, withBounds } from './size.js';

export const ORIGINAL_LABEL = 'tidewheel.dev/original';
const HELD_LABEL = 'tidewheel.dev/held';
const HELD_BY_LABEL = 'tidewheel.dev/held-by';
const SCALED_UP_LABEL = 'tidewheel.dev/scaled-up';
const CAP_LABEL = 'tidewheel.dev/cap';
const OLD_MANIFEST_LABEL = 'tidewheel.dev/old-manifest';
const WORKLOAD_ORIGINAL_LABEL = 'tidewheel.dev/workload-original';
/** The uid of the object that the other hold labels were written to. See `needsUidLabel`. */
export const UID_LABEL = 'tidewheel.dev/uid';

/**
 * The chart's MutatingAdmissionPolicy has kept the held size in place of a declared one. Only that policy sets this
 * label, to its release's namespace. We remove it when the hold ends.
 */
export const KEPT_BY_LABEL = 'tidewheel.dev/kept-by';

/**
 * That policy sees one object at a time. So `tidewheel freeze` copies a workload's freeze to its held autoscaler under
 * this name, which only the policy reads. We write nothing during a freeze, so any write of our labels removes it.
 */
export const FROZEN_WITH_LABEL = 'tidewheel.dev/frozen-with-workload';

/** The object's size is in a field that an annotation names, and not in `/scale`. See drivers/saved-fields.ts. */
export const SAVED_FIELDS_LABEL = 'tidewheel.dev/saved-fields';
export const SAVED_FIELDS_ANNOTATION = 'tidewheel.dev/original-fields';

export const HOLD_LABELS: readonly string[] = [
  ORIGINAL_LABEL,
  HELD_LABEL,
  HELD_BY_LABEL,
  SCALED_UP_LABEL,
  CAP_LABEL,
  OLD_MANIFEST_LABEL,
  WORKLOAD_ORIGINAL_LABEL,
  UID_LABEL,
  SAVED_FIELDS_LABEL,
  KEPT_BY_LABEL,
  FROZEN_WITH_LABEL,
];

/** The value of held-by when an override set the size. */
export const OVERRIDE_HOLDER = 'override';

const UNSET = 'unset';
const PAUSED = '-paused';

/** A size that someone set by hand: in the window that was open at `since`, or above the size of an override. */
export type ScaleUp =
  { readonly replicas: number; readonly since: Instant } | { readonly replicas: number; readonly override: number };

/** What a held object carries in its labels, so that any process can go on from where another stopped. */
export interface HoldLabels {
  readonly original: Size;
  /**
   * The size that we last set or found. Field ownership cannot tell a new size from an old one that another manager
   * still owns, so only a size that differs from this one can become the original.
   */
  readonly held?: Size | undefined;
  /** The schedule whose window set the size. If that schedule is suspended, the target stays as it is. */
  readonly heldBy?: string | undefined;
  readonly scaledUp?: ScaleUp | undefined;
  /** Set while only a max applies. If someone sets a size below this one, or wakes the workload, that is its original. */
  readonly cap?: number | undefined;
  /** The last applied manifest already said 0 before we scaled to 0. So it is not a request to make 0 the original. */
  readonly oldManifest?: boolean | undefined;
  /** On an autoscaler that we have paused: a second copy of its workload's original. See `recoverFromAutoscaler`. */
  readonly workloadOriginal?: number | undefined;
}

/** As in a label: `3`, `2-10`, `2-10-paused` or `unset`. A switch is `true` while it is off, like a CronJob's `suspend`. */
export function formatSize(size: Size): string {
  if (size.type === 'bounds') return `${size.min}-${size.max}${size.paused ? PAUSED : ''}`;
  return size.type === 'switch' ? String(!size.on) : String(size.replicas ?? UNSET);
}

/** A number of replicas, as a label or an annotation has it. */
export function parseCount(text: string | undefined): number | undefined {
  return text !== undefined && /^\d+$/.test(text) && Number(text) <= MAX_REPLICAS ? Number(text) : undefined;
}

function parseSize(text: string | undefined, like: Size, mayBeUnset: boolean): Size | undefined {
  const { type } = like;
  if (text === undefined) return undefined;
  if (type === 'switch') return /^(true|false)$/i.test(text) ? { type, on: !/^true$/i.test(text) } : undefined;
  if (type === 'bounds') {
    const paused = canPause(like) ? text.endsWith(PAUSED) : undefined;
    const [min, max, ...more] = (paused ? text.slice(0, -PAUSED.length) : text).split('-').map(parseCount);
    const isValid = min !== undefined && max !== undefined && min <= max && more.length === 0;
    return isValid ? withBounds({ min, max, paused }) : undefined;
  }
  const replicas = parseCount(text);
  return replicas !== undefined || (mayBeUnset && text === UNSET) ? { type, replicas } : undefined;
}

/** Such as `30_since_20270104T2215Z` or `30_over_6`. */
function formatScaleUp(scaleUp: ScaleUp): string {
  return `${scaleUp.replicas}_${'since' in scaleUp ? `since_${formatLabelTime(scaleUp.since)}` : `over_${scaleUp.override}`}`;
}

function parseScaleUp(text: string | undefined): ScaleUp | undefined {
  if (text === undefined) return undefined;
  const [, replicas, time, override] = /^(\d{1,9})_(?:since_(.+)|over_(\d+))$/.exec(text) ?? [];
  if (override !== undefined) return { replicas: Number(replicas), override: Number(override) };
  const since = time === undefined ? undefined : parseLabelTime(time);
  return since === undefined ? undefined : { replicas: Number(replicas), since };
}

/** Undefined if there is no original, or it is not a size of the same type as `like`. */
export function readHoldLabels(labels: Labels, like: Size, mayBeUnset: boolean): HoldLabels | undefined {
  const original = parseSize(labels[ORIGINAL_LABEL], like, mayBeUnset);
  return (
    original && {
      original,
      held: parseSize(labels[HELD_LABEL], like, mayBeUnset),
      heldBy: labels[HELD_BY_LABEL],
      scaledUp: parseScaleUp(labels[SCALED_UP_LABEL]),
      cap: like.type === 'replicas' ? parseCount(labels[CAP_LABEL]) : undefined,
      oldManifest: labels[OLD_MANIFEST_LABEL] === 'true' || undefined,
      workloadOriginal: canPause(like) ? parseCount(labels[WORKLOAD_ORIGINAL_LABEL]) : undefined,
    }
  );
}

/** The labels of a merge patch that sets `holdLabels`, or with `null` removes them. */
export function holdLabelsPatch(
  holdLabels: HoldLabels | null,
  uid?: string,
  savesFields = false,
): Record<string, string | null> {
  return {
    [ORIGINAL_LABEL]: holdLabels && formatSize(holdLabels.original),
    [HELD_LABEL]: holdLabels?.held ? formatSize(holdLabels.held) : null,
    [HELD_BY_LABEL]: holdLabels?.heldBy ?? null,
    [SCALED_UP_LABEL]: holdLabels?.scaledUp ? formatScaleUp(holdLabels.scaledUp) : null,
    [CAP_LABEL]: holdLabels?.cap?.toString() ?? null,
    [OLD_MANIFEST_LABEL]: holdLabels?.oldManifest ? 'true' : null,
    [WORKLOAD_ORIGINAL_LABEL]: holdLabels?.workloadOriginal?.toString() ?? null,
    [UID_LABEL]: (holdLabels && uid) ?? null,
    [SAVED_FIELDS_LABEL]: holdLabels && savesFields ? 'true' : null,
    [FROZEN_WITH_LABEL]: null,
    ...(!holdLabels && { [KEPT_BY_LABEL]: null }),
  };
}

export function sameHoldLabels(a: HoldLabels | undefined, b: HoldLabels | undefined): boolean {
  return (
    sameSize(a?.original, b?.original) &&
    sameSize(a?.held, b?.held) &&
    a?.heldBy === b?.heldBy &&
    a?.cap === b?.cap &&
    a?.workloadOriginal === b?.workloadOriginal &&
    !a?.oldManifest === !b?.oldManifest &&
    (a?.scaledUp && formatScaleUp(a.scaledUp)) === (b?.scaledUp && formatScaleUp(b.scaledUp))
  );
}
