import { expect, test } from 'vitest';
import { AUTOSCALER, assumedKind, DEPLOYMENT, observe } from '../drivers/index.js';
import { afterDecision, decide } from '../engine/index.js';
import { translate } from '../schedules/index.js';
import { DEFAULT_CALENDAR } from '../time/index.js';
import { leavesMoreToDecide } from './after-reconcile.js';

const context = { now: 0, defaultZone: 'UTC', calendar: () => DEFAULT_CALENDAR, assumeFinalizer: true };

const schedule = (name: string, timeZone: string) =>
  translate(
    'ScalingSchedule',
    {
      metadata: { name },
      spec: { timeZone, targets: [{ kind: 'Deployment', name: 'web' }], otherwise: { replicas: 3 } },
    },
    context,
  );

test('a target that an invalid schedule holds, and another wakes, is decided again and gets its own min', () => {
  const invalid = schedule('broken', 'Mars/Olympus');
  const held = (original: string, size: string) => ({
    name: 'web',
    labels: { 'tidewheel.dev/original': original, 'tidewheel.dev/held': size, 'tidewheel.dev/held-by': invalid.holder },
  });
  const workload = observe(assumedKind(DEPLOYMENT), { metadata: held('0', '0'), spec: { replicas: 0 } });
  const scaleTargetRef = { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' };
  const spec = { scaleTargetRef, minReplicas: 5, maxReplicas: 9 };
  const autoscaler = observe(assumedKind(AUTOSCALER), { metadata: held('5-8', '5-9'), spec });
  const target = { ref: workload, workload, autoscaler, schedules: [invalid, schedule('valid', 'UTC')] };

  const first = decide(target, 0);
  expect(leavesMoreToDecide(target, first)).toBe(true);
  const woken = afterDecision(target, first);
  const end = afterDecision(woken, decide(woken, 0));
  expect(end.autoscaler?.size).toMatchObject({ min: 5, max: 9 });
  expect(decide(end, 0).writes).toEqual([]);
});
