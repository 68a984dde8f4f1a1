import { fieldValue } from '../engine/index.js';
import type { Driver } from './driver.js';
import { type FieldPath, numberAt, valueAt } from './field-path.js';

const MIN: FieldPath = ['spec', 'minReplicas'];
const MAX: FieldPath = ['spec', 'maxReplicas'];

/** An HPA's size is its bounds. These fields are the same in every API version. */
export const hpaDriver: Driver = {
  sizeType: 'bounds',
  paths: { min: MIN, max: MAX },
  useScale: 'never',
  readSize: (object) => ({ type: 'bounds', min: numberAt(object, MIN) ?? 1, max: numberAt(object, MAX) ?? 1 }),
  statedValue: (object, field) => numberAt(object, field === 'min' ? MIN : MAX),
  sizePatch: (size) => ({ spec: { minReplicas: fieldValue(size, 'min'), maxReplicas: fieldValue(size, 'max') } }),
  scaleTargetRef: (object) => valueAt(object, ['spec', 'scaleTargetRef']) ?? {},
};
