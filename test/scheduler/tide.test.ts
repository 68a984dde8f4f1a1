import { afterAll, beforeAll, type ExpectStatic, test } from 'vitest';
import { kinds, type Pod } from '../../src/kube/index.js';
import { CronHPA, Scaler, ScalingSchedule, scalingCrds } from '../../src/scaling/schedules/index.js';
import {
  deployment,
  freshNamespace,
  type Service,
  startService,
  statefulSet,
  useSimulatedNodes,
} from '../support/index.js';
import { podSpec } from './manifests.js';
import { useSchedulerPlane } from './scene.js';

const COST = 'controller.kubernetes.io/pod-deletion-cost';
const controllers = ['deployment', 'replicaset', 'statefulset', 'horizontalpodautoscaling'];
const { plane, client, kubeconfig } = await useSchedulerPlane({ controllers });
await plane.apply(scalingCrds());
const simulated = await useSimulatedNodes(plane, { count: 0 });
let services: Service[] = [];

beforeAll(async () => {
  services = await Promise.all([
    startService(['run'], { kubeconfig: plane.kubeconfig, keep: true }),
    startService(['scheduler'], { kubeconfig, keep: true }),
  ]);
});
afterAll(async () => {
  await Promise.all(services.map((service) => service.stop()));
});

const hour = (fromNow: number) => (new Date().getUTCHours() + fromNow + 24) % 24;

const window = (start: number, end: number) => ({
  name: 'day',
  start: `${hour(start)}:00`,
  end: `${hour(end)}:00`,
  replicas: 6,
});
const cronRule = (name: string, schedule: string, targetSize: number) => ({
  name,
  schedule,
  targetSize,
  runOnce: true,
});
const evening = () => cronRule('evening', `0 0 ${hour(5)} * * *`, 2);

/** For each kind: a spec with the day still ahead, the edit that brings 6 replicas, and the one that brings back 2. */
const SCHEDULES = {
  Scaler: () => ({
    kind: Scaler,
    dawn: { start: hour(3), end: hour(5), replicas: 6, deployments: [{ name: 'web' }] },
    day: { start: hour(-1) },
    night: { start: hour(3) },
  }),
  ScalingSchedule: (kind = 'Deployment') => ({
    kind: ScalingSchedule,
    dawn: { targets: [{ kind, name: 'web' }], windows: [window(3, 5)] },
    day: { windows: [window(-1, 5)] },
    night: { windows: [window(3, 5)] },
  }),
  CronHPA: () => ({
    kind: CronHPA,
    dawn: { scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' }, crons: [evening()] },
    day: { crons: [cronRule('up', '* * * * * *', 6), evening()] },
    night: { crons: [cronRule('down', '* * * * * *', 2)] },
  }),
};

/** Two one-CPU replicas, with three nodes of four CPUs to themselves, and a schedule. */
async function stage(expect: ExpectStatic, plan: any, { workload = deployment, hpa = false } = {}) {
  const namespace = await freshNamespace(plane);
  await simulated.add({ count: 3, capacity: { cpu: '4' }, labels: { pool: namespace } });
  const ref = { namespace, name: 'web' };
  const create = (kind: any, spec: object) => client.create(kind, { metadata: ref, spec } as any);
  const { kind, spec } = workload({ replicas: 2, podSpec: podSpec('1', { nodeSelector: { pool: namespace } }) });
  await create((kinds as any)[kind], spec);
  const scaleTargetRef = { apiVersion: 'apps/v1', kind, name: 'web' };
  if (hpa) await create(kinds.HorizontalPodAutoscaler, { scaleTargetRef, minReplicas: 2, maxReplicas: 9 });

  const pods = async () =>
    (await client.list(kinds.Pod, { namespace })).filter((pod) => !pod.metadata.deletionTimestamp);
  /** The deletion costs on each node that has pods. */
  const layout = async () => {
    const byNode: Record<string, string[]> = {};
    for (const { spec, status, metadata } of await pods()) {
      const where = status?.phase === 'Running' ? spec!.nodeName! : 'pending';
      byNode[where] = [...(byNode[where] ?? []), where === 'pending' ? '?' : (metadata.annotations?.[COST] ?? 'none')];
    }
    return Object.values(byNode)
      .map((costs) => costs.sort().join(' '))
      .sort();
  };
  await expect.poll(layout).toEqual(['none none']);
  await create(plan.kind, { timeZone: 'UTC', ...plan.dawn });
  if (workload === deployment) await expect.poll(layout).toEqual(['1 1']);
  else await expect.poll(async () => ((await client.get(plan.kind, ref)) as any).status).toBeDefined();
  const turn = (time: 'day' | 'night') => client.patch(plan.kind, ref, { spec: plan[time] } as any);
  return { ref, pods, layout, turn };
}

const BY_DAY = ['-1 -1 -1 -1', '1 1'];
const names = (pods: Pod[]) => pods.map(({ metadata }) => metadata.name).sort();
const cases = Object.keys(SCHEDULES).flatMap((name) => [false, true].map((hpa) => ({ name, hpa })));

// Under `pack`, two of the four pods that come by day would fill the first node.
test.concurrent.for(cases)('a node empties at night under a $name (HPA: $hpa)', async ({ name, hpa }, { expect }) => {
  const { ref, pods, layout, turn } = await stage(expect, SCHEDULES[name as keyof typeof SCHEDULES](), { hpa });
  const lasting = names(await pods());
  await turn('day');
  await expect.poll(layout).toEqual(BY_DAY);

  await turn('night');
  if (hpa) {
    await expect.poll(async () => (await client.get(kinds.HorizontalPodAutoscaler, ref)).spec?.minReplicas).toBe(2);
    // With no metrics server, the test stands in for the load falling.
    await client.scale(kinds.Deployment, ref, 2);
  }
  await expect.poll(async () => names(await pods())).toEqual(lasting);
});

test.concurrent('costs follow deaths, rollouts and the forecast, and leave a user’s own alone', async ({ expect }) => {
  const { ref, pods, layout, turn } = await stage(expect, SCHEDULES.ScalingSchedule());
  await turn('day');
  await expect.poll(layout).toEqual(BY_DAY);
  const costing = async (cost: string) =>
    (await pods()).filter(({ metadata }) => metadata.annotations?.[COST] === cost);
  const costs = async () => (await layout()).join(' ').split(' ').sort().join(' ');

  const [dead] = await costing('1');
  await client.delete(kinds.Pod, dead!.metadata, { gracePeriodSeconds: 0 });
  await expect.poll(costs).toBe('-1 -1 -1 -1 1 1');

  const old = names(await pods());
  await client.patch(kinds.Deployment, ref, { spec: { template: { metadata: { labels: { version: '2' } } } } });
  await expect.poll(async () => names(await pods()).filter((name) => old.includes(name))).toEqual([]);
  await expect.poll(costs).toBe('-1 -1 -1 -1 1 1');

  await client.patch(ScalingSchedule, ref, { spec: { otherwise: { replicas: 3 } } });
  await expect.poll(costs).toBe('-1 -1 -1 1 1 1');

  const [favourite] = await costing('-1');
  await client.patch(kinds.Pod, favourite!.metadata, { metadata: { annotations: { [COST]: '50' } } });
  await expect.poll(costs).toBe('-1 -1 -1 1 1 50');

  await client.delete(ScalingSchedule, ref);
  await expect.poll(costs).toBe('50 none');
});

test.concurrent('a lasting pod that dies with no replacement hands its place on', async ({ expect }) => {
  const { ref, pods, layout, turn } = await stage(expect, SCHEDULES.ScalingSchedule());
  await turn('day');
  await expect.poll(layout).toEqual(BY_DAY);
  const { metadata, spec } = (await pods()).find((pod) => pod.metadata.annotations?.[COST] === '1')!;
  await client.patch(kinds.Node, { name: spec!.nodeName! }, { spec: { unschedulable: true } });
  const taken = (await pods()).map((pod) => pod.spec!.nodeName);
  const pool = await client.list(kinds.Node, { labelSelector: `pool=${ref.namespace}` });
  await client.delete(kinds.Node, pool.find((node) => !taken.includes(node.metadata.name))!.metadata);
  await client.delete(kinds.Pod, metadata);
  await expect.poll(layout).toEqual(['-1 -1 -1 1', '1', '?']);
});

test.concurrent('a StatefulSet’s highest ordinals share a node', async ({ expect }) => {
  const { pods, layout, turn } = await stage(expect, SCHEDULES.ScalingSchedule('StatefulSet'), {
    workload: statefulSet,
  });
  await turn('day');
  await expect.poll(layout).toEqual(['none none', 'none none none none']);
  const [first, second, third] = (await pods()).map(({ spec }) => spec!.nodeName);
  expect([second === first, third === first]).toEqual([true, false]);
});
