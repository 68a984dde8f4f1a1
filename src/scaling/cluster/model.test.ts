// The cost of an update follows what it touches. These tests count calls, and time nothing.
import { expect, it, vi } from 'vitest';
import { assumedKind, DEPLOYMENT, observe, targetType } from '../drivers/index.js';
import { describeTarget } from '../engine/index.js';
import { scheduleId } from '../schedules/translation.js';
import { EVERY_NAMESPACE } from './access.js';
import { ClusterModel } from './model.js';
import { observeNamespace } from './namespace.js';

const NAMESPACES = Array.from({ length: 20 }, (_, index) => `team-${index}`);

const workload = (namespace: string, name: string, replicas = 3) =>
  observe(assumedKind(DEPLOYMENT), { metadata: { namespace, name }, spec: { replicas } });

function schedule(namespace: string, targets: any[]): any {
  const id = scheduleId('ScalingSchedule', { namespace, name: 'plan' });
  return { ...id, uid: id.key, state: 'active', targets, holdsTargets: true, windows: [], cronRules: [] };
}

/** Each namespace has 50 workloads, and a schedule that selects them. */
function busyCluster() {
  const model = new ClusterModel();
  const selector = vi.fn(() => true);
  for (const name of NAMESPACES) {
    model.setNamespace(name, observeNamespace({ metadata: { name } }));
    for (let index = 0; index < 50; index++) model.setObject(workload(name, `web-${index}`));
    const own = schedule(name, [{ type: DEPLOYMENT, namespace: name, object: selector }]);
    model.setSchedule(own.key, own);
  }
  const told: string[] = [];
  const listener = {
    onTargetChanged: (ref: any) => told.push(describeTarget(ref)),
    onScheduleChanged: (key: string) => told.push(key),
  };
  return { model, selector, told, listener };
}

it('tells of a kind that turns out to be missing only to those who name it', () => {
  const { model, selector, told, listener } = busyCluster();
  const type = targetType('Thing', 'example.com/v1')!;
  const tenant = schedule('tenant', [{ type, namespace: 'tenant', object: 'one' }]);
  model.setSchedule(tenant.key, tenant);

  model.setAccess(type, new Map([[EVERY_NAMESPACE, new Error('not served')]]), listener);
  expect(told).toEqual(['tenant/Thing/one', tenant.key]);
  expect(selector).not.toHaveBeenCalled();

  model.setAccess(type, new Map([[EVERY_NAMESPACE, new Error('not served')]]), listener);
  expect(told).toHaveLength(2);
});

it('runs none of a schedule’s selectors for workloads in a namespace that does not let it in', () => {
  const { model, listener } = busyCluster();
  const selector = vi.fn(() => true);
  const tenant = schedule('tenant', [
    { type: DEPLOYMENT, namespace: selector, object: selector },
    { type: DEPLOYMENT, namespace: 'team-1', object: selector },
  ]);
  model.setSchedule(tenant.key, tenant);

  model.setObject(workload('team-1', 'web-1', 4), listener);
  expect(model.observe(workload('team-1', 'web-1')).schedules.map(({ namespace }) => namespace)).toEqual(['team-1']);
  expect(selector).not.toHaveBeenCalled();
});

it('tries a namespace selector once on each version of a namespace that it may not enter', () => {
  const { model, told, listener } = busyCluster();
  const selector = vi.fn((labels) => labels.env === 'preview');
  const tenant = schedule('tenant', [{ type: DEPLOYMENT, namespace: selector, object: () => true }]);
  model.setSchedule(tenant.key, tenant, listener);
  expect(model.resolveTargets(tenant).denied).toEqual([]);
  expect(selector).toHaveBeenCalledTimes(NAMESPACES.length);

  told.length = 0;
  model.setNamespace(
    'team-1',
    observeNamespace({ metadata: { name: 'team-1', labels: { env: 'preview' } } }),
    listener,
  );
  expect(model.resolveTargets(tenant).denied).toMatchObject([{ reason: 'NamespaceNotAllowed', namespace: 'team-1' }]);
  expect(selector).toHaveBeenCalledTimes(NAMESPACES.length + 1);
  expect(told.filter((name) => !name.startsWith('team-1/'))).toEqual([tenant.key]);
});

it('tells of nothing when only a workload’s status has changed', () => {
  const { model, told, listener } = busyCluster();
  model.setObject({ ...workload('team-1', 'web-1'), resourceVersion: '7', readyReplicas: 2 }, listener);
  expect(told).toEqual([]);
  expect(model.objects.get(workload('team-1', 'web-1'))?.resourceVersion).toBe('7');
});

it('tries many selectors once on each version of a workload’s labels', () => {
  const { model } = busyCluster();
  const selector = vi.fn((labels) => labels.tier === 'web');
  const rules = Array.from({ length: 100 }, () => ({ type: DEPLOYMENT, namespace: 'tenant', object: selector }));
  const tenant = schedule('tenant', rules);
  model.setSchedule(tenant.key, tenant);
  const batch = { ...workload('tenant', 'batch'), labels: { tier: 'batch' } };
  model.setObject(batch);

  expect([model.resolveTargets(tenant).targets, model.observe(batch).schedules, model.targets().length]).toEqual([
    [],
    [],
    1000,
  ]);
  expect(selector).toHaveBeenCalledTimes(rules.length);
  model.setObject({ ...batch, labels: { tier: 'web' } });
  expect(model.observe(batch).schedules).toEqual([tenant]);
});
