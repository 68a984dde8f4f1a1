// The pods here start and stop only when a test lets them, so no outcome depends on the machine's speed.
import { expect, test } from 'vitest';
import { deployment, statefulSet } from '../../support/fixtures.js';
import { freeAddress } from '../../support/processes.js';
import { ASLEEP, AWAKE, useCrds, useNamespace, webServer } from './cluster.js';
import { installation, startTidewheel } from './programs.js';
import { recordTimeline } from './timeline.js';

type Namespace = Awaited<ReturnType<typeof useNamespace>>;

const HOURS = 6 * 3600;
const EVERYTHING = { kind: '*', selector: {} };

useCrds();

function podSpec(container: object = {}, terminationGracePeriodSeconds = 1) {
  const main = { name: 'main', image: installation.images.busybox, command: ['sleep', '3600'], ...container };
  return { containers: [main], terminationGracePeriodSeconds };
}

/** It is not ready until `openDatabase`. */
const DATABASE = statefulSet({
  name: 'database',
  podSpec: podSpec({ readinessProbe: { exec: { command: ['test', '-e', '/tmp/open'] }, periodSeconds: 1 } }),
});

async function openDatabase(shop: Namespace) {
  await expect.poll(() => shop.kubectl('exec database-0 -- touch /tmp/open')).toBe('');
}

/** After SIGTERM, each pod waits for the file /tmp/drained, and then takes three more seconds. */
const SHUT_DOWN = 'until [ -e /tmp/drained ]; do sleep 0.2; done; sleep 3; exit';
const APP = deployment({
  name: 'app',
  replicas: 2,
  podSpec: podSpec({ command: ['sh', '-c', `trap '${SHUT_DOWN}' TERM; sleep 3600 & wait`] }, 300),
});

/** Its one window is open, and closes `seconds` from now. */
function schedule(name: string, target: object, replicas: number, seconds = HOURS) {
  const until = new Date(Date.now() + seconds * 1000).toISOString().replace(/\.\d+/, '');
  return {
    apiVersion: 'tidewheel.dev/v1alpha1',
    kind: 'ScalingSchedule',
    metadata: { name },
    spec: { timeZone: 'UTC', targets: [target], windows: [{ name, from: '2020-01-01', until, replicas }] },
  };
}

const night = (target: object, seconds?: number) => schedule('night', target, 0, seconds);
const statusOf = async (shop: Namespace, name = 'night') => (await shop.get(`scalingschedule/${name}`)).status;
const capacityOf = async (shop: Namespace, name?: string) =>
  (await statusOf(shop, name)).conditions.find(({ type }: any) => type === 'CapacityReady');
const podsOf = async (shop: Namespace, app: string) => (await shop.get(`pods --selector=app=${app}`)).items;

async function startOperator(...shops: Namespace[]) {
  const address = await freeAddress();
  const operator = startTidewheel(`run --namespaces=${shops.map(({ name }) => name)} --http-address=${address}`);
  await expect.poll(async () => (await fetch(`http://${address}/readyz`)).status).toBe(200);
  return operator;
}

/** Takes an app and its database through one night. `betweenStages` is called while each later stage waits. */
async function spendNight(shop: Namespace, betweenStages: () => Promise<void>) {
  const waiting = () => expect.poll(async () => (await statusOf(shop)).waiting);
  await shop.apply(DATABASE, APP);
  await openDatabase(shop);
  await shop.kubectl('wait pod/database-0 --for=condition=Ready --timeout=120s');
  await shop.deployment('app').toEqual(AWAKE);
  const timeline = await recordTimeline(shop.name);
  const [first, last] = (await podsOf(shop, 'app')).map(({ metadata }: any) => metadata.name);

  await shop.apply(night(EVERYTHING));
  await shop.kubectl(`exec ${first} -- touch /tmp/drained`);
  await expect.poll(timeline).toContain('a pod of app is gone');
  // The Deployment's status now counts no pod, although the last one is still running.
  await expect.poll(async () => (await shop.get('deployment/app')).status.replicas ?? 0).toBe(0);
  await waiting().toMatchObject([{ direction: 'sleep', stage: 0, target: `${shop.name}/Deployment/app` }]);
  await betweenStages();
  await shop.kubectl(`exec ${last} -- touch /tmp/drained`);
  await expect.poll(timeline).toContain('a pod of database is gone');

  await shop.apply(night(EVERYTHING, 3));
  await waiting().toMatchObject([{ direction: 'wake', stage: -1, target: `${shop.name}/StatefulSet/database` }]);
  await betweenStages();
  await openDatabase(shop);
  await shop.deployment('app').toEqual(AWAKE);
  await expect.poll(() => capacityOf(shop)).toMatchObject({ status: 'True' });
  await waiting().toBeUndefined();

  await expect
    .poll(timeline)
    .toEqual([
      'app is scaled to 0',
      'a pod of app is gone',
      'a pod of app is gone',
      'database is scaled to 0',
      'a pod of database is gone',
      'database is scaled to 1',
      'a pod of database is ready',
      'app is scaled to 2',
      'a pod of app is ready',
      'a pod of app is ready',
    ]);
  // Otherwise they would hold up the namespace's deletion for their whole grace period.
  for (const { metadata } of await podsOf(shop, 'app'))
    await shop.kubectl(`exec ${metadata.name} -- touch /tmp/drained`);
}

/** The latest entry for this workload in the history has a `readyAt`, which is no earlier than its pods were ready. */
async function expectReadyAt(shop: Namespace, kind: string, name: string) {
  const entry = async () =>
    (await statusOf(shop)).history.find(({ target }: any) => target === `${shop.name}/${kind}/${name}`);
  await expect.poll(entry).toHaveProperty('readyAt');
  const { readyAt } = await entry();
  const readySince = ({ status }: any) =>
    Date.parse(status.conditions.find(({ type }: any) => type === 'Ready').lastTransitionTime);
  const pods = await podsOf(shop, name);
  expect(pods).not.toEqual([]);
  expect(Date.parse(readyAt)).toBeGreaterThanOrEqual(Math.max(...pods.map(readySince)));
}

test('an app stops before its database and starts after it, with or without a kill -9 between the stages', async () => {
  const [calm, crashing] = await Promise.all([useNamespace(), useNamespace()]);
  let [, operator] = await Promise.all([startOperator(calm), startOperator(crashing)]);
  await Promise.all([
    spendNight(calm, async () => {}),
    spendNight(crashing, async () => {
      expect((await operator.stop('SIGKILL')).signal).toBe('SIGKILL');
      operator = await startOperator(crashing);
    }),
  ]);
  await expectReadyAt(calm, 'StatefulSet', 'database');
  await expectReadyAt(calm, 'Deployment', 'app');
  await expectReadyAt(crashing, 'Deployment', 'app');
});

test('wake --wait names what is not ready when its time is up, and otherwise returns once all is ready', async () => {
  const shop = await useNamespace();
  await shop.apply(DATABASE, ...webServer(2), night(EVERYTHING));
  await startOperator(shop);
  await shop.deployment().toEqual(ASLEEP);
  await expect.poll(async () => (await shop.get('statefulset/database')).spec.replicas).toBe(0);
  await expect.poll(() => shop.kubectl('get pods --output=name')).toBe('');
  const [database, web] = [`${shop.name}/StatefulSet/database`, `${shop.name}/Deployment/web`];
  const webWaits = `${web} has 0 of 2 pods ready: it waits for ${database} (stage -1) to be ready.`;

  const { code, stderr } = await startTidewheel(`wake ${shop.name} --wait --timeout=2s`).exited;
  expect(code).toBe(1);
  expect(stderr).toContain('Not ready after 2s');
  expect(stderr).toContain(`${database} has 0 of 1 pod ready`);
  expect(stderr).toContain(webWaits);

  const wake = startTidewheel(`wake ${shop.name} --wait`);
  await wake.waitForOutput(`${database} has 0 of 1 pod ready: its pods are starting`);
  await wake.waitForOutput(webWaits);
  await openDatabase(shop);
  expect((await wake.exited).code).toBe(0);
  // This is one read and no poll, since the command must not return sooner.
  const { items } = await shop.get('statefulset/database deployment/web');
  expect(items.map(({ status }: any) => status.readyReplicas)).toEqual([1, 2]);
  expect(wake.stdout).toMatch(/database is ready\..*web is ready\.\nReady after \w+: 2 targets\.\n$/s);
});

test('CapacityReady names an unschedulable pod, a quota and a bad image as the cause', async () => {
  const [shop, limited] = await Promise.all([useNamespace(), useNamespace()]);
  await limited.kubectl('create quota no-pods --hard=pods=0');
  await limited.kubectl('wait quota/no-pods --for=jsonpath={.status.used.pods}=0');
  const image = 'localhost/missing:e2e';
  const overQuota = 'a quota refuses its pods: exceeded quota: no-pods';
  const cases = [
    {
      where: shop,
      workload: deployment({ name: 'huge', podSpec: podSpec({ resources: { requests: { cpu: '10000' } } }) }),
      reason: 'Unschedulable',
      cause: 'pod huge-\\S+ is unschedulable: .*Insufficient cpu',
    },
    {
      where: shop,
      workload: deployment({ name: 'typo', podSpec: podSpec({ image }) }),
      reason: 'ImagePullFailed',
      cause: `pod typo-\\S+ cannot pull its image: ${image}`,
    },
    { where: limited, workload: deployment({ podSpec: podSpec() }), reason: 'QuotaExceeded', cause: overQuota },
    { where: limited, workload: DATABASE, reason: 'QuotaExceeded', cause: overQuota },
  ];
  await startOperator(shop, limited);

  await Promise.all(
    cases.map(async ({ where, workload, reason, cause }) => {
      const { kind, metadata } = workload;
      const { name } = metadata;
      await where.apply(workload, schedule(name, { kind, name }, 2));
      const message = expect.stringMatching(`^${where.name}/${kind}/${name} has 0 of 2 pods ready: ${cause}`);
      await expect.poll(() => capacityOf(where, name)).toMatchObject({ status: 'False', reason, message });
    }),
  );
  await shop.kubectl(`set image deployment/typo main=${installation.images.busybox}`);
  await expect.poll(() => capacityOf(shop, 'typo')).toMatchObject({ status: 'True', reason: 'PodsReady' });
});

test('a DaemonSet sleeps with no pod, and comes back as it was', async () => {
  const shop = await useNamespace();
  const { metadata, spec } = deployment({ name: 'agent', podSpec: podSpec() });
  const target = { kind: 'DaemonSet', name: 'agent' };
  await shop.apply({ apiVersion: 'apps/v1', kind: 'DaemonSet', metadata, spec: { ...spec, replicas: undefined } });
  await startOperator(shop);
  await shop.kubectl('rollout status daemonset/agent --timeout=120s');
  const before = await shop.get('daemonset/agent');
  expect(before.status.numberReady).toBeGreaterThan(0);

  await shop.apply(night(target));
  await expect.poll(() => podsOf(shop, 'agent')).toEqual([]);
  expect((await shop.get('daemonset/agent')).status.desiredNumberScheduled).toBe(0);

  await shop.apply(night(target, 3));
  await expect.poll(async () => (await shop.get('daemonset/agent')).status.numberReady).toBe(before.status.numberReady);
  await expectReadyAt(shop, 'DaemonSet', 'agent');
  const after = await shop.get('daemonset/agent');
  expect(after.spec).toEqual(before.spec);
  expect(after.metadata.labels).toEqual(before.metadata.labels);
});
