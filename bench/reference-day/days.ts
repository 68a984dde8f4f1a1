import { setTimeout as sleep } from 'node:timers/promises';
import { Client, kinds, loadConfig, type Pod } from '../../src/kube/index.js';
import { createInformer, createLogger, Manager } from '../../src/runtime/index.js';
import { addOperator } from '../../src/scaling/operator/index.js';
import { scalingCrds } from '../../src/scaling/schedules/index.js';
import { addScheduler } from '../../src/scheduler/index.js';
import { FakeClock, type SchedulerOptions, startControlPlane, startSimulatedNodes } from '../../src/testing/index.js';
import { deploymentOf, NODE_CPU, NODES, scheduleOf, type Workload } from './fleet.js';

/** Nodes that hold a pod. */
export interface Day {
  /** The larger of the morning's count and the afternoon's. */
  peak: number;
  /** The most at any moment, as rollouts surge. */
  surge: number;
  night: number;
}

const HOUR = 3_600_000;
const FIRST_MIDNIGHT = Date.UTC(2027, 0, 4);
const PATIENCE_MS = 300_000;
/** A compressed afternoon: longer than `tide` waits before it reviews deletion costs. */
const AFTERNOON_MS = 2500;

/** With `kubeScheduler` that places the pods, and otherwise `tide` does. The operator and its clock are the same. */
export async function runDays(
  fleet: Workload[],
  days: number,
  { kubeScheduler, qps }: { kubeScheduler?: SchedulerOptions; qps: number },
): Promise<Day[]> {
  const flags = { 'kube-controller-manager': { 'kube-api-qps': qps, 'kube-api-burst': 1.5 * qps } };
  const plane = await startControlPlane({ controllers: ['deployment', 'replicaset'], scheduler: kubeScheduler, flags });
  const nodes = await startSimulatedNodes(plane, { count: NODES, capacity: { cpu: String(NODE_CPU) } });
  const config = await loadConfig({ kubeconfig: plane.kubeconfig });
  const client = new Client(config);
  const clock = new FakeClock(FIRST_MIDNIGHT);
  const manager = new Manager({ config, clock, log: createLogger({ level: 'error' }) });
  addOperator(manager);
  if (!kubeScheduler) addScheduler(manager, { schedulerName: 'default-scheduler' });

  const pods = createInformer(client, kinds.Pod);
  const used = (): number => new Set(pods.list().flatMap(({ spec }) => spec?.nodeName ?? [])).size;
  let surge = 0;
  pods.onChange(() => {
    surge = Math.max(surge, used());
  });
  const versions = new Map<string, string>();
  const isCurrent = ({ metadata: { labels, deletionTimestamp }, status }: Pod): boolean =>
    status?.phase === 'Running' && !deletionTimestamp && labels?.version === versions.get(labels?.app ?? '');

  async function settle(size: 'day' | 'night'): Promise<number> {
    for (const deadline = performance.now() + PATIENCE_MS; performance.now() < deadline; await sleep(100)) {
      const all = pods.list();
      const hasSize = (each: Workload): boolean =>
        all.filter(({ metadata }) => metadata.labels?.app === each.name).length === each[size];
      if (all.every(isCurrent) && fleet.every(hasSize)) return used();
    }
    throw new Error(`The fleet never reached its ${size} size`);
  }

  function rollOut({ name }: Workload, version: string): Promise<unknown> {
    versions.set(name, version);
    return client.patch(kinds.Deployment, { name }, { spec: { template: { metadata: { labels: { version } } } } });
  }

  try {
    await plane.apply(scalingCrds());
    await plane.apply(fleet.filter(({ day, night }) => day > night).map(scheduleOf));
    pods.start();
    await manager.start();
    for (const workload of fleet) await client.create(kinds.Deployment, deploymentOf(workload));
    await settle('night');
    const results: Day[] = [];
    for (let day = 0; day < days; day++) {
      const at = (hour: number): void => clock.set(FIRST_MIDNIGHT + (24 * day + hour) * HOUR);
      surge = 0;
      at(9);
      const morning = await settle('day');
      at(12);
      await Promise.all(fleet.filter((_, index) => (index + day) % 2 === 0).map((each) => rollOut(each, `day-${day}`)));
      const afternoon = await settle('day');
      await sleep(AFTERNOON_MS);
      at(18);
      results.push({ peak: Math.max(morning, afternoon), night: await settle('night'), surge });
    }
    return results;
  } finally {
    await manager.stop();
    pods.stop();
    nodes.stop();
    client.close();
    await plane.stop();
  }
}
