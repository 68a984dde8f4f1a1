import { expect, it } from 'vitest';
import { coverageOf, isOwnCall, needsWaker } from './coverage.js';
import { ignoredBy } from './ignored.js';
import { isNamedAfter, isPodOf } from './ownership.js';
import { observeService, observeSlice } from './view.js';

const service = (spec: object, labels = {}) =>
  observeService({ metadata: { name: 'web', labels }, spec: { ports: [{ port: 80 }], ...spec } } as any);

const workloads = [
  { name: 'web', podLabels: { app: 'web', tier: 'front' }, state: 'asleep' },
  { name: 'db', podLabels: { 'cnpg.io/cluster': 'db' }, hasMoreLabels: true, state: 'asleep' },
  { name: 'unknown', podLabels: {}, hasMoreLabels: true, state: 'asleep' },
  { name: 'off', podLabels: { app: 'off' }, state: 'stopped' },
];

it.each<[object, string[]]>([
  [{ selector: { app: 'web' } }, ['web']],
  [{ selector: { app: 'web', 'rollouts-pod-template-hash': '1' } }, ['web']],
  [{ selector: { 'statefulset.kubernetes.io/pod-name': 'web-0' } }, ['web']],
  [{ selector: { 'cnpg.io/cluster': 'db', role: 'primary' } }, ['db']],
  [{ selector: { app: 'web', tier: 'back' } }, []],
  [{ selector: { app: 'off' } }, []],
  [{ selector: { app: 'web' }, clusterIP: 'None' }, []],
  [{ selector: { app: 'web' }, ports: [{ port: 53, protocol: 'UDP' }] }, []],
  [{}, []],
])('finds the workloads behind the Service %j', (spec, names) => {
  const covering = coverageOf(service(spec), [{ spec: { request: {}, workloads } } as any]);
  expect(covering.flatMap(({ workloads }) => workloads.map(({ name }) => name))).toEqual(names);
});

it('covers only the Services that request.services selects', () => {
  const record: any = { spec: { request: { services: { matchLabels: { public: 'yes' } } }, workloads } };
  const covered = (labels: object) => coverageOf(service({ selector: { app: 'web' } }, labels), [record]).length;
  expect([covered({ public: 'yes' }), covered({})]).toEqual([1, 0]);
});

const [OWN, OTHER] = ['web-5d8f7c9b6-x2x4z', 'web-stable-5d8f7c9b6-x2x4z'];

it.each<[object, string[][], boolean]>([
  [{ state: 'asleep' }, [[]], true],
  [{ state: 'asleep' }, [[OWN]], true],
  [{ state: 'asleep' }, [[OTHER]], false],
  [{ state: 'asleep' }, [[OTHER], []], true],
  [{ state: 'awake', sleepsSoon: true }, [[OWN]], true],
  [{ state: 'awake', sleepsSoon: true }, [[OWN, OTHER]], false],
  [{ state: 'starting' }, [[OTHER], []], true],
  [{ state: 'starting' }, [[OTHER], [OWN]], false],
  [{ state: 'awake' }, [[], []], true],
  [{ state: 'awake' }, [[OWN], []], false],
])('for a workload that is %j, and the ready pods %j by port, stays: %s', (state, podsByPort, stays) => {
  const coverage: any = [{ workloads: [{ kind: 'Deployment', name: 'web', ...state }] }];
  expect(needsWaker(coverage, podsByPort, true)).toBe(stays);
});

it.each([
  ['StatefulSet', 'db', 'db-0', true],
  ['StatefulSet', 'db', 'db-replica-0', false],
  ['Deployment', 'web', 'web-migrate-x2x4z', false],
  ['Deployment', 'a'.repeat(52), `${'a'.repeat(52)}-5d8f7x2x4z`, true],
  ['Deployment', 'a'.repeat(60), `${'a'.repeat(58)}x2x4z`, true],
  ['Prometheus', 'main', 'prometheus-main-0', true],
])('tells whether the %s %s has the pod %s', (kind, name, pod, owns) => {
  expect(isNamedAfter({ kind, name } as any, pod)).toBe(owns);
});

it('knows a CronJob’s pods by their Job', () => {
  const owns = (job: string) =>
    isPodOf({ kind: 'CronJob', name: 'sync' } as any, { labels: { 'job-name': job } } as any);
  expect([owns('sync-2997'), owns('sync-all-2997')]).toEqual([true, false]);
});

it('counts every caller but the pods of a workload that is going to sleep', () => {
  const web = { kind: 'Deployment', name: 'web', uid: '1', podLabels: { app: 'web' } };
  const [asleep, soon] = [{ state: 'asleep' }, { state: 'awake', sleepsSoon: true }];
  const isOwn = (pod: object, own: object = asleep, called: object = asleep) =>
    isOwnCall(
      { record: { spec: { workloads: [{ ...web, ...own }] } }, workloads: [called] } as any,
      { name: OWN, labels: web.podLabels, ownerReferences: [{ kind: 'ReplicaSet' }], ...pod } as any,
    );
  const others = [{ ownerReferences: undefined }, { ownerReferences: [{ kind: 'Job' }] }, { name: OTHER }];
  expect([...others.map((pod) => isOwn(pod)), isOwn({}, soon)]).toEqual([false, false, false, false]);
  expect([isOwn({}), isOwn({}, soon, soon), isOwn({ deletionTimestamp: 'now' }, soon)]).toEqual([true, true, true]);
});

it('tells HTTP ports from others', () => {
  const http = [{ port: 80 }, { name: 'http' }, { name: 'http-api' }, { appProtocol: 'http' }];
  const others = [{ name: 'https' }, { port: 80, appProtocol: 'kubernetes.io/h2c' }];
  const { ports } = service({ selector: { app: 'web' }, ports: [...http, ...others] });
  expect(ports.map(({ isHttp }) => isHttp)).toEqual([true, true, true, true, false, false]);
});

it('takes ports for metrics as HTTP, so that scrapers are ignored there', () => {
  const names = ['metrics', 'app-metrics', 'metrics-app', 'https-metrics', 'biometrics'];
  const { ports } = service({ selector: { app: 'web' }, ports: names.map((name) => ({ name })) });
  expect(ports.map(({ isHttp }) => isHttp)).toEqual([true, true, true, false, false]);
});

it('passes traffic only to ready pods of the Service’s own namespace', () => {
  const pod = { kind: 'Pod', namespace: 'shop' };
  const endpoints = [
    { targetRef: pod },
    { targetRef: pod, conditions: { ready: false } },
    { targetRef: pod, conditions: { ready: true, serving: false } },
    { targetRef: pod, conditions: { ready: true, terminating: true } },
    { targetRef: { ...pod, namespace: 'bank' } },
    {},
  ].map((endpoint, index) => ({ ...endpoint, addresses: [`192.0.2.${index}`] }));
  expect(observeSlice({ metadata: { namespace: 'shop' }, endpoints } as any).addresses).toEqual(['192.0.2.0']);
});

it('ignores probes by default, and what a schedule lists in their place', () => {
  expect(ignoredBy(undefined, '/', 'ELB-HealthChecker/2.0')).toBe('userAgent');
  expect(ignoredBy(undefined, '/metrics?format=text', 'curl/8')).toBe('path');
  expect(ignoredBy(undefined, '/metrics/sales', 'curl/8')).toBeUndefined();
  const ignore = { paths: ['/status/*'], userAgents: ['pingdom'] };
  expect(ignoredBy(ignore, '/status/db', '')).toBe('path');
  expect(ignoredBy(ignore, '/', 'Mozilla/5.0 (Pingdom.com)')).toBe('userAgent');
  expect(ignoredBy(ignore, '/metrics', 'Prometheus/3')).toBeUndefined();
});
