// Who set a size, where `managedFields` cannot say. Kubernetes 1.16 and 1.17 keep them only for an object that has had
// a server-side apply, and an object that has none stays so on later versions. Before 1.22 a write through `/scale`
// leaves them as they are, so a size's recorded owner may have set an earlier value.

import { fieldValue, type HoldLabels, type Ownership, type SizeField } from '../engine/index.js';
import type { Driver, TargetObject } from './driver.js';
import { LAST_APPLIED, lastAppliedManifest, parseLastApplied } from './last-applied.js';
import { fieldsAt, isOurs } from './managed-fields.js';

export const DECLARED: Ownership = { ours: false, other: { manager: 'unknown', throughScale: false } };

/**
 * The held label has the value that we last set, so any other value is someone else's. In doubt it counts as a write
 * through `/scale`. That keeps the original, lets a scale-up last until the window closes, and undoes a scale-down.
 */
export function inferredOwnership(
  driver: Driver,
  object: TargetObject,
  field: SizeField,
  holdLabels: HoldLabels | undefined,
): Ownership {
  const value = fieldValue(driver.readSize(object), field);
  if (!holdLabels?.held || value === fieldValue(holdLabels.held, field)) {
    const { managedFields = [] } = object.metadata;
    return {
      ours: managedFields.some(
        (entry) => isOurs(entry) && fieldsAt(entry, driver.ownedAt ?? driver.paths[field] ?? []),
      ),
    };
  }
  // An HPA or a CronJob has no `/scale`, so only an edit or a manifest can have changed it.
  if (driver.useScale === 'never') return DECLARED;

  // The manifest may be old and match the size by chance. So it may raise the original, and never lower it.
  const manifest = appliedManifest(object);
  const raises = (value ?? 0) > (fieldValue(holdLabels.original, field) ?? 0);
  return raises && manifest && driver.statedValue(manifest, field) === value ? DECLARED : { ours: false };
}

/** Without `managedFields` there is no telling when the manifest was applied. */
function appliedManifest({ metadata }: TargetObject): object | undefined {
  const text = metadata.annotations?.[LAST_APPLIED];
  return text && !metadata.managedFields?.length ? parseLastApplied(text) : lastAppliedManifest(metadata);
}
