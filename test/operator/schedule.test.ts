import { expect, it } from 'vitest';
import { kinds } from '../../src/kube/index.js';
import { deployment, freshNamespace, statefulSet } from '../support/index.js';
import { cronJob, hpa, NIGHT, notReady, schedule, useScalingPlane, useScene } from './scene.js';

const plane = await useScalingPlane({ controllers: ['horizontalpodautoscaling'] });
const DAYS = ['Mon', 'Tue', 'Wed', 'Thu', 'Fri', 'Sat', 'Sun', 'NextMon'];
const on = (day: string, time: string) => `2027-01-${String(4 + DAYS.indexOf(day)).padStart(2, '0')}T${time}:00Z`;
const ASLEEP = [0, '3'];
const AWAKE = [3, undefined];
const everyDeployment = [{ kind: 'Deployment', selector: {} }];

async function running(time: string, spec: object, ...objects: object[]) {
  const scene = await useScene(plane, time);
  await scene.create(...(objects.length > 0 ? objects : [deployment({ replicas: 3 })]));
  await scene.start();
  await scene.create(schedule(spec));
  await scene.status('ScalingSchedule', 'plan').toBeDefined();
  return scene;
}

/** The status follows the targets, so once it names the next change, the present one has been made. */
async function expectAt(scene: any, time: string, state: unknown[], next: string) {
  scene.clock.set(time);
  await scene.status('ScalingSchedule', 'plan').toMatchObject({ next: { at: next } });
  await scene.workload().toEqual(state);
}

it('sleeps at once when created inside its window, and wakes at once after hours of downtime', async () => {
  const scene = await running(on('Mon', '22:00'), {});
  await scene.workload().toEqual(ASLEEP);
  await scene.stop();
  scene.clock.set(on('Tue', '11:00'));
  await scene.start();
  await scene.workload().toEqual(AWAKE);
  await scene
    .status('ScalingSchedule', 'plan')
    .toMatchObject({ history: [{ plannedAt: on('Tue', '07:00'), at: on('Tue', '11:00') }, {}] });
});

it('does not wake on Saturday morning between a night and a weekend', async () => {
  const scene = await running(on('Fri', '12:00'), {
    windows: [NIGHT, { name: 'weekend', start: 'Fri 18:00', end: 'Mon 07:00', replicas: 0 }],
  });
  await expectAt(scene, on('Fri', '18:00'), ASLEEP, on('NextMon', '07:00'));
  await expectAt(scene, on('Sat', '08:00'), ASLEEP, on('NextMon', '07:00'));
  await expectAt(scene, on('NextMon', '07:00'), AWAKE, on('NextMon', '20:00'));
  expect((await scene.get('Deployment', 'web')).metadata.generation).toBe(3);
});

it('ends Friday’s night on Saturday, and opens none that day', async () => {
  const scene = await running(on('Sat', '06:00'), { windows: [{ ...NIGHT, days: 'Mon-Fri' }] });
  await expectAt(scene, on('Sat', '06:59'), ASLEEP, on('Sat', '07:00'));
  await expectAt(scene, on('Sat', '21:00'), AWAKE, on('NextMon', '20:00'));
});

it.each([
  ['Sun-Fri', 'Mon Tue Wed Thu Fri Sun'],
  ['Fri-Mon', 'Mon Fri Sat Sun'],
])('opens on %s', async (days, expected) => {
  const scene = await running(on('Mon', '00:00'), { windows: [{ ...NIGHT, end: '22:00', days }] });
  for (const day of expected.split(' ')) {
    await scene.status('ScalingSchedule', 'plan').toMatchObject({ next: { at: on(day, '20:00') } });
    await expectAt(scene, on(day, '20:00'), ASLEEP, on(day, '22:00'));
    scene.clock.set(on(day, '22:00'));
  }
  await scene.workload().toEqual(AWAKE);
});

it('follows a Calendar: missing, with a holiday and a make-up day, edited, and near its end', async () => {
  const windows = [{ name: 'office', days: 'Workdays', start: '9:00', end: '18:00', replicas: 5 }];
  const scene = await running(on('Tue', '10:00'), { calendar: 'company', windows, otherwise: { replicas: 0 } });
  await scene.status('ScalingSchedule', 'plan').toMatchObject(notReady('CalendarNotFound', /company/));
  await scene.workload().toEqual(AWAKE);

  const spec = { holidays: ['2027-01-05'], workdays: ['2027-01-09'], validUntil: '2027-02-07' };
  await scene.create({ apiVersion: 'tidewheel.dev/v1alpha1', kind: 'Calendar', metadata: { name: 'company' }, spec });
  await expectAt(scene, on('Tue', '10:00'), ASLEEP, on('Wed', '09:00'));
  expect((await scene.get('ScalingSchedule', 'plan')).status.conditions.map(({ type }) => type)).toEqual([
    'Ready',
    'CapacityReady',
  ]);
  await expectAt(scene, on('Sat', '10:00'), [5, '3'], on('Sat', '18:00'));
  await scene.status('ScalingSchedule', 'plan').toMatchObject({
    conditions: [{ status: 'True' }, { type: 'CalendarExpiring', status: 'True' }, { type: 'CapacityReady' }],
  });
  await scene.patch('Calendar', 'company', { spec: { workdays: [] } });
  await scene.workload().toEqual(ASLEEP);
});

it.each([
  { replicas: 10, size: 10, bounds: [10, 20, '2-20'], held: [10, undefined] },
  { replicas: 5, size: 0, bounds: [2, 20, undefined], held: [0, '5'] },
  { replicas: 0, size: 4, bounds: [4, 20, '2-20'], held: [4, '0'] },
])(
  'holds $size under an HPA whose workload has $replicas, and gives all back',
  async ({ replicas, size, bounds, held }) => {
    const scene = await running(
      on('Mon', '22:00'),
      { windows: [{ ...NIGHT, replicas: size }] },
      deployment({ replicas }),
      hpa(2, 20),
    );
    await scene.bounds().toEqual(bounds);
    await scene.workload().toEqual(held);
    scene.clock.set(on('Tue', '07:00'));
    await scene.bounds().toEqual([2, 20, undefined]);
    await scene.workload().toEqual([replicas, undefined]);
    await scene.owned('web', 'HorizontalPodAutoscaler').toBe(false);
  },
);

it('ramps an HPA’s bounds, which the HPA controller then enforces', async () => {
  const windows = [
    { name: 'sale', from: '2027-01-04T12:00', until: '2027-01-05', minReplicas: 6, maxReplicas: 14, rampUp: '4m' },
  ];
  const targets = [{ kind: 'HorizontalPodAutoscaler', name: 'web' }];
  const scene = await running(on('Mon', '11:00'), { targets, windows }, deployment({ replicas: 2 }), hpa(2, 10));
  scene.clock.set(on('Mon', '11:58'));
  await scene.bounds().toEqual([4, 12, '2-10']);
  scene.clock.set(on('Mon', '12:00'));
  await scene.bounds().toEqual([6, 14, '2-10']);
  await scene.workload().toEqual([6, '2']);
});

it('leaves alone a workload whose HPA another controller owns', async () => {
  const ownerReferences = [
    { apiVersion: 'keda.sh/v1alpha1', kind: 'ScaledObject', name: 'web', uid: '1', controller: true },
  ];
  const scene = await running(
    on('Mon', '22:00'),
    {},
    deployment({ replicas: 3 }),
    hpa(2, 10, 'web', { ownerReferences }),
  );
  await scene.status('ScalingSchedule', 'plan').toMatchObject(notReady('AutoscalerControlled', /ScaledObject\/web/));
  await scene.workload().toEqual(AWAKE);
});

it('leaves at zero a workload that was at zero, and suspended a CronJob that was', async () => {
  const targets = [...everyDeployment, { kind: 'CronJob', selector: {} }];
  const scene = await running(
    on('Mon', '22:00'),
    { targets },
    deployment({ replicas: 0 }),
    cronJob('off', true),
    cronJob('on', false),
  );
  await scene.workload().toEqual([0, '0']);
  await scene.workload('off', 'CronJob').toEqual([true, 'true']);
  await scene.workload('on', 'CronJob').toEqual([true, 'false']);
  scene.clock.set(on('Tue', '07:00'));
  await scene.workload().toEqual([0, undefined]);
  await scene.workload('off', 'CronJob').toEqual([true, undefined]);
  await scene.workload('on', 'CronJob').toEqual([false, undefined]);
});

it('follows workloads and namespaces as they come and go', async () => {
  const scene = await useScene(plane, on('Mon', '22:00'));
  const other = await freshNamespace(plane);
  const targets = [{ ...everyDeployment[0], namespaceSelector: { matchLabels: { fleet: scene.namespace } } }];
  await scene.create(schedule({ targets }), deployment({ namespace: other, replicas: 3 }));
  await scene.start({ namespaces: [scene.namespace, other], adminNamespaces: [scene.namespace] });
  await scene.status('ScalingSchedule', 'plan').toMatchObject({ targets: 0 });
  const label = (fleet: string | null) =>
    scene.client.patch(kinds.Namespace, { name: other }, { metadata: { labels: { fleet } } });

  await label(scene.namespace);
  await scene.workload('web', 'Deployment', other).toEqual(ASLEEP);
  await scene.create(deployment({ namespace: other, name: 'new', replicas: 3 }));
  await scene.workload('new', 'Deployment', other).toEqual(ASLEEP);
  scene.clock.set(on('Tue', '07:00'));
  for (const name of ['web', 'new']) await scene.workload(name, 'Deployment', other).toEqual(AWAKE);

  scene.clock.set(on('Tue', '20:00'));
  for (const name of ['web', 'new']) await scene.workload(name, 'Deployment', other).toEqual(ASLEEP);
  await plane.kubectl(['label', 'deploy/new', 'tidewheel.dev/exclude=true', '-n', other]);
  await scene.workload('new', 'Deployment', other).toEqual(AWAKE);
  await label(null);
  await scene.workload('web', 'Deployment', other).toEqual(AWAKE);
});

it('does not tell a tenant’s selector which namespaces there are, nor whom they let in', async () => {
  const scene = await useScene(plane);
  const [selected, named] = [await freshNamespace(plane), await freshNamespace(plane)];
  await plane.kubectl(['annotate', 'namespace', named, 'tidewheel.dev/allow-from=secret-team']);
  const targets = [
    { ...everyDeployment[0], namespaceSelector: {} },
    { ...everyDeployment[0], namespace: named },
  ];
  await scene.create(schedule({ targets }));
  await scene.start({ namespaces: [scene.namespace, selected, named] });

  await scene.status('ScalingSchedule', 'plan').toMatchObject({
    problemDetails: [
      { reason: 'NamespaceNotAllowed', namespace: named },
      { reason: 'NamespaceNotAllowed', message: expect.stringContaining('namespaceSelector') },
    ],
  });
  await scene.events().toContain('NamespaceNotAllowed');
  await scene.events().not.toMatch(new RegExp(`${selected}|secret-team`));
  expect(JSON.stringify(await scene.get('ScalingSchedule', 'plan'))).not.toMatch(new RegExp(`${selected}|secret-team`));
});

it('has selectors skip what another controller owns, and report a StatefulSet that would lose volumes', async () => {
  const owned = deployment({ name: 'owned', replicas: 3, labels: { 'tidewheel.dev/original': '9' } });
  owned.metadata.ownerReferences = [
    { apiVersion: 'v1', kind: 'ConfigMap', name: 'parent', uid: '1', controller: true },
  ];
  const fragile = statefulSet({ name: 'fragile', replicas: 3 });
  fragile.spec.persistentVolumeClaimRetentionPolicy = { whenScaled: 'Delete' };
  const targets = [...everyDeployment, { kind: 'StatefulSet', selector: {} }];
  const scene = await running(on('Mon', '22:00'), { targets }, owned, fragile, statefulSet({ replicas: 3 }));
  await scene.workload('web', 'StatefulSet').toEqual(ASLEEP);
  await scene.status('ScalingSchedule', 'plan').toMatchObject({
    problems: [expect.stringMatching(/fragile.*whenScaled/), expect.stringMatching(/targets\[0\] selects no target/)],
  });
  await scene.events().toMatch(/Warning TargetSkipped/);
  await scene.workload('fragile', 'StatefulSet').toEqual(AWAKE);
  await scene.workload('owned').toEqual([3, '9']);
});

it('finishes a deletion while asleep, though the target is gone too', async () => {
  const scene = await running(on('Mon', '22:00'), {});
  await scene.workload().toEqual(ASLEEP);
  await scene.remove('Deployment', 'web');
  await scene.remove('ScalingSchedule', 'plan');
  await scene.gone('ScalingSchedule', 'plan');
});
