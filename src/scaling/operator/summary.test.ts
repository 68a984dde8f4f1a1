import { expect, test } from 'vitest';
import { EVERY_NAMESPACE } from '../cluster/access.js';
import { ClusterModel } from '../cluster/index.js';
import { targetType } from '../drivers/index.js';
import { targetKey } from '../engine/index.js';
import { StageGates } from '../readiness/index.js';
import { summarize } from './summary.js';
import { TargetStates } from './target-state.js';

const NOON = Date.UTC(2027, 0, 4, 12);

test('a kind that is still being listed stays among those that a schedule holds', () => {
  const model = new ClusterModel({}, () => NOON);
  const type = targetType('Rollout', 'argoproj.io/v1alpha1')!;
  const targets = [{ apiVersion: 'argoproj.io/v1alpha1', kind: 'Rollout', name: 'web' }];
  model.setScheduleObject('ScalingSchedule', {
    metadata: { namespace: 'shop', name: 'night', uid: 'uid' },
    spec: { timeZone: 'UTC', targets, otherwise: { replicas: 0 } },
    status: { heldKinds: [type.id] },
  } as any);
  model.setAccess(type, new Map([[EVERY_NAMESPACE, 'pending']]));
  const states = new TargetStates();
  const ref = { type, namespace: 'shop', name: 'web' };
  states.markQueued(targetKey(ref), ref);
  const summaryAt = (now: number) =>
    summarize(
      model.schedules.get('ScalingSchedule/shop/night')!,
      { model, states, ownershipProblems: new Map(), gates: new StageGates(model), readiness: {} as any },
      now,
    );

  expect(summaryAt(NOON)).toEqual({ waitUntil: NOON + 30_000 });
  expect(summaryAt(NOON + 30_000)).toMatchObject({
    problems: [{ reason: 'Overdue' }],
    heldKinds: [type.id],
    released: false,
  });
});
