import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { kinds } from '../../src/kube/index.js';
import { findCondition } from '../../src/runtime/index.js';
import { ScalingSchedule } from '../../src/scaling/schedules/index.js';
import { useScalingPlane } from '../operator/scene.js';
import { deployment, freshNamespace, startService, temporaryFolder, useClient } from '../support/index.js';
import { allDaySchedule, stateOf } from './objects.js';
import { CHART, helm, objectsIn } from './release.js';

const plane = await useScalingPlane();
const client = await useClient(plane);
const operator = await startService(['run', '--leader-elect'], { kubeconfig: plane.kubeconfig, keep: true });
afterAll(() => operator.stop('SIGKILL'));

const metrics = async () => (await fetch(`${operator.url}/metrics`)).text();

/** A forced server-side apply of a new revision, as a self-healing controller makes it. */
function sync(namespace: string, replicas: number | undefined) {
  const manifest = deployment({ namespace, annotations: { revision: String(performance.now()) } });
  manifest.spec.replicas = replicas;
  return client.apply(kinds.Deployment, manifest, { fieldManager: 'gitops', force: true });
}

const hold = (namespace: string, replicas: number) => plane.apply(allDaySchedule('plan', replicas), { namespace });
const release = (namespace: string) => plane.kubectl(['delete', 'schedule/plan', '-n', namespace, '--timeout=60s']);

async function readiness(namespace: string) {
  return findCondition((await client.get(ScalingSchedule, { namespace, name: 'plan' })).status?.conditions, 'Ready');
}

test('a writer that keeps applying its size is named, backed away from, and loses nothing', async () => {
  const namespace = await freshNamespace(plane);
  await sync(namespace, 3);
  await hold(namespace, 8);

  await expect
    .poll(() => sync(namespace, 3).then(() => readiness(namespace)))
    .toMatchObject({ status: 'False', reason: 'Contended', message: expect.stringContaining('"gitops"') });
  expect(await stateOf(client, namespace)).toEqual([3, '3']);
  expect(await metrics()).toMatch(/^tidewheel_contended_targets 1$/m);

  await sync(namespace, 4);
  await release(namespace);
  expect(await stateOf(client, namespace)).toEqual([4, undefined]);
});

test.each([
  ['leaves the size out', () => undefined],
  ['copies the live size', (live?: number) => live],
])('a writer that %s never disturbs a window', async (_, sizeToApply) => {
  const namespace = await freshNamespace(plane);
  await sync(namespace, undefined);
  await client.scale(kinds.Deployment, { namespace, name: 'web' }, 3);
  await hold(namespace, 8);
  await expect.poll(() => stateOf(client, namespace)).toEqual([8, '3']);

  for (let round = 0; round < 20; round++) {
    const [live] = await stateOf(client, namespace);
    expect((await sync(namespace, sizeToApply(live))).spec?.replicas).toBe(8);
  }

  await expect.poll(() => readiness(namespace)).toMatchObject({ status: 'True' });
  await release(namespace);
  expect(await stateOf(client, namespace)).toEqual([3, undefined]);
});

test('a Helm upgrade conflicts only while it would cut held capacity', async () => {
  const namespace = await freshNamespace(plane);
  const chart = temporaryFolder();
  mkdirSync(join(chart, 'templates'));
  writeFileSync(join(chart, 'Chart.yaml'), 'apiVersion: v2\nname: app\nversion: 1.0.0\n');
  const upgrade = (replicas: number, ...flags: string[]) => {
    writeFileSync(join(chart, 'templates/web.yaml'), JSON.stringify(deployment({ replicas })));
    return helm(plane, ['upgrade', '--install', 'app', chart, `--namespace=${namespace}`, ...flags]);
  };
  const state = () => expect.poll(() => stateOf(client, namespace));
  await upgrade(3);
  await hold(namespace, 8);
  await state().toEqual([8, '3']);

  await expect(upgrade(4)).rejects.toThrow(/conflict with \W+tidewheel/);
  await upgrade(4, '--force-conflicts');
  await state().toEqual([8, '4']);

  await hold(namespace, 0);
  await state().toEqual([0, '4']);
  await expect.poll(() => upgrade(5)).toContain('deployed');
  await state().toEqual([0, '5']);

  await upgrade(6, '--server-side=false');
  await state().toEqual([0, '6']);
  await release(namespace);
  expect(await stateOf(client, namespace)).toEqual([6, undefined]);
});

test('every metric and label that the alerts and the dashboard use is served, and no label names an object', async () => {
  const read = (name: string) => objectsIn(readFileSync(join(CHART, 'files', name), 'utf8'))[0];
  const queries = [...read('alerts.yaml').groups[0].rules, ...read('dashboard.json').panels.flatMap((p) => p.targets)];
  const namespace = await freshNamespace(plane);
  await sync(namespace, 3);
  await hold(namespace, 0);
  await expect.poll(() => stateOf(client, namespace)).toEqual([0, '3']);
  const served = await metrics();

  expect(served).not.toContain(namespace);
  for (const { expr } of queries) {
    const [, name, selector] = /(\w+)\{(.*?)\}/.exec(expr)!;
    const grouped = /by \((.*?)\)/.exec(expr)?.[1].split(', ') ?? [];
    // Prometheus adds `namespace` and `job`.
    const own = [...selector.split(', '), ...grouped].filter((label) => !/^(namespace|job)\b/.test(label));
    const series = served.split('\n').filter((line) => line.split(/[{ ]/)[0] === name);
    expect(
      series.some((line) => own.every((label) => line.includes(label, name.length))),
      expr,
    ).toBe(true);
  }
});
