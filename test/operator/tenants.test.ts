// One tenant's schedules, or its webhooks, never make another tenant late.
import { expect, it } from 'vitest';
import { kinds } from '../../src/kube/index.js';
import { deployment, freshNamespace, useFaultProxy } from '../support/index.js';
import { NIGHT, notReady, schedule, useScalingPlane, useScene } from './scene.js';
import { useWebhook } from './webhook.js';

const plane = await useScalingPlane();
const EVENING = '2027-01-04T20:00:00Z';
const WORKERS = 32;

/** The scene's namespace has more targets than there are workers. Another namespace sleeps ten seconds after it. */
async function useTwoTenants() {
  const scene = await useScene(plane);
  const other = await freshNamespace(plane);
  const names = ['web', ...Array.from({ length: WORKERS + 7 }, (_, index) => `web-${index}`)];
  await Promise.all(names.map((name) => scene.create(deployment({ name, replicas: 3 }))));
  await scene.create(
    schedule({ targets: [{ kind: 'Deployment', selector: {} }] }),
    deployment({ namespace: other, replicas: 3 }),
    { ...schedule({ windows: [{ ...NIGHT, start: '20:00:10' }] }), metadata: { name: 'plan', namespace: other } },
  );
  const manager = await scene.start({ namespaces: [scene.namespace, other] });
  await scene.status('ScalingSchedule', 'plan').toMatchObject({ targets: names.length, ready: { status: 'True' } });
  const otherSleeps = async () => {
    await scene.workload('web', 'Deployment', other).toEqual([0, '3']);
    const status = async () => (await scene.get('ScalingSchedule', 'plan', other)).status;
    await expect.poll(status).toMatchObject({ current: '0 (night)' });
  };
  const asleep = () =>
    expect.poll(async () =>
      (await scene.client.list(kinds.Deployment, scene)).every(({ spec }) => spec?.replicas === 0),
    );
  return { scene, manager, otherSleeps, asleep };
}

it('scales another namespace while a webhook hangs on every worker, and says that the stuck schedule is overdue', async () => {
  const { scene, otherSleeps, asleep } = await useTwoTenants();
  const hanging: (() => void)[] = [];
  let hangs = true;
  await useWebhook(plane, scene, () => (hangs ? new Promise((resolve) => hanging.push(() => resolve({}))) : {}));

  scene.clock.set(EVENING);
  await expect.poll(() => hanging.length).toBe(WORKERS);
  scene.clock.advance(10_000);
  await otherSleeps();
  // None of them has timed out and made room.
  expect(hanging.length).toBe(WORKERS);

  // The status has begun to wait for them.
  await expect.poll(() => scene.clock.pending[0]).toBeLessThanOrEqual(scene.clock.now() + 30_000);
  scene.clock.advance(30_000);
  await scene.status('ScalingSchedule', 'plan').toMatchObject(notReady('Overdue', /Deployment\/web.* is overdue/));

  hangs = false;
  for (const answer of hanging) answer();
  await asleep().toBe(true);
  await scene.status('ScalingSchedule', 'plan').toMatchObject({ ready: { status: 'True' } });
});

it('does not slow down for a webhook that answers 429, and reports its refusal', async () => {
  const { scene, manager, otherSleeps } = await useTwoTenants();
  const { concurrency } = manager.client;
  await useWebhook(plane, scene, () => ({ allowed: false, status: { code: 429, message: 'slow down' } }));

  scene.clock.set(EVENING);
  await scene.status('ScalingSchedule', 'plan').toMatchObject({
    ...notReady('WriteFailed', /slow down/),
    problemDetails: expect.arrayContaining([
      expect.objectContaining({
        reason: 'WriteFailed',
        namespace: scene.namespace,
        target: `${scene.namespace}/Deployment/web`,
      }),
    ]),
  });
  scene.clock.advance(10_000);
  await otherSleeps();
  expect(manager.client.concurrency).toBe(concurrency);
});

it('asks about 2,000 kinds that do not exist in one request, and scales other targets meanwhile', async () => {
  const scene = await useScene(plane, EVENING);
  const proxy = await useFaultProxy(plane);
  // The last kind of each schedule is also the first of the next.
  const missing = (first: number) =>
    Array.from({ length: 500 }, (_, index) => ({
      apiVersion: `g${first + index}.example.com/v1`,
      kind: 'Thing',
      name: 'one',
    }));
  await scene.create(...['a', 'b', 'c', 'd'].map((name, index) => schedule({ targets: missing(499 * index) }, name)));
  await scene.create(deployment({ replicas: 3 }), schedule());
  await scene.start({ kubeconfig: proxy.kubeconfig });

  await scene.workload().toEqual([0, '3']);
  await scene
    .status('ScalingSchedule', 'd')
    .toMatchObject(notReady('TargetNotFound', /does not serve Thing.*499 more/));
  expect(proxy.requests().filter(({ path }) => path.includes('example.com'))).toEqual([]);
});

it('has nothing to do during long ramps on targets that do not exist', async () => {
  const scene = await useScene(plane);
  const targets = Array.from({ length: 500 }, (_, index) => ({ kind: 'Deployment', name: `missing-${index}` }));
  const windows = Array.from({ length: 200 }, (_, index) => ({
    name: `sale-${index}`,
    from: '2027-01-20',
    until: '2027-01-21',
    replicas: 1_000_000 + index,
    rampUp: '30d',
  }));
  await scene.create(schedule({ targets, windows }));
  await scene.start();
  const opening = '2027-01-20T00:00:00Z';
  await scene
    .status('ScalingSchedule', 'plan')
    .toMatchObject({ ready: { reason: 'TargetNotFound' }, next: { at: opening } });
  await expect.poll(() => scene.clock.pending).toEqual([Date.parse(opening)]);
});
