// npm run bench -- wake: on the end-to-end tests' node, with the chart, and from a pod through kube-proxy. It measures
// how soon a first request is answered, what is left in the path afterwards, and the waker's memory. It needs root.
import { resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { kinds } from '../../src/kube/index.js';
import { startNode } from '../../test/e2e/node/index.js';
import { forEach } from '../burst/concurrency.js';
import { waitFor } from '../burst/waiting.js';
import { printSpread } from '../statistics.js';
import { HOME, installOn, type Site } from './site.js';

const WAKES = 20;
const AWAKE_REQUESTS = 500;
const [NAMESPACES, SERVICES_EACH, HELD, ROUNDS] = [100, 10, 2000, 3];
/** kube-proxy syncs at most once a second. */
const KUBE_PROXY_MS = 2000;

const named = (prefix: string, count: number): string[] => Array.from({ length: count }, (_, index) => prefix + index);

/** One that is paused from its creation gets no pod, and so is never ready. */
function createWebServer(
  { client, busybox }: Site,
  namespace: string,
  name: string,
  paused: boolean,
): Promise<unknown> {
  const container = {
    name: 'main',
    image: busybox,
    command: ['sh', '-c', 'echo hello >/tmp/index.html; exec httpd -f -h /tmp'],
    readinessProbe: { httpGet: { port: 80 }, periodSeconds: 1 },
  };
  const labels = { app: name };
  const template = { metadata: { labels }, spec: { containers: [container], terminationGracePeriodSeconds: 1 } };
  const spec = { paused, selector: { matchLabels: labels }, template };
  return client.create(kinds.Deployment, { metadata: { namespace, name }, spec });
}

async function measureWakes(site: Site): Promise<void> {
  const { client } = site;
  const namespace = 'default';
  const services: { name: string; ip: string }[] = [];
  for (const name of named('web-', WAKES)) {
    await createWebServer(site, namespace, name, true);
    services.push({ name, ip: await site.createService(namespace, name, name) });
    await site.createSchedule(namespace, name, { kind: 'Deployment', name });
  }
  const plain = await site.createService(namespace, 'plain', 'web-0', {});
  await waitFor('the workloads to sleep', 500, async () =>
    (await client.list(kinds.Deployment, { namespace })).every(({ spec }) => spec?.replicas === 0),
  );
  for (const { name } of services)
    await client.patch(kinds.Deployment, { namespace, name }, { spec: { paused: false } });

  const wakes = await site.call<{ afterReady: number; inAll: number }[]>({ do: 'wake', namespace, services }).result;
  console.log(`${WAKES} wakes, one after another:`);
  printSpread(
    'From the ready endpoint to the answer, ms',
    wakes.map(({ afterReady }) => afterReady),
    1,
  );
  printSpread(
    'From the request to the answer, ms',
    wakes.map(({ inAll }) => inAll),
  );

  await waitFor('the wakers to leave', 200, async () => (await site.slices()) === 0);
  await sleep(KUBE_PROXY_MS);
  const before = await site.metric('tidewheel_waker_connections_total');
  const ips = [services[0]?.ip ?? '', plain];
  const [woken = [], never = []] = await site.call<number[][]>({ do: 'compare', ips, count: AWAKE_REQUESTS }).result;
  console.log('Once it is awake, to one pod in turn:');
  printSpread('Through the Service that woke it, ms', woken, 2);
  printSpread('Through a Service that no waker joined, ms', never, 2);
  console.log(
    `  Connections that reached a waker: ${(await site.metric('tidewheel_waker_connections_total')) - before}`,
  );
}

async function measureMemory(site: Site): Promise<void> {
  const { client, kubectl } = site;
  const scaleWakers = async (replicas: number): Promise<void> => {
    await client.scale(kinds.Deployment, { namespace: HOME, name: 'tidewheel-waker' }, replicas);
    await waitFor(`${replicas} wakers`, 500, async () => (await site.wakers()).length === replicas);
  };
  const ips: string[] = [];
  const labels = { env: 'preview' };
  await scaleWakers(0);
  await forEach(named('preview-', NAMESPACES), 16, async (namespace) => {
    await client.create(kinds.Namespace, { metadata: { name: namespace, labels } });
    for (const name of named('web-', SERVICES_EACH)) {
      await createWebServer(site, namespace, name, true);
      ips.push(await site.createService(namespace, name, name));
    }
  });
  await site.createSchedule('default', 'previews', {
    kind: 'Deployment',
    selector: {},
    namespaceSelector: { matchLabels: labels },
  });

  const peaks: number[] = [];
  for (let round = 0; round < ROUNDS; round++) {
    await scaleWakers(1);
    await waitFor('the waker to join every Service', 1000, async () => (await site.slices()) === ips.length);
    const caller = site.call({
      do: 'hold',
      ips: Array.from({ length: HELD }, (_, index) => ips[index % ips.length] ?? ''),
    });
    await waitFor(
      'every connection to be held',
      1000,
      async () => (await site.metric('tidewheel_waker_held_connections')) === HELD,
    );
    const read = ['node', '-p', 'fs.readFileSync("/proc/1/status", "utf8")'];
    const status = await kubectl('exec', `--namespace=${HOME}`, 'deploy/tidewheel-waker', '--', ...read);
    peaks.push(Number(/VmHWM:\s*(\d+)/.exec(status)?.[1]) / 1024);
    caller.child.stdin?.end();
    await caller.result;
    if (round < ROUNDS - 1) await scaleWakers(0);
  }
  console.log(`One new waker, with ${ips.length} Services that have no pod and ${HELD} held requests:`);
  printSpread('Peak resident memory, MiB', peaks, 1);
}

const node = await startNode('.', resolve('test/e2e/node/run.sh'));
try {
  const site = await installOn(node);
  await measureWakes(site)
    .then(() => measureMemory(site))
    .finally(() => site.client.close());
} finally {
  await node.stop();
}
