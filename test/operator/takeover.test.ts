import { expect, it } from 'vitest';
import { CronHPA, Scaler, scalingCrds } from '../../src/scaling/schedules/index.js';
import { deployment, minorVersion, useControlPlane } from '../support/index.js';
import { cronHpa, notReady, scaler, useScene } from './scene.js';

const plane = await useControlPlane();

it('takes over objects that were stored under the earlier controllers’ looser CRDs', async () => {
  const anything = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
  const loose = scalingCrds().map((crd) => ({
    ...crd,
    spec: { ...crd.spec, versions: [{ ...crd.spec.versions[0], schema: anything }] },
  }));
  await plane.apply(loose.slice(0, 2));
  const scene = await useScene(plane, new Date(Date.now() + 3 * 86_400_000).toISOString());
  const { namespace, client } = scene;

  const everyMinute = [
    { name: 'down', schedule: '30 */1 * * * *', targetSize: 1, runOnce: true },
    { name: 'up', schedule: '01 */1 * * * *', targetSize: 3 },
  ];
  await scene.create(deployment({ replicas: 5 }), cronHpa(everyMinute));
  await scene.create(cronHpa([{ ...everyMinute[1], schedule: '0 9 * * *' }], {}, 'broken'));
  await scene.create(cronHpa([everyMinute[1], everyMinute[1]], {}, 'twice'));
  const conditions = everyMinute.map((job) => ({
    ...job,
    jobId: job.name,
    state: 'Succeed',
    message: '',
    lastProbeTime: '2026-01-01T00:00:00Z',
  }));
  for (const name of ['jobs', 'broken'])
    await client.patchStatus(CronHPA, { namespace, name }, { conditions, excludeDates: [] } as any);

  const annotations = { held: JSON.stringify({ replicas: 6, namespace }) };
  const finalizers = ['scalers.api.scaler.com/finalizer'];
  await scene.create(deployment({ name: 'held', replicas: 2 }));
  await scene.create(
    scaler({ start: 9, end: 9, deployments: [{ name: 'held', namespace }] }, { annotations, finalizers }),
  );
  await client.patchStatus(Scaler, { namespace, name: 'evening' }, { status: 'Scaled' });

  await plane.apply(scalingCrds());
  await expect.poll(() => scene.kubectl('get cronhpa/jobs -o jsonpath={.status}')).not.toContain('jobId');
  await scene.start();
  await scene.status('CronHPA', 'jobs').toMatchObject({ conditions: [{ status: 'True' }], jobs: [{ used: true }, {}] });
  await scene.events().toMatch(/Warning InvalidSpec broken: .*five fields/);
  await scene.events().toMatch(/Warning InvalidSpec twice: .*"up" is used twice/);
  await scene.workload().toEqual([5, undefined]);

  await scene.events().toMatch(/Warning InvalidSpec evening: .*same hour/);
  await scene.workload('held').toEqual([6, undefined]);
  // An older server refuses every write to an object whose spec its CRD would not take.
  if ((await minorVersion(client)) < 33) {
    await scene.patch('Scaler', 'evening', { spec: { end: 10, suspend: true } });
  } else {
    await scene.status('CronHPA', 'broken').toMatchObject(notReady('InvalidSpec', /five fields/));
    await scene.status('Scaler', 'evening').toMatchObject(notReady('InvalidSpec', /same hour/));
  }
  await scene.remove('Scaler', 'evening');
  await scene.gone('Scaler', 'evening');
  await scene.workload('held').toEqual([6, undefined]);
});
