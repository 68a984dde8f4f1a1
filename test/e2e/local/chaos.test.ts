import { expect, onTestFinished, test } from 'vitest';
import { kinds } from '../../../src/kube/index.js';
import { createInformer, createLogger } from '../../../src/runtime/index.js';
import { ScalingSchedule } from '../../../src/scaling/schedules/index.js';
import { schedule, useScalingPlane } from '../../operator/scene.js';
import { ORIGINAL } from '../../production/objects.js';
import { deployment, freshNamespace, startService, useClient, useFaultProxy } from '../../support/index.js';

const TARGETS = 200;
const PERIOD_SECONDS = 20;
const PERIODS = 15;
const TIMEOUT = PERIODS * PERIOD_SECONDS * 1000;

const plane = await useScalingPlane();
const client = await useClient(plane);

const names = Array.from({ length: TARGETS }, (_, index) => `web-${index}`);
const indexOf = (name: string) => Number(name.slice('web-'.length));
const originalSize = (name: string) => 1 + (indexOf(name) % 7);
const heldSize = (name: string) => (indexOf(name) % 3 === 0 ? 0 : 9);

/** Open for half of each period, and staggered, so that twenty open or close each second. */
function windowsOf(name: string, start: number): object[] {
  const time = (seconds: number) => new Date(start + (seconds + (indexOf(name) % PERIOD_SECONDS)) * 1000).toISOString();
  return Array.from({ length: PERIODS }, (_, period) => ({
    name: `period-${period}`,
    from: time(period * PERIOD_SECONDS),
    until: time((period + 0.5) * PERIOD_SECONDS),
    replicas: heldSize(name),
  }));
}

/** Judges every version of every Deployment that the watch brings. */
function witness(namespace: string) {
  const log = createLogger({ write: () => {} });
  const informer = createInformer(client, kinds.Deployment, { namespaces: [namespace], log });
  const seen = { lost: [] as string[], everHeld: new Set<string>(), changes: 0 };
  informer.onChange(({ object: { metadata, spec } }) => {
    const original = metadata.labels?.[ORIGINAL];
    if (original) seen.everHeld.add(metadata.name);
    if (Number(original ?? spec?.replicas) !== originalSize(metadata.name)) seen.lost.push(metadata.name);
    seen.changes++;
  });
  informer.start();
  onTestFinished(() => informer.stop());
  return seen;
}

test('200 windows open and close through kills, a restart, a cut link and a frozen leader', {
  timeout: TIMEOUT,
}, async () => {
  const namespace = await freshNamespace(plane);
  const start = Math.floor(Date.now() / 1000 - PERIOD_SECONDS / 2) * 1000;
  await Promise.all(
    names.map(async (name) => {
      await client.create(kinds.Deployment, deployment({ namespace, name, replicas: originalSize(name) }));
      const { spec } = schedule({ targets: [{ kind: 'Deployment', name }], windows: windowsOf(name, start) });
      await client.create(ScalingSchedule, { metadata: { namespace, name }, spec });
    }),
  );
  const seen = witness(namespace);
  const proxy = await useFaultProxy(plane);
  const writes = () => proxy.requests({ method: 'PATCH', path: /deployments/ });
  const untilItWrites = () => {
    const before = writes().length;
    return expect.poll(() => writes().length, { interval: 5, timeout: 90_000 }).toBeGreaterThan(before + 10);
  };

  // With no election, each new process goes on at once, and is killed with writes in flight.
  for (let kills = 0; kills < 5; kills++) {
    const victim = await startService(['run'], { kubeconfig: proxy.kubeconfig });
    await untilItWrites();
    await victim.stop('SIGKILL');
  }

  const survivor = await startService(['run'], { kubeconfig: proxy.kubeconfig });
  await untilItWrites();
  await plane.restartApiServer();
  await untilItWrites();

  proxy.cut();
  const { total } = proxy.sockets;
  await expect.poll(() => proxy.sockets.total).toBeGreaterThan(total + 3);
  proxy.heal();
  await untilItWrites();
  await survivor.stop('SIGKILL');

  const leader = await startService(['run', '--leader-elect'], { kubeconfig: proxy.kubeconfig });
  await untilItWrites();
  leader.child.kill('SIGSTOP');
  const standby = await startService(['run', '--leader-elect'], { kubeconfig: plane.kubeconfig });
  await standby.waitForOutput('Became the leader');
  const changesAtTakeover = seen.changes;
  await expect.poll(() => seen.changes).toBeGreaterThan(changesAtTakeover + 10);
  leader.child.kill('SIGCONT');
  const thawed = await leader.exited;
  expect(thawed.code).not.toBe(0);
  expect(leader.output).toContain('Lost the Lease');

  await expect.poll(() => seen.everHeld.size, { timeout: 90_000 }).toBe(TARGETS);
  const over = [{ name: 'over', from: '2000-01-01', until: new Date().toISOString(), replicas: 9 }];
  await Promise.all(
    names.map((name, index) =>
      index % 2 === 0
        ? client.delete(ScalingSchedule, { namespace, name })
        : client.patch(ScalingSchedule, { namespace, name }, { spec: { windows: over } }),
    ),
  );
  const unrestored = async () =>
    (await client.list(kinds.Deployment, { namespace }))
      .filter(({ metadata, spec }) => metadata.labels?.[ORIGINAL] || spec?.replicas !== originalSize(metadata.name))
      .map(({ metadata }) => metadata.name);
  const schedules = () => client.list(ScalingSchedule, { namespace, metadataOnly: true });
  await expect.poll(schedules, { interval: 500 }).toHaveLength(TARGETS / 2);
  await expect.poll(unrestored, { interval: 500 }).toEqual([]);
  expect(seen.lost).toEqual([]);
});
