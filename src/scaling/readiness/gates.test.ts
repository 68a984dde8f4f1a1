import { expect, test } from 'vitest';
import { deployment, statefulSet } from '../../../test/support/fixtures.js';
import { ApiError } from '../../kube/index.js';
import { ClusterModel } from '../cluster/index.js';
import { assumedKind, kindOfSpec, observe, targetType } from '../drivers/index.js';
import { decide } from '../engine/index.js';
import { StageGates } from './gates.js';

const NOON = Date.parse('2027-01-04T12:00:00Z');
const CLUSTER = targetType('Cluster', 'postgresql.cnpg.io/v1')!;

/** What the sleeping Deployment `web` waits for, once its schedule asks for originals. */
function waitOfWeb(others: any[], { heldBy = '', status = {}, prepare = (_: ClusterModel) => {} } = {}) {
  const model = new ClusterModel({}, () => NOON);
  const spec = { timeZone: 'UTC', targets: [{ kind: '*', selector: {} }], otherwise: { replicas: 'original' } };
  model.setScheduleObject('ScalingSchedule', {
    metadata: { name: 'plan', namespace: 'default', uid: 'a' },
    spec,
    status,
  } as any);
  const [{ holder }] = model.schedules.all();
  const labels = {
    'tidewheel.dev/original': '2',
    'tidewheel.dev/held': '0',
    'tidewheel.dev/held-by': heldBy || holder,
  };
  const [web, ...rest] = [deployment({ replicas: 0, labels }), ...others].map((object) =>
    object.size ? object : observe(assumedKind(targetType(object.kind)!), { status: {}, ...object }),
  );
  for (const object of [web, ...rest]) model.setObject(object);
  prepare(model);
  const target = model.observe(web);
  const wait = new StageGates(model).check(target, decide(target, NOON), NOON);
  return wait && (wait.blocker?.target.name ?? 'kinds');
}

test('a target whose override has ended follows the order', () => {
  expect(waitOfWeb([statefulSet({ name: 'db' })], { heldBy: 'override' })).toBe('db');
});

test('another operator comes before the databases', () => {
  expect(waitOfWeb([statefulSet({ name: 'db' }), deployment({ name: 'pxc-operator' })])).toBe('pxc-operator');
});

test.each([
  [503, [CLUSTER.id], 'kinds'],
  [503, [], undefined],
  [403, [CLUSTER.id], undefined],
])('a kind whose list fails with %i, with %j held, makes it wait for %s', (code, heldKinds, expected) => {
  const error = new ApiError({ code, message: 'no' });
  const prepare = (model: ClusterModel) => model.setAccess(CLUSTER, new Map([['', error]]));
  expect(waitOfWeb([], { status: { heldKinds }, prepare })).toBe(expected);
});

test.each([
  [0, 'store'],
  [3, undefined],
])('a Ready condition beside a count of %i makes it wait for %s', (replicas, expected) => {
  const kind = kindOfSpec({
    group: 'example.com',
    kind: 'Store',
    replicas: { path: '/spec/nodes', default: 1 },
    ready: { condition: 'Ready' },
  });
  const metadata = { name: 'store', labels: { 'tidewheel.dev/stage': 'first' } };
  const status = { replicas, conditions: [{ type: 'Ready', status: 'True' }] };
  expect(waitOfWeb([observe(kind, { metadata, spec: { nodes: 3 }, status })])).toBe(expected);
});
