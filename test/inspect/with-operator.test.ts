import { expect, test } from 'vitest';
import { scalingCrds } from '../../src/scaling/schedules/index.js';
import { deployment, freshNamespace, getJson, startService, tidewheel, useControlPlane } from '../support/index.js';
import { scaler, schedule } from './manifests.js';

const plane = await useControlPlane();
await plane.apply(scalingCrds());
const { kubeconfig } = plane;

test('the commands follow a running operator, its admin namespaces and its TZ', async () => {
  const [namespace, admin] = await Promise.all([freshNamespace(plane), freshNamespace(plane)]);
  const sleep = schedule({
    targets: [{ kind: 'Deployment', selector: {}, namespace }],
    windows: [{ name: 'sleep', until: '2099-01-04T09:00', replicas: 0 }],
  });
  await plane.apply([sleep, scaler({ timeZone: undefined }), deployment()], { namespace: admin });
  await plane.apply(deployment({ replicas: 3 }), { namespace });
  await startService(['run', '--admin-namespaces', admin], { kubeconfig, env: { TZ: 'Asia/Tokyo' } });

  const run = async (args: string, where = namespace) =>
    (await tidewheel([...args.split(' '), '-n', where], { kubeconfig, env: { TZ: 'UTC' } })).stdout;
  const replicas = async () => (await getJson(plane, '-n', namespace, 'deploy/web')).spec.replicas;
  const zones = async () => (await getJson(plane, '-n', admin, 'scaler,schedule')).items.map((o) => o.status?.timeZone);
  await expect.poll(zones).toEqual(['Asia/Tokyo', 'UTC']);
  await expect.poll(replicas).toBe(0);

  const [opening] = JSON.parse(await run('plan --from 2099-01-03T12:00 --to 1d -o json', admin));
  expect(opening.at).toBe('2099-01-04T00:00:00Z');

  expect(await run('wake')).toMatch(/It ends Sun 2099-01-04 09:00 UTC[\s\S]*web +0 replicas +3 replicas/);
  await expect.poll(replicas).toBe(3);
  expect(await run('explain deploy/web')).toContain('It is kept awake by an override on its namespace');

  await run('wake --clear');
  await expect.poll(replicas).toBe(0);
  expect(await run('explain deploy/web')).toMatch(/holds it at 0\.\nOriginal: +3 replicas\n\n/);

  // Whether or not it sees the operator take hold again, it wakes the workload only once.
  const generation = async () => (await getJson(plane, '-n', namespace, 'deploy/web')).metadata.generation;
  const before = await generation();
  await run('restore');
  await expect.poll(replicas).toBe(0);
  expect(await generation()).toBe(before + 2);
});
