import { replicasOf } from '../engine/index.js';
import type { Driver } from './driver.js';
import { type FieldPath, numberAt, patchAt } from './field-path.js';
import { builtInPods, type PodReader } from './pods.js';

const REPLICAS: FieldPath = ['spec', 'replicas'];

/** Deployments and the other built-in kinds with `/scale`. One patch can set their size and labels together. */
export const scaleDriver: Driver = {
  ...replicasAt(REPLICAS),
  useScale: 'withoutLabels',
  readSize: (object) => ({ type: 'replicas', replicas: numberAt(object, REPLICAS) ?? 1 }),
  readPods: builtInPods,
};

/** A custom resource with `/scale`. `specReplicasPath` is from its CRD. It may have no size, and then gets none back. */
export function customScaleDriver(specReplicasPath = '.spec.replicas', readPods?: PodReader): Driver {
  const path = specReplicasPath.split('.').slice(1);
  return {
    ...replicasAt(path),
    useScale: 'always',
    readPods,
    readSize: (object) => ({ type: 'replicas', replicas: numberAt(object, path) }),
  };
}

function replicasAt(path: FieldPath): Omit<Driver, 'useScale' | 'readSize'> {
  return {
    sizeType: 'replicas',
    paths: { replicas: path },
    statedValue: (object) => numberAt(object, path),
    sizePatch: (size) => patchAt(path, replicasOf(size) ?? null),
  };
}
