import { expect, test } from 'vitest';
import { savingOf } from './saving.js';

const replicas = (count: number | undefined) => ({ type: 'replicas', replicas: count });
const bounds = (min: number, max: number, paused?: boolean) => ({ type: 'bounds', min, max, paused });
const on = (value: boolean) => ({ type: 'switch', on: value });
const free = (size: object) => ({ size, ownership: {} });
const held = (original: object, size: object, wished = size) => ({
  ...free(size),
  holdLabels: { original, held: wished },
});
const applied = { ownership: { replicas: { ours: false, other: { manager: 'helm', throughScale: false } } } };

test.each([
  ['asleep', held(replicas(3), replicas(0)), undefined, [3, 0, false]],
  ['in a peak', held(replicas(3), replicas(8)), undefined, [3, 8, false]],
  ['scaled up by hand', held(replicas(3), replicas(30), replicas(0)), undefined, [3, 30, false]],
  ['given a new original', { ...held(replicas(3), replicas(5), replicas(0)), ...applied }, undefined, undefined],
  ['set by a cron rule, and not held', free(replicas(0)), undefined, undefined],
  ['asleep under an HPA', held(replicas(2), replicas(0)), free(bounds(2, 10)), [2, 0, false]],
  ['asleep under an HPA that ran more', held(replicas(7), replicas(0)), free(bounds(2, 10)), [2, 0, true]],
  ['under a floor, with more load', free(replicas(9)), held(bounds(2, 10), bounds(6, 10)), [2, 6, false]],
  ['under a lower min that it uses', free(replicas(2)), held(bounds(4, 10), bounds(1, 10)), [4, 2, false]],
  ['under a lower min, with more load', free(replicas(6)), held(bounds(4, 10), bounds(1, 10)), undefined],
  ['capped below its min', free(replicas(12)), held(bounds(4, 20), bounds(2, 2)), [4, 2, true]],
  ['capped above its min', free(replicas(8)), held(bounds(4, 20), bounds(4, 8)), [4, 4, true]],
  ['stopped, and woken by a floor', held(replicas(0), replicas(6)), held(bounds(2, 9), bounds(6, 9)), [0, 6, false]],
  ['paused by KEDA', held(replicas(2), replicas(0)), held(bounds(2, 9, false), bounds(2, 9, true)), [2, 0, false]],
  ['idle under KEDA anyway', held(replicas(0), replicas(0)), held(bounds(0, 9, false), bounds(0, 9, true)), undefined],
  ['a switch that is off', held(on(true), on(false)), undefined, [0, 0, false]],
  ['a switch that its owner turned off', held(on(false), on(false)), undefined, undefined],
  ['without a size of its own', held(replicas(undefined), replicas(0)), undefined, [0, 0, false]],
])('a workload that is %s', (_, workload, autoscaler, expected) => {
  const saving = savingOf({ workload, autoscaler, schedules: [] } as any);
  expect(saving && [saving.own, saving.replicas, saving.capped]).toEqual(expected);
});
