import { expect, it } from 'vitest';
import { CronHPA } from '../../src/scaling/schedules/index.js';
import { deployment, statefulSet, useFaultProxy } from '../support/index.js';
import { cronHpa, hpa, notReady, scaler, useScalingPlane, useScene } from './scene.js';

const plane = await useScalingPlane({ controllers: ['horizontalpodautoscaling'] });
const daily = (hour: number, targetSize: number, rest = {}) => ({ schedule: `0 0 ${hour} * * *`, targetSize, ...rest });
const at = (hour: number, day = 4) => `2027-01-0${day}T${String(hour).padStart(2, '0')}:00:00Z`;

it('sets a size without holding it, and restores nothing on deletion', async () => {
  const scene = await useScene(plane);
  await scene.start();
  await scene.create(deployment({ replicas: 1 }));
  await scene.startJobs(cronHpa([daily(13, 4, { name: 'grow' }), daily(18, 2, { name: 'shrink' })]));
  scene.clock.set(at(13));
  await scene.workload().toEqual([4, undefined]);
  await scene
    .status('CronHPA', 'jobs')
    .toMatchObject({ next: { at: at(18) }, history: [{ plannedAt: at(13), cause: 'grow' }] });
  expect(await scene.kubectl('get cronhpas')).toMatch(
    /jobs +web +True +4 at 2027-01-04 13:00 \(grow\) +2 at 2027-01-04 18:00 \(shrink\)/,
  );
  await scene.owned().toBe(false);

  await scene.kubectl('scale deploy/web --replicas=7');
  scene.clock.set(at(18));
  await scene.status('CronHPA', 'jobs').toMatchObject({ history: [{ change: '7 → 2' }, { change: '1 → 4' }] });
  await scene.remove('CronHPA', 'jobs');
  await scene.gone('CronHPA', 'jobs');
  await scene.workload().toEqual([2, undefined]);
});

it('follows the published HPA table, whichever of the two is named', async () => {
  const rows = [
    { before: [1, 10], size: 5, after: [1, 10], replicas: 5 },
    { before: [1, 10], size: 4, after: [1, 10], replicas: 5 },
    { before: [1, 10], size: 6, after: [6, 10], replicas: 6 },
    { before: [5, 10], size: 4, after: [4, 10], replicas: 5 },
    { before: [5, 10], size: 11, after: [11, 11], replicas: 11 },
    { before: [2, 10], size: 0, after: [2, 10], replicas: 0 },
  ].flatMap((row, index) =>
    ['Deployment', 'HorizontalPodAutoscaler'].map((kind) => ({ ...row, kind, name: `${kind.toLowerCase()}-${index}` })),
  );
  const scene = await useScene(plane);
  await scene.start();
  await Promise.all(
    rows.map(async ({ before, size, kind, name }) => {
      await scene.create(deployment({ name, replicas: 5 }), hpa(before[0]!, before[1]!, name));
      await scene.startJobs(cronHpa([daily(13, size)], { scaleTargetRef: { kind, name } }, name));
      await expect
        .poll(async () => (await scene.get('HorizontalPodAutoscaler', name)).status.conditions?.length)
        .toBeGreaterThan(0);
    }),
  );
  scene.clock.set(at(13));
  for (const { name, after, replicas } of rows) {
    await scene.status('CronHPA', name).toMatchObject({ jobs: [{ lastFiredAt: at(13) }] });
    await scene.bounds(name).toEqual([...after, undefined]);
    await scene.workload(name).toEqual([replicas, undefined]);
  }
  await scene.events().toMatch(/deployment-2: .*through its HPA deployment-2/);
});

it('makes up only the latest cron run of a year’s downtime, once, and keeps runOnce used', async () => {
  const scene = await useScene(plane);
  await scene.start();
  await scene.create(statefulSet({ replicas: 1 }));
  const crons = [daily(13, 9, { runOnce: true }), daily(10, 4), { schedule: '* * 0-9 * * *', targetSize: 2 }];
  await scene.startJobs(
    cronHpa(crons, { scaleTargetRef: { apiVersion: 'apps/v1', kind: 'StatefulSet', name: 'web' } }),
  );
  scene.clock.set(at(13));
  await scene.status('CronHPA', 'jobs').toMatchObject({ jobs: [{ used: true }, {}, {}] });

  await scene.stop();
  scene.clock.set('2028-01-04T14:00:00Z');
  await scene.start();
  await scene
    .status('CronHPA', 'jobs')
    .toMatchObject({ history: [{ change: '9 → 4', plannedAt: '2028-01-04T10:00:00Z' }, {}] });

  await scene.stop();
  await scene.kubectl('scale sts/web --replicas=6');
  await scene.patch('CronHPA', 'jobs', {
    spec: { crons: cronHpa([{ ...crons[0], schedule: '0 0 15 * * *' }, crons[1]]).spec.crons },
  });
  await scene.start();
  await scene.status('CronHPA', 'jobs').toMatchObject({ next: { at: '2028-01-04T15:00:00Z' } });
  await scene.workload('web', 'StatefulSet').toEqual([6, undefined]);
  scene.clock.set('2028-01-04T15:00:00Z');
  await scene.workload('web', 'StatefulSet').toEqual([9, undefined]);
});

it('counts a new object from its creation', async () => {
  const scene = await useScene(plane, new Date(Date.now() + 3_600_000).toISOString());
  await scene.create(deployment({ replicas: 1 }), cronHpa([{ schedule: '0 * * * * *', targetSize: 3 }]));
  await scene.start();
  await scene.workload().toEqual([3, undefined]);
});

it.each([
  ['a suspension', { suspend: true }, { suspend: false }],
  ['a time when it was invalid', { excludeDates: ['* * * 32 1 *'] }, { excludeDates: null }],
  ['another zone', { timeZone: 'America/Chicago' }, { timeZone: 'UTC' }],
])('makes up no cron run from %s', async (_, first, second) => {
  const scene = await useScene(plane);
  await scene.start();
  await scene.create(deployment({ replicas: 1 }));
  await scene.startJobs(cronHpa([daily(13, 4)]));
  await scene.patch('CronHPA', 'jobs', { spec: first });
  await scene.status('CronHPA', 'jobs').toBeDefined();
  await scene.stop();
  scene.clock.set(at(14));
  await scene.patch('CronHPA', 'jobs', { spec: second });
  await scene.start();
  await scene.status('CronHPA', 'jobs').toMatchObject({ ready: { status: 'True' }, next: { at: at(13, 5) } });
  await scene.workload().toEqual([1, undefined]);
});

it('skips an excluded cron run and says so, even of an every-second rule excluded for good', async () => {
  const scene = await useScene(plane);
  await scene.start();
  await scene.create(deployment({ replicas: 1 }));
  await scene.startJobs(cronHpa([daily(13, 4)], { excludeDates: ['* * * 4 1 *'] }));
  await scene.startJobs(
    cronHpa([{ schedule: '* * * * * *', targetSize: 8 }], { excludeDates: ['* * * * * *'] }, 'never'),
  );
  scene.clock.set(at(13));
  await scene.status('CronHPA', 'jobs').toMatchObject({ jobs: [{ lastSkippedAt: at(13) }], next: { at: at(13, 5) } });
  await scene.events().toMatch(/Normal Skipped jobs: .*excludeDates/);
  await scene.workload().toEqual([1, undefined]);
  scene.clock.set(at(13, 5));
  await scene.workload().toEqual([4, undefined]);
});

it('keeps a cron run, and runOnce armed, until the write succeeds', async () => {
  const scene = await useScene(plane);
  const proxy = await useFaultProxy(plane);
  await scene.start({ kubeconfig: proxy.kubeconfig });
  await scene.startJobs(cronHpa([daily(13, 4, { runOnce: true })]));
  scene.clock.set(at(13));
  await scene.status('CronHPA', 'jobs').toMatchObject(notReady('TargetNotFound', /Deployment\/web/));

  const failure = proxy.addRule({
    method: 'PATCH',
    path: '/deployments/',
    fault: { type: 'status', code: 500, message: 'etcd is ill' },
  });
  await scene.create(deployment({ replicas: 1 }));
  await scene.status('CronHPA', 'jobs').toMatchObject(notReady('WriteFailed', /etcd is ill/));
  expect((await scene.get('CronHPA', 'jobs')).status.jobs[0].used).toBeUndefined();
  failure.remove();
  await scene.workload().toEqual([4, undefined]);
  await scene.status('CronHPA', 'jobs').toMatchObject({ ready: { status: 'True' }, jobs: [{ used: true }] });
});

it('changes the original of a target that a window holds', async () => {
  const scene = await useScene(plane);
  await scene.start();
  await scene.create(deployment({ replicas: 5 }), scaler({ start: 12, end: 14 }));
  await scene.workload().toEqual([2, '5']);
  await scene.startJobs(cronHpa([daily(13, 7)]));
  scene.clock.set(at(13));
  await scene.workload().toEqual([2, '7']);
  scene.clock.set(at(14));
  await scene.workload().toEqual([7, undefined]);
});

it('takes over from another controller with nothing made up, and a due runOnce job used', async () => {
  const scene = await useScene(plane, new Date(Date.now() + 3 * 86_400_000).toISOString());
  await scene.create(deployment({ replicas: 5 }), cronHpa([daily(9, 1, { runOnce: true }), daily(10, 3)]));
  const conditions = [
    { type: 'Submitted', status: 'True', reason: 'Submitted', message: '', lastTransitionTime: at(1) },
  ] as any;
  await scene.client.patchStatus(CronHPA, { namespace: scene.namespace, name: 'jobs' }, { conditions });
  await scene.start();
  await scene.status('CronHPA', 'jobs').toMatchObject({ ready: { status: 'True' }, jobs: [{ used: true }, {}] });
  await scene.workload().toEqual([5, undefined]);
});
