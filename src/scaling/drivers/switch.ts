import { replicasOf } from '../engine/index.js';
import type { Driver } from './driver.js';
import { type FieldPath, patchAt, valueAt } from './field-path.js';

/**
 * A built-in kind that sleeps while one boolean field has the value `asleep`, such as a CronJob and its `spec.suspend`.
 * The server never leaves the field absent, so the hold labels are enough to bring it back.
 */
export function switchDriver(path: FieldPath, asleep: boolean): Driver {
  return {
    sizeType: 'switch',
    paths: { on: path },
    useScale: 'never',
    readSize: (object) => ({ type: 'switch', on: valueAt(object, path) !== asleep }),
    statedValue: (object) => {
      const value = valueAt(object, path);
      return typeof value === 'boolean' ? Number(value !== asleep) : undefined;
    },
    sizePatch: (size) => patchAt(path, replicasOf(size) === 0 ? asleep : !asleep),
  };
}
