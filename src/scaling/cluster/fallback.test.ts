import { expect, it } from 'vitest';
import { ApiError } from '../../kube/index.js';
import { AUTOSCALER, assumedKind, DEPLOYMENT, knownKind, observe } from '../drivers/index.js';
import { afterDecision, decide, describeTarget, replicasOf } from '../engine/index.js';
import { EVERY_NAMESPACE } from './access.js';
import { ClusterModel } from './model.js';
import { observeNamespace } from './namespace.js';

const MIDNIGHT = Date.parse('2027-01-05T00:00:00Z');
const NIGHT = { name: 'night', start: '20:00', end: '07:00', replicas: 0 };
const WEB = { type: DEPLOYMENT, namespace: 'shop', name: 'web' };
const PLATFORM = 'ScalingSchedule/ops/nights';
const OWN = 'ScalingSchedule/shop/own';

/** The platform's fallback has put `shop/web` to sleep, unless `asleep` is false. Its original is 3. */
function cluster({ asleep = true } = {}) {
  const model = new ClusterModel(
    { writesToCluster: true, defaultZone: 'UTC', adminNamespaces: ['ops'] },
    () => MIDNIGHT,
  );
  const told = new Set<string>();
  const listener = {
    onTargetChanged: (ref) => told.add(describeTarget(ref)),
    onScheduleChanged: (key) => told.add(key),
  };
  let generation = 0;
  const add = (key: string, spec: object, metadata: object = {}) => {
    const [kind, namespace, name]: any = key.split('/');
    const finalizers = ['tidewheel.dev/restore', 'scalers.api.scaler.com/finalizer'];
    const defaults = kind === 'ScalingSchedule' && {
      targets: [{ kind: 'Deployment', name: 'web', namespace: 'shop' }],
    };
    const object: any = {
      metadata: { namespace, name, uid: key, generation: ++generation, finalizers, ...metadata },
      spec: { timeZone: 'UTC', ...defaults, ...spec },
    };
    model.setScheduleObject(kind, object, listener);
  };
  const label = (labels: Record<string, string>) =>
    model.setNamespace('shop', observeNamespace({ metadata: { name: 'shop', labels } }), listener);
  /** Carries out the decision, and returns the size and the original. */
  const reconcile = () => {
    const target = model.observe(WEB);
    const workload = afterDecision(target, decide(target, MIDNIGHT)).workload!;
    model.setObject(workload);
    return [replicasOf(workload.size), replicasOf(workload.holdLabels?.original)];
  };
  label({});
  model.setObject(observe(assumedKind(DEPLOYMENT), { metadata: { ...WEB }, spec: { replicas: 3 } }));
  const targets = [{ kind: 'Deployment', selector: {}, namespaceSelector: {} }];
  add(PLATFORM, { fallback: true, targets, windows: [NIGHT] });
  if (asleep) expect(reconcile()).toEqual([0, 3]);
  told.clear();
  const acting = () => model.observe(WEB).schedules.map(({ key }) => key);
  const resolved = (key = PLATFORM) => model.resolveTargets(model.schedules.get(key)!);
  return { model, add, label, reconcile, acting, resolved, told };
}

it.each([
  ['has no windows', OWN, {}],
  ['is suspended', OWN, { windows: [NIGHT], suspend: true }],
  ['is invalid', OWN, { windows: [NIGHT], timeZone: 'Berlin' }],
  ['is a fallback in the workload’s own namespace', OWN, { fallback: true }],
  ['is a Scaler', 'Scaler/shop/own', { start: 9, end: 17, replicas: 5, deployments: [{ name: 'web' }] }],
  ['is a CronHPA', 'CronHPA/shop/own', { scaleTargetRef: { kind: 'Deployment', name: 'web' }, crons: [] }],
])('gives way to a schedule that %s', (_, key, spec) => {
  const { add, acting, reconcile, resolved, told } = cluster();
  add(key, spec);
  expect(acting()).toEqual([key]);
  expect(reconcile()).toEqual([3, undefined]);
  expect(resolved()).toMatchObject({ targets: [], gaveWay: [WEB] });
  expect([...told].sort()).toEqual([key, PLATFORM, 'shop/Deployment/web'].sort());
});

it('gives way to a schedule that names the workload’s HPA', () => {
  const { model, add, acting } = cluster();
  const scaleTargetRef = { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' };
  const spec = { scaleTargetRef, minReplicas: 1, maxReplicas: 5 };
  model.setObject(observe(knownKind(AUTOSCALER)!, { metadata: { namespace: 'shop', name: 'auto' }, spec }));
  add(OWN, { targets: [{ kind: 'HorizontalPodAutoscaler', name: 'auto' }] });
  expect(acting()).toEqual([OWN]);
});

it('hands a held workload over in both directions, and never by way of its original', () => {
  const { add, reconcile } = cluster();
  const spec = { windows: [{ ...NIGHT, replicas: 1 }] };
  add(OWN, spec, { finalizers: [] });
  expect(reconcile()).toEqual([0, 3]);
  add(OWN, spec);
  expect(reconcile()).toEqual([1, 3]);
  add(OWN, spec, { deletionTimestamp: '2027-01-05T00:00:00Z' });
  expect(reconcile()).toEqual([0, 3]);
});

it('ignores a schedule whose namespace is not allowed in', () => {
  const { add, acting } = cluster();
  add('ScalingSchedule/stranger/own', {});
  expect(acting()).toEqual([PLATFORM]);
});

it('overlaps with another fallback of the same rank', () => {
  const { add, acting, reconcile } = cluster();
  add('ScalingSchedule/ops/other', { fallback: true, windows: [{ ...NIGHT, replicas: 1 }] });
  expect(acting()).toEqual([PLATFORM, 'ScalingSchedule/ops/other']);
  expect(reconcile()).toEqual([1, 3]);
});

it('gives up a raised workload when it is invalid and a schedule names that workload', () => {
  const { add, reconcile } = cluster();
  add(PLATFORM, { fallback: true, windows: [{ ...NIGHT, replicas: 9 }] });
  expect(reconcile()).toEqual([9, 3]);
  add(PLATFORM, { fallback: true, timeZone: 'Berlin', targets: [{ kind: 'Deployment', name: 'other' }] });
  expect(reconcile()).toEqual([9, 3]);
  add(OWN, {});
  expect(reconcile()).toEqual([3, undefined]);
});

it.each([
  [true, [0, 3]],
  [false, [3, undefined]],
])('keeps what it holds, and takes nothing new, while a kind of schedule cannot be listed', (asleep, expected) => {
  const { model, reconcile } = cluster({ asleep });
  model.setAccess('Scaler', new Map([[EVERY_NAMESPACE, new ApiError({ code: 403 })]]));
  expect(reconcile()).toEqual(expected);
});

it('skips an excluded Namespace with every selector, and reaches it by name', () => {
  const { add, label, acting, reconcile, resolved, told } = cluster();
  label({ 'tidewheel.dev/exclude': 'true' });
  expect(told).toEqual(new Set([PLATFORM, 'shop/Deployment/web']));
  expect(reconcile()).toEqual([3, undefined]);

  const stranger = 'ScalingSchedule/stranger/all';
  add(stranger, { targets: [{ kind: 'Deployment', selector: {}, namespaceSelector: {} }] });
  add(PLATFORM, { targets: [{ kind: 'Deployment', name: 'web', namespaceSelector: {} }] });
  add(OWN, { targets: [{ kind: 'Deployment', selector: {} }] });
  expect([acting(), resolved().targets, resolved(stranger).denied]).toEqual([[], [], []]);
  add(OWN, {});
  expect(acting()).toEqual([OWN]);
});
