import { boundsOf, type FieldValue, type SavedFields, type Size, withBounds } from '../engine/index.js';
import type { Driver } from './driver.js';
import { writingFields } from './field.js';
import { numberAt, pathOf, valueAt } from './field-path.js';
import { conditionOf } from './pods.js';

const MIN = '/spec/minReplicaCount';
const MAX = '/spec/maxReplicaCount';
const IDLE = '/spec/idleReplicaCount';
export const PAUSED_REPLICAS = '/metadata/annotations/autoscaling.keda.sh~1paused-replicas';
const PAUSED = pathOf('/metadata/annotations/autoscaling.keda.sh~1paused');

const DEFAULT_MAX = 100;

type Read = (pointer: string) => unknown;

/** While no trigger is active, `idleReplicaCount` beats `minReplicaCount`. So where it is set, it is the real min. */
function sizeFrom(read: Read): Size {
  const count = (pointer: string): number | undefined => numberAt(read(pointer), []);
  return withBounds({
    min: count(IDLE) ?? count(MIN) ?? 0,
    max: count(MAX) ?? DEFAULT_MAX,
    paused: read(PAUSED_REPLICAS) === '0',
  });
}

function valuesAt(size: Size, was: SavedFields['was']): SavedFields['was'] {
  const had = (pointer: string): FieldValue => was[pointer] ?? null;
  const [own, wanted] = [boundsOf(sizeFrom(had)), boundsOf(size)];
  if (!own || !wanted) return was;
  const keepsMin = wanted.min === own.min;
  // KEDA refuses a minReplicaCount above the max, which one that lies behind an idleReplicaCount could be.
  const ownMin = Number(had(MIN)) > wanted.max ? wanted.max : had(MIN);
  return {
    [MIN]: keepsMin ? ownMin : wanted.min,
    [IDLE]: keepsMin ? had(IDLE) : null,
    [MAX]: wanted.max === own.max ? had(MAX) : wanted.max,
    [PAUSED_REPLICAS]: wanted.paused ? '0' : own.paused ? null : had(PAUSED_REPLICAS),
  };
}

export const KEDA_RULE = { autoscaler: 'keda' } as const;

/** A ScaledObject is an autoscaler, like an HPA. It also wakes a workload from zero, so it is paused for the night. */
export const scaledObjectDriver: Driver = {
  sizeType: 'bounds',
  paths: { min: pathOf(MIN), max: pathOf(MAX), on: pathOf(PAUSED_REPLICAS) },
  otherPaths: [pathOf(IDLE)],
  readSize: (object) => sizeFrom((pointer) => valueAt(object, pathOf(pointer))),
  statedValue: (object, field): number | undefined => {
    if (field === 'max') return numberAt(object, pathOf(MAX));
    if (field === 'min') return numberAt(object, pathOf(IDLE)) ?? numberAt(object, pathOf(MIN));
    const pausedAt = valueAt(object, pathOf(PAUSED_REPLICAS));
    return pausedAt === undefined ? undefined : Number(pausedAt !== '0');
  },
  ...writingFields({
    rule: KEDA_RULE,
    types: { [MIN]: 'count', [MAX]: 'count', [IDLE]: 'count', [PAUSED_REPLICAS]: 'string' },
    valuesAt,
  }),
  detailsOf: (object, was) => ({
    // KEDA takes any value of `paused` that is not a spelling of false for true.
    pinned:
      (was?.[PAUSED_REPLICAS] ?? '0') !== '0' ||
      !/^(0|f|F|false|False|FALSE)$/.test(String(valueAt(object, PAUSED) ?? 'false')),
    activeMin: typeof was?.[IDLE] === 'number' ? Number(was[MIN]) : undefined,
    // KEDA records the count once it has stopped its scalers and scaled the workload.
    isActive: conditionOf(object, 'Ready') !== undefined && numberAt(object, ['status', 'pausedReplicaCount']) !== 0,
  }),
  scaleTargetRef: (object) => {
    const { apiVersion, kind, name } = Object(valueAt(object, ['spec', 'scaleTargetRef']));
    return { apiVersion: apiVersion || 'apps/v1', kind: kind || 'Deployment', name };
  },
};

/** Whether a ScaledObject owns the object, as one does the HPA that KEDA makes for it. */
export function isOwnedByKeda({ controller }: { readonly controller?: string | undefined }): boolean {
  return controller?.startsWith('ScaledObject/') === true;
}
