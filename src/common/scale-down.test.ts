import { expect, test } from 'vitest';
import { DELETION_COST, holdsNode, keepPriority, scaleDownOrder } from './scale-down.js';

function pod(
  name: string,
  kind: string,
  { cost = '', ready = 'True', apiVersion = 'apps/v1', phase = 'Running' } = {},
) {
  const ownerReferences = [{ apiVersion, kind, name: 'db', controller: true }];
  return {
    metadata: { name, ownerReferences, annotations: cost ? { [DELETION_COST]: cost } : undefined },
    status: { phase, conditions: [{ type: 'Ready', status: ready }] },
  } as any;
}

const firstToLast = (...pods: any[]) =>
  pods
    .sort((a, b) => keepPriority(scaleDownOrder(a)) - keepPriority(scaleDownOrder(b)))
    .map(({ metadata }) => metadata.name);

test('a ReplicaSet removes an unready pod first, and then the lowest cost', () => {
  const order = firstToLast(
    pod('high', 'ReplicaSet', { cost: '1' }),
    pod('none', 'ReplicaSet'),
    pod('lowest', 'ReplicaSet', { cost: '-2147483648' }),
    pod('unready', 'ReplicaSet', { cost: '2147483647', ready: 'False' }),
  );
  expect(order).toEqual(['unready', 'lowest', 'none', 'high']);
});

test('a StatefulSet removes its highest ordinal first, whatever the costs and readiness', () => {
  const order = firstToLast(
    pod('db-2', 'StatefulSet', { cost: '-5' }),
    pod('db-9', 'StatefulSet', { ready: 'False' }),
    pod('db-10', 'StatefulSet', { cost: '5' }),
  );
  expect(order).toEqual(['db-10', 'db-9', 'db-2']);
});

test('a custom kind that is named StatefulSet does not go by ordinals', () => {
  expect(scaleDownOrder(pod('db-1', 'StatefulSet', { apiVersion: 'example.com/v1' })).by).toBe('cost');
});

test.each([
  ['ReplicaSet', 'Running', true],
  ['Job', 'Succeeded', false],
  ['DaemonSet', 'Running', false],
  ['Node', 'Running', false],
])('a pod of a %s in phase %s holds its node: %s', (kind, phase, expected) => {
  expect(holdsNode(pod('a', kind, { phase }))).toBe(expected);
});
