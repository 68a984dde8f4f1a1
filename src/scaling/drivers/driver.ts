import type { Kind, ObjectMeta } from '../../kube/index.js';
import type { KindDetails, PerField, PodCounts, SavedFields, Size, SizeField, TargetType } from '../engine/index.js';
import type { FieldPath } from './field-path.js';

/** A stored object of any kind of target, or a manifest of one. */
export interface TargetObject {
  metadata: Partial<ObjectMeta> & { name: string };
  spec?: unknown;
  status?: unknown;
}

export interface ScaleTargetRef {
  apiVersion?: string;
  kind?: string;
  name?: string;
}

/** One way of scaling. A driver is pure: it knows where a kind keeps its size, and sends no request. */
export interface Driver {
  readonly sizeType: Size['type'];
  /** The only fields that Tidewheel may change, besides its labels. The chart's admission policy is made from them. */
  readonly paths: PerField<FieldPath>;
  /** Further fields that it may change, which have no part of the size to themselves. */
  readonly otherPaths?: readonly FieldPath[];
  /** Set if `managedFields` record the size as part of a map that is owned as a whole. */
  readonly ownedAt?: FieldPath;
  /** Whether a size is written through `/scale`: never, when no label changes with it, or always. */
  readonly useScale: 'never' | 'withoutLabels' | 'always';
  /** The object's size, with the server's default in place of a field that is missing. */
  readSize(object: TargetObject): Size;
  /** What the object says for one field, counted as `fieldValue` does. Undefined if it leaves the field out. */
  statedValue(object: object, field: SizeField): number | undefined;
  /** A merge patch that sets the size. A driver with `fields` is given what the owner had in them. */
  sizePatch(size: Size, saved?: SavedFields): object;
  /** Set if a size does not tell what the fields held, so that they must be saved to come back exactly. */
  readonly fields?: FieldScaling;
  /** Another driver for this object, if it keeps its size in another field than most of its kind. */
  variantFor?(object: TargetObject): Driver | undefined;
  /** What else decisions must know of the object. `was` has its owner's values, if the driver has `fields`. */
  detailsOf?(object: TargetObject, was: SavedFields['was'] | undefined): KindDetails | undefined;
  /** What its status says of its pods. A driver that cannot tell leaves this out. */
  readPods?(object: TargetObject, size: Size): PodCounts | undefined;
  /** The workload that this object scales, if it is an autoscaler. */
  scaleTargetRef?(object: TargetObject): ScaleTargetRef;
}

export interface FieldScaling {
  /** Data from which `driverOfRule` makes the same driver again. */
  readonly rule: object;
  /** The type that each field must have, by its JSON pointer. */
  readonly types: Readonly<Record<string, 'string' | 'number' | 'boolean' | 'count'>>;
  /** The fields' values at `size`. Wherever the owner's value gives that size, it is the owner's. */
  valuesAt(size: Size, was: SavedFields['was']): SavedFields['was'];
}

/** A kind of target, and how to scale it. */
export interface ScalableKind {
  readonly type: TargetType;
  readonly driver: Driver;
  /** For objects that are held without saved fields, although `driver` saves them. Format version 1 held all so. */
  readonly plainDriver?: Driver | undefined;
  /** Why no object of the kind is scaled. Those that are held already get their originals back. */
  readonly refusal?: string | undefined;
  /** Its stage under `kind: "*"`. */
  readonly stage?: number | undefined;
  /** Selects the pods of the object with this name. A kind whose objects have a selector needs none. */
  readonly podSelector?: ((name: string) => string) | undefined;
  /** The kind has `/scale`, and a write through it leaves `managedFields` as they are, as before Kubernetes 1.22. */
  readonly scaleIsUntracked?: boolean;
}

/** A kind of target in the API version that one cluster serves. */
export interface ServedKind extends ScalableKind {
  readonly resource: Kind;
}
