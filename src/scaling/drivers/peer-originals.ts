// Originals that another tool has saved in an annotation of the object. engine/relabel.ts moves them into hold labels.

import {
  canPause,
  type FieldValue,
  fieldValue,
  type KindDetails,
  type ObservedObject,
  parseCount,
  type Size,
  withBounds,
  withReplicas,
} from '../engine/index.js';
import type { Driver, TargetObject } from './driver.js';
import { fieldDriver } from './field.js';
import { pathOf, pointerOf, valueAt } from './field-path.js';
import { PAUSED_REPLICAS } from './keda.js';
import { parseLastApplied } from './last-applied.js';
import { APPLIES_FILES, COPIES_LIVE_SIZES, fieldsAt, type ManagedEntry } from './managed-fields.js';

/** Both downscalers write this when they put an object to sleep. */
export const DOWNSCALER_ORIGINAL = 'downscaler/original-replicas';
/** `tidewheel import --apply` writes this, for a tool that keeps its originals where the operator does not read. */
export const IMPORTED_ORIGINAL = 'tidewheel.dev/imported-original';

/** The annotations of a merge patch that removes both. The chart's admission policy allows only their removal. */
export const WITHOUT_PEER_ORIGINALS = { [DOWNSCALER_ORIGINAL]: null, [IMPORTED_ORIGINAL]: null } as const;

/** Each downscaler puts a DaemonSet to sleep with a node selector of its own. */
const DAEMON_SET_SWITCHES = ['kube-downscaler-non-existent', 'downscaler/match-none'].map((key) => {
  const path = ['spec', 'template', 'spec', 'nodeSelector', key];
  return { path, driver: fieldDriver({ switch: { path: pointerOf(path), asleep: 'true' } }) };
});

/** A DaemonSet that has a downscaler's node selector can wake only by losing that one. */
export function downscalerSwitchOf(daemonSet: TargetObject): Driver | undefined {
  return DAEMON_SET_SWITCHES.find(({ path }) => valueAt(daemonSet, path) === 'true')?.driver;
}

/** The field managers of the object's size. */
export function sizeManagers({ metadata }: TargetObject, { paths }: Driver): string[] {
  const owns = (entry: ManagedEntry): boolean => Object.values(paths).some((path) => fieldsAt(entry, path));
  return (metadata.managedFields ?? []).filter(owns).map(({ manager = '' }) => manager);
}

/** `setBy` is the field manager that put the object to sleep. Once another has set the size, the value is out of date. */
export function formatImportedOriginal(replicas: number, setBy: string | undefined): string {
  return JSON.stringify({ replicas, setBy });
}

/** Undefined for an object with neither annotation, and for one whose annotation is not a size. */
export function peerOriginalOf(object: TargetObject, driver: Driver, size: Size): KindDetails['peerOriginal'] {
  const { annotations } = object.metadata;
  const key = annotations?.[IMPORTED_ORIGINAL] === undefined ? DOWNSCALER_ORIGINAL : IMPORTED_ORIGINAL;
  const text = annotations?.[key];
  if (text === undefined) return undefined;
  if (wasRevived(object, key)) return 'stale';
  if (key === DOWNSCALER_ORIGINAL) return downscalerOriginal(text.trim(), size);

  const { replicas, setBy }: { replicas?: unknown; setBy?: unknown } = parseLastApplied(text) ?? {};
  const count = parseCount(String(replicas));
  if (count === undefined || size.type === 'bounds') return undefined;
  const isCurrent = typeof setBy !== 'string' || sizeManagers(object, driver).includes(setBy);
  return isCurrent ? withReplicas(size, count) : 'stale';
}

/**
 * Whether a downscaler is known to have given the object the size that it has. The Python one leaves its annotation for
 * good on a workload that someone has resized, so a size below the saved one need not be a sleeping one.
 */
export function hasDowntimeSize(object: TargetObject, driver: Driver, size: Size): boolean {
  const { annotations = {}, managedFields = [] } = object.metadata;
  const count = size.type === 'switch' || canPause(size) ? 0 : fieldValue(size, 'min');
  if (count === 0 || managedFields.length === 0) return true;
  const stated = annotations['downscaler/downtime-replicas'] ?? annotations['downscaler/downscale-replicas'];
  if (stated !== undefined) return parseCount(stated.trim()) === count;
  // A downscaler writes the size and the annotation together. So does a manifest that was exported with both.
  const { manager = '' } =
    managedFields.find((entry) => fieldsAt(entry, ['metadata', 'annotations', DOWNSCALER_ORIGINAL])) ?? {};
  const deploys = APPLIES_FILES.test(manager) || COPIES_LIVE_SIZES.test(manager);
  return !deploys && sizeManagers(object, driver).includes(manager);
}

/** A Deployment's old ReplicaSets keep its old annotations, and `kubectl rollout undo` copies them back. */
function wasRevived({ metadata: { managedFields = [] } }: TargetObject, key: string): boolean {
  return managedFields.some(
    (entry) =>
      entry.operation === 'Update' &&
      /^kubectl(-rollout)?$/.test(entry.manager ?? '') &&
      fieldsAt(entry, ['metadata', 'annotations', key]),
  );
}

function downscalerOriginal(text: string, size: Size): Size | undefined {
  const count = parseCount(text);
  // For a switch, the Go downscaler saves whether it was asleep, and the Python one saves 1.
  if (size.type === 'switch' && /^(true|false)$/.test(text)) return { type: 'switch', on: text === 'false' };
  if (size.type !== 'bounds') return count === undefined ? undefined : withReplicas(size, count);
  if (size.paused === undefined) return count ? withBounds({ ...size, min: Math.min(count, size.max) }) : undefined;
  // On a ScaledObject it is the owner's own pause, or -1 for none.
  return count === undefined && text !== '-1' ? undefined : withBounds({ ...size, paused: count === 0 });
}

/** What the owner of a ScaledObject had in the field that a downscaler has overwritten with its own pause. */
export function pauseBeforeDownscaler(
  object: TargetObject,
  { size }: ObservedObject,
): Record<string, FieldValue> | undefined {
  if (size.type !== 'bounds' || valueAt(object, pathOf(PAUSED_REPLICAS)) === undefined) return undefined;
  const text = object.metadata.annotations?.[DOWNSCALER_ORIGINAL]?.trim();
  return text === undefined ? undefined : { [PAUSED_REPLICAS]: text === '-1' ? null : text };
}
