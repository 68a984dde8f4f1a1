import { expect, test } from 'vitest';
import { fatesOf, podFacts } from './pod-fates.js';

const HOUR = 3_600_000;
const row = (sizes: Record<number, number>, more = {}): any => ({
  steps: Object.entries(sizes).map(([hour, size]) => [Number(hour) * HOUR, size]),
  ...more,
});

test.each([
  ['no schedule', [0, 0], undefined, ['lasting', 'lasting']],
  ['costs tell who goes, and when', [1, -1, -2], row({ 0: 3, 5: 2, 7: 1 }), ['lasting', 7, 5]],
  ['equal costs tell nothing', [0, 0, 0], row({ 0: 3, 5: 1 }), ['unsure', 'unsure', 'unsure']],
  ['zero takes all', [0, 0], row({ 0: 2, 5: 0 }), [5, 5]],
  ['a fall after tomorrow', [1, -1], row({ 0: 2, 25: 0 }), ['lasting', 'lasting']],
  ['an HPA may keep more than its min', [1, -1], row({ 0: 2, 5: 1 }, { autoscaled: true }), ['lasting', 'unsure']],
  ['an unreadable schedule', [0], row({}, { cut: { why: 'unreadable' } }), ['unsure']],
])('%s', (_, priorities, plan, expected) => {
  const fates = fatesOf(priorities, plan, 0);
  const outcomes = priorities.map((priority) => fates.get(priority)!);
  expect(outcomes.map(({ fate, leavesAt }) => (leavesAt ? leavesAt / HOUR : fate))).toEqual(expected);
});

function facts(name: string, kind: string, nodeName?: string) {
  const ownerReferences = [{ apiVersion: 'apps/v1', kind, name: 'db', controller: true }];
  return podFacts({ metadata: { name, namespace: 'shop', ownerReferences }, spec: { nodeName } } as any);
}

test('a pending pod keeps its place in a StatefulSet, and has none in a ReplicaSet', () => {
  const pods = [facts('db-0', 'StatefulSet', 'a'), facts('db-1', 'StatefulSet'), facts('db-2', 'StatefulSet', 'a')];
  const priorities = pods.flatMap(({ priority }) => priority ?? []);
  expect(pods[2]!.workload).toBe('shop/statefulset.apps/db');
  expect(fatesOf(priorities, row({ 0: 3, 5: 2 }), 0).get(pods[2]!.priority!)).toEqual({
    fate: 'leaving',
    leavesAt: 5 * HOUR,
  });
  expect(facts('web-x', 'ReplicaSet').priority).toBeUndefined();
});
