import { isDeepStrictEqual } from 'node:util';
import {
  type KindDetails,
  type ObservedObject,
  type Obstacle,
  ORIGINAL_LABEL,
  SAVED_FIELDS_ANNOTATION,
  SAVED_FIELDS_LABEL,
  type SavedFields,
  type TargetRef,
} from '../engine/index.js';
import type { Driver, ScalableKind, TargetObject } from './driver.js';
import { typeOf } from './kind-spec.js';
import { knownKind } from './known-kinds.js';
import { hasDowntimeSize, pauseBeforeDownscaler, peerOriginalOf } from './peer-originals.js';
import { driverOfRule, ownersFields, parseSavedFields, wrongTypeIn } from './saved-fields.js';

interface DriverChoice {
  readonly driver: Driver;
  readonly saved?: SavedFields | undefined;
  /** Its hold labels say that its fields were saved, and the annotation with them is missing or broken. */
  readonly lostFields?: boolean | undefined;
}

const LOST_FIELDS = `its annotation ${SAVED_FIELDS_ANNOTATION} is missing or broken, so it is unknown which field to restore. Set its size by hand, and remove its label ${ORIGINAL_LABEL}.`;

function usualDriver({ driver }: ScalableKind, object: TargetObject): Driver {
  return driver.variantFor?.(object) ?? driver;
}

/** A held object goes back through the field that it was taken from, whatever is known of its kind by now. */
export function chooseDriver(kind: ScalableKind, object: TargetObject, copied: boolean | undefined): DriverChoice {
  const { labels, annotations } = object.metadata;
  if (labels?.[ORIGINAL_LABEL] === undefined) return { driver: usualDriver(kind, object) };
  const text = annotations?.[SAVED_FIELDS_ANNOTATION];
  const saved = text === undefined ? undefined : parseSavedFields(kind.type, text);
  if (saved) return { driver: driverOfRule(saved.rule, kind), saved };
  if (copied) return { driver: usualDriver(kind, object) };
  return labels[SAVED_FIELDS_LABEL] === undefined
    ? { driver: kind.plainDriver ?? usualDriver(kind, object) }
    : { driver: usualDriver(kind, object), lostFields: true };
}

/** Undefined for most objects of the built-in kinds. */
export function detailsOf(
  kind: ScalableKind,
  { driver, saved, lostFields }: DriverChoice,
  object: TargetObject,
  observed: ObservedObject,
): KindDetails | undefined {
  const wrongType = driver.fields && wrongTypeIn(driver.fields, object);
  const usual = usualDriver(kind, object);
  const heldByFormerField = driver !== usual && !isDeepStrictEqual(driver.paths, usual.paths);
  // A peer's annotation is about the usual field, so it waits until a hold through another field has ended.
  const peerOriginal = heldByFormerField ? undefined : peerOriginalOf(object, driver, observed.size);
  const found = driver.fields && !wrongType ? ownersFields(driver.fields, object, observed, saved) : undefined;
  const ownPause = found && typeof peerOriginal === 'object' && pauseBeforeDownscaler(object, observed);
  const savedFields = found && ownPause ? { ...found, was: { ...found.was, ...ownPause } } : found;
  const own = driver.detailsOf?.(object, savedFields?.was);
  const unreadable = lostFields ? LOST_FIELDS : wrongType;
  const refused: Obstacle | undefined = kind.refusal ? { type: 'Refused', complaint: kind.refusal } : own?.obstacle;
  const obstacle: Obstacle | undefined = unreadable ? { type: 'Unreadable', complaint: unreadable } : refused;
  const scalesOtherField = observed.scales && knownKind(observed.scales.type)?.scaleIsOtherField;
  const parent = own?.parent ?? strimziOwnerOf(object);
  if (!savedFields && !obstacle && !heldByFormerField && !scalesOtherField && !parent && !peerOriginal) return own;
  const mayBeAwake = peerOriginal && !hasDowntimeSize(object, driver, observed.size);
  return { ...own, savedFields, obstacle, heldByFormerField, scalesOtherField, parent, peerOriginal, mayBeAwake };
}

/** Strimzi manages what it owns, although its owner references do not call it the controller. */
function strimziOwnerOf({ metadata: { namespace = 'default', ownerReferences } }: TargetObject): TargetRef | undefined {
  const owner = ownerReferences?.find(({ apiVersion }) => apiVersion?.startsWith('kafka.strimzi.io/'));
  return owner && { type: typeOf('kafka.strimzi.io', owner.kind), namespace, name: owner.name };
}
