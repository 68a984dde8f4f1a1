export const MAX_REPLICAS: number = 2 ** 31 - 1;

export interface Bounds {
  readonly min: number;
  readonly max: number;
  /** Whether the autoscaler is paused at zero replicas. It is absent for one that cannot pause, such as an HPA. */
  readonly paused?: boolean | undefined;
}

/** The size of one object. Its driver says which of the three it has. */
export type Size =
  /** `undefined` means that a custom resource has no size field. */
  | { readonly type: 'replicas'; readonly replicas: number | undefined }
  /** An HPA's minReplicas and maxReplicas, or a ScaledObject's. */
  | ({ readonly type: 'bounds' } & Bounds)
  /** For a kind that only runs or sleeps, such as a CronJob. */
  | { readonly type: 'switch'; readonly on: boolean };

/** What a workload and its HPA have when nothing holds them. */
export interface Originals {
  readonly replicas: number;
  /** A custom resource has no size field, and gets none back. `replicas` is then 1, which is only for arithmetic. */
  readonly unset?: boolean | undefined;
  /** Present if the workload has an HPA. */
  readonly bounds?: Bounds | undefined;
  /** See `KindDetails`. A floor would replace it, so it is what `atLeast` and a percentage go by. */
  readonly activeMin?: number | undefined;
}

/** Each of these is one field of the object, so each can have its own field manager. */
export type SizeField = 'replicas' | 'min' | 'max' | 'on';

export type PerField<T> = Readonly<Partial<Record<SizeField, T>>>;

const FIELDS = { replicas: ['replicas'], bounds: ['min', 'max'], switch: ['on'] } as const;

const PAUSABLE_FIELDS = ['min', 'max', 'on'] as const;

export function fieldsOf(size: Size): readonly SizeField[] {
  return canPause(size) ? PAUSABLE_FIELDS : FIELDS[size.type];
}

export function canPause(size: Size | undefined): boolean {
  return size?.type === 'bounds' && size.paused !== undefined;
}

/** A switch counts as 1 while it is on and 0 while it is off, so a larger value is always more capacity. */
export function fieldValue(size: Size | undefined, field: SizeField): number | undefined {
  if (size?.type !== 'bounds') return replicasOf(size);
  if (field === 'on') return Number(!size.paused);
  return field === 'min' ? size.min : size.max;
}

/** The replicas of a workload. A switch counts as 1 or 0. */
export function replicasOf(size: Size | undefined): number | undefined {
  if (size?.type === 'switch') return Number(size.on);
  return size?.type === 'replicas' ? size.replicas : undefined;
}

export function boundsOf(size: Size | undefined): Bounds | undefined {
  return size?.type === 'bounds' ? size : undefined;
}

/** The size that gives this many replicas to a workload whose size is now `current`. */
export function withReplicas(current: Size, replicas: number | undefined): Size {
  return current.type === 'switch' ? { type: 'switch', on: replicas !== 0 } : { type: 'replicas', replicas };
}

export function withBounds({ min, max, paused }: Bounds): Size {
  return paused === undefined ? { type: 'bounds', min, max } : { type: 'bounds', min, max, paused };
}

export function isUnset(size: Size): boolean {
  return size.type === 'replicas' && size.replicas === undefined;
}

export function sameSize(a: Size | undefined, b: Size | undefined): boolean {
  if (a?.type === 'bounds' && b?.type === 'bounds')
    return a.min === b.min && a.max === b.max && !a.paused === !b.paused;
  return a?.type === b?.type && replicasOf(a) === replicasOf(b);
}

/** Whether the field is larger in `size` than in `original`. Nothing is above an original that is unset. */
export function isRaised(size: Size, original: Size | undefined, field: SizeField): boolean {
  return (fieldValue(size, field) ?? 0) > (fieldValue(original, field) ?? Infinity);
}
