import { describe, expect, it } from 'vitest';
import { deployment, freshNamespace, statefulSet, useFaultProxy } from '../support/index.js';
import { cronHpa, hpa, NIGHT, notReady, schedule, useScalingPlane, useScene } from './scene.js';
import { useWebhook } from './webhook.js';

const plane = await useScalingPlane({
  flags: { 'kube-apiserver': { 'feature-gates': 'HPAScaleToZero=true' } },
});
const EVENING = '2027-01-04T22:00:00Z';
const MORNING = '2027-01-05T07:00:00Z';
const HPA = 'HorizontalPodAutoscaler';
const windowOf = (size: object) => ({ windows: [{ ...NIGHT, replicas: undefined, ...size }] });

async function running(...objects: object[]) {
  const scene = await useScene(plane, EVENING);
  await scene.create(...objects);
  await scene.start();
  return scene;
}

describe('a broken schedule', () => {
  const web = { kind: 'Deployment', name: 'web' };

  async function editedInPeak(spec: object) {
    const scene = await running(deployment({ replicas: 3 }), schedule(windowOf({ replicas: 10 })));
    await scene.workload().toEqual([10, '3']);
    const { generation } = (await scene.get('Deployment', 'web')).metadata;
    await scene.patch('ScalingSchedule', 'plan', { spec });
    await scene.status('ScalingSchedule', 'plan').toMatchObject({ targets: 1, ready: { status: 'False' } });
    await scene.stop();
    await scene.patch('ScalingSchedule', 'plan', { spec: { timeZone: 'Etc/UTC' } });
    await scene.start();
    await scene.status('ScalingSchedule', 'plan').toMatchObject({ targets: 1, ready: { status: 'False' } });
    expect((await scene.get('Deployment', 'web')).metadata.generation).toBe(generation);
    return scene;
  }

  it.each([
    ['kind', { apiVersion: 'example.com/v1', kind: 'Rolout', name: 'web' }],
    ['kind of a selector', { apiVersion: 'example.com/v1', kind: 'Rolout', selector: {} }],
    ['name', { ...web, name: 'wbe' }],
    ['namespace', { ...web, namespace: 'tpyo' }],
  ])('keeps the peak until it closes when an edit misspells the %s', async (_, target) => {
    const scene = await editedInPeak({ targets: [target] });
    scene.clock.set(MORNING);
    await scene.workload().toEqual([3, undefined]);
  });

  it('keeps the peak, through an override too, until it is valid again', async () => {
    const scene = await editedInPeak({ targets: [{ ...web, name: 'wbe' }], calendar: 'missing' });
    scene.clock.set(MORNING);
    await scene.kubectl('label deploy/web tidewheel.dev/override=20_until_20270105T0800Z');
    await scene.workload().toEqual([20, '3']);
    scene.clock.set('2027-01-05T09:00:00Z');
    await scene
      .status('ScalingSchedule', 'plan')
      .toMatchObject({ problems: expect.arrayContaining([expect.stringMatching(/web keeps the size/)]) });
    await scene.workload().toEqual([20, '3']);
    await scene.patch('ScalingSchedule', 'plan', { spec: { targets: [web], calendar: null } });
    await scene.workload().toEqual([3, undefined]);
  });

  it.each(['runs', 'is down'])(
    'wakes, once, what a CronHPA has put to sleep, if the operator %s meanwhile',
    async (operator) => {
      const scene = await running(deployment({ replicas: 3 }));
      const [sleep, wake] = [
        { name: 'sleep', schedule: '0 0 23 * * *', targetSize: 0 },
        { name: 'wake', schedule: '0 0 7 * * *', targetSize: 4 },
      ];
      await scene.startJobs(cronHpa([sleep, wake]));
      scene.clock.set('2027-01-04T23:00:00Z');
      await scene.status('CronHPA', 'jobs').toMatchObject({ current: expect.stringMatching(/^0 at/) });
      if (operator === 'is down') await scene.stop();
      await scene.patch('CronHPA', 'jobs', { spec: { crons: [sleep, { ...wake, schedule: '0 0 25 * * *' }] } });
      if (operator === 'is down') await scene.start();
      await scene.workload().toEqual([4, undefined]);
      await scene.status('CronHPA', 'jobs').toMatchObject(notReady('InvalidSpec', /25/));

      await scene.stop();
      await scene.kubectl('scale deploy/web --replicas=0');
      await scene.patch('CronHPA', 'jobs', { spec: { timeZone: 'Etc/UTC' } });
      await scene.start();
      await scene.status('CronHPA', 'jobs').toBeDefined();
      await scene.workload().toEqual([0, undefined]);
    },
  );

  it('wakes what sleeps and keeps the larger bounds when its Calendar is deleted, and restores on deletion', async () => {
    const scene = await useScene(plane, EVENING);
    const name = scene.namespace;
    await plane.apply({ apiVersion: 'tidewheel.dev/v1alpha1', kind: 'Calendar', metadata: { name }, spec: {} });
    const bounded = { targets: [{ ...web, name: 'api' }], ...windowOf({ minReplicas: 6, maxReplicas: 8 }) };
    await scene.create(deployment({ replicas: 3 }), deployment({ name: 'api', replicas: 6 }), hpa(2, 10, 'api'));
    await scene.create(schedule({ calendar: name }), schedule({ calendar: name, ...bounded }, 'bounds'));
    await scene.start();
    await scene.workload().toEqual([0, '3']);
    await scene.bounds('api').toEqual([6, 8, '2-10']);

    await plane.kubectl(['delete', 'calendar', name]);
    await scene.workload().toEqual([3, undefined]);
    await scene.bounds('api').toEqual([6, 10, '2-10']);
    await scene.remove('ScalingSchedule', 'bounds');
    await scene.gone('ScalingSchedule', 'bounds');
    await scene.bounds('api').toEqual([2, 10, undefined]);
  });
});

it('keeps a namespace selector out of kube-* and the operator’s namespace, and lets a name in', async () => {
  const scene = await useScene(plane, EVENING);
  const [own, installed] = [await freshNamespace(plane), await freshNamespace(plane)];
  const namespaces = [scene.namespace, 'kube-system', own, installed];
  const labels = { test: scene.namespace };
  await scene.create(...namespaces.map((namespace) => deployment({ namespace, replicas: 3, labels })));
  await scene.create(
    deployment({ namespace: installed, name: 'scaler', labels: { 'app.kubernetes.io/name': 'tidewheel' } }),
  );
  const everywhere = { kind: 'Deployment', selector: { matchLabels: labels }, namespaceSelector: {} };
  await scene.create(schedule({ targets: [everywhere] }));
  await scene.start({ namespaces, adminNamespaces: [scene.namespace], ownNamespace: own });
  await scene.workload().toEqual([0, '3']);
  await scene.status('ScalingSchedule', 'plan').toMatchObject({ targets: 1, ready: { status: 'True' } });
  for (const namespace of namespaces.slice(1))
    await scene.workload('web', 'Deployment', namespace).toEqual([3, undefined]);

  const named = { kind: 'Deployment', name: 'web', namespace: 'kube-system' };
  await scene.patch('ScalingSchedule', 'plan', { spec: { targets: [everywhere, named] } });
  await scene.workload('web', 'Deployment', 'kube-system').toEqual([0, '3']);
});

describe('a StatefulSet that deletes its volumes', () => {
  const targets = [{ kind: 'StatefulSet', name: 'web' }];
  const fragile = (labels = {}) => {
    const object = statefulSet({ replicas: 3, labels });
    object.spec.persistentVolumeClaimRetentionPolicy = { whenScaled: 'Delete' };
    return object;
  };
  const allow = (scene: any) => scene.kubectl('label sts/web tidewheel.dev/allow-volume-deletion=true');
  const PROTECTED = notReady('VolumesProtected', /StatefulSet\/web.*allow-volume-deletion/);

  it('is lowered by a window only once it is labelled', async () => {
    const scene = await running(fragile(), schedule({ targets }));
    await scene.status('ScalingSchedule', 'plan').toMatchObject(PROTECTED);
    expect((await scene.get('StatefulSet', 'web')).metadata.generation).toBe(1);
    await allow(scene);
    await scene.workload('web', 'StatefulSet').toEqual([0, '3']);
    await scene.status('ScalingSchedule', 'plan').toMatchObject({ ready: { status: 'True' } });
  });

  it('is lowered by no override and no cron rule', async () => {
    const scene = await running(fragile({ 'tidewheel.dev/override': '1' }));
    await scene.events().toMatch(/Warning VolumesProtected web/);
    await scene.kubectl('label sts/web tidewheel.dev/override-');
    await scene.startJobs(cronHpa([{ schedule: '0 0 23 * * *', targetSize: 1 }], { scaleTargetRef: targets[0] }));
    scene.clock.set(MORNING);
    await scene.status('CronHPA', 'jobs').toMatchObject(PROTECTED);
    expect((await scene.get('StatefulSet', 'web')).metadata.generation).toBe(1);
  });

  it('stays at its peak, keeps its original, and holds up no deletion', async () => {
    const scene = await running(fragile(), schedule({ targets, ...windowOf({ replicas: 5 }) }));
    await scene.workload('web', 'StatefulSet').toEqual([5, '3']);
    scene.clock.set(MORNING);
    await scene.status('ScalingSchedule', 'plan').toMatchObject(PROTECTED);
    await scene.remove('ScalingSchedule', 'plan');
    await scene.gone('ScalingSchedule', 'plan');
    await scene.workload('web', 'StatefulSet').toEqual([5, '3']);
    await scene.owned('web', 'StatefulSet').toBe(false);
    await allow(scene);
    await scene.workload('web', 'StatefulSet').toEqual([3, undefined]);
  });

  it.each([1, 9])('keeps the size %i that its owner sets after the peak', async (replicas) => {
    const scene = await running(fragile(), schedule({ targets, ...windowOf({ replicas: 5 }) }));
    await scene.status('ScalingSchedule', 'plan').toMatchObject({ history: { length: 1 } });
    await scene.remove('ScalingSchedule', 'plan');
    await scene.gone('ScalingSchedule', 'plan');
    await scene.kubectl(`scale sts/web --replicas=${replicas}`);
    await scene.workload('web', 'StatefulSet').toEqual([replicas, undefined]);
  });
});

describe('with an HPA', () => {
  it('an override keeps the max of the window below it', async () => {
    const scene = await running(
      deployment({ replicas: 70 }),
      hpa(3, 20),
      schedule(windowOf({ minReplicas: 30, maxReplicas: 90 })),
    );
    await scene.bounds().toEqual([30, 90, '3-20']);
    await scene.kubectl('label deploy/web tidewheel.dev/override=40');
    await scene.bounds().toEqual([40, 90, '3-20']);
  });

  it.each(['before', 'inside'])(
    'that was made %s the window and deleted inside it, the original comes back',
    async (made) => {
      const early = made === 'before' ? [hpa(2, 10)] : [];
      const scene = await running(deployment({ replicas: 3 }), ...early, schedule(windowOf({ replicas: 20 })));
      await scene.workload().toEqual([made === 'before' ? 3 : 20, '3']);
      if (made === 'inside') await scene.create(hpa(2, 10));
      await scene.bounds().toEqual([20, 20, '2-10']);
      await scene.kubectl('scale deploy/web --replicas=20');
      await scene.stop();
      await scene.remove(HPA, 'web');
      scene.clock.set(MORNING);
      await scene.start();
      await scene.workload().toEqual([3, undefined]);
    },
  );

  it('that the schedule names and that is deleted in a peak, the workload keeps its size until the close', async () => {
    const peak = { targets: [{ kind: HPA, name: 'web' }], ...windowOf({ minReplicas: 30, maxReplicas: 90 }) };
    const scene = await running(deployment({ replicas: 3 }), hpa(3, 20), schedule(peak));
    await scene.bounds().toEqual([30, 90, '3-20']);
    await scene.kubectl('scale deploy/web --replicas=70');
    await scene.remove(HPA, 'web');
    await scene.status('ScalingSchedule', 'plan').toMatchObject({ ready: { status: 'False' } });
    await scene.workload().toEqual([70, '3']);
    scene.clock.set(MORNING);
    await scene.workload().toEqual([3, undefined]);
  });

  it('the bounds are raised although the workload cannot be labelled', async () => {
    const scene = await useScene(plane, EVENING);
    const proxy = await useFaultProxy(plane);
    proxy.addRule({
      method: 'PATCH',
      path: '/deployments/',
      fault: { type: 'status', code: 403, message: 'images need a tag' },
    });
    await scene.create(deployment({ replicas: 3 }), hpa(3, 20), schedule(windowOf({ replicas: 30 })));
    await scene.start({ kubeconfig: proxy.kubeconfig });
    await scene.bounds().toEqual([30, 30, '3-20']);
    await scene.events().toMatch(/Warning Forbidden web: Cannot label .*images need a tag/);
  });

  it('that was idle at zero, only the bounds go back', async () => {
    const idle: any = hpa(0, 10);
    const target = { type: 'Value', value: '1' };
    idle.spec.metrics = [{ type: 'External', external: { metric: { name: 'queue' }, target } }];
    const scene = await running(deployment({ replicas: 0 }), idle, schedule(windowOf({ replicas: 2 })));
    await scene.bounds().toEqual([2, 10, '0-10']);
    await scene.workload().toEqual([2, undefined]);
    await scene.kubectl('scale deploy/web --replicas=8');
    await scene.remove('ScalingSchedule', 'plan');
    await scene.gone('ScalingSchedule', 'plan');
    await scene.bounds().toEqual([0, 10, undefined]);
    await scene.workload().toEqual([8, undefined]);
  });

  it('that cannot act, the workload itself is scaled, and that is reported', async () => {
    const scene = await running(deployment({ replicas: 3 }), hpa(3, 6), schedule(windowOf({ replicas: 8 })));
    await scene.bounds().toEqual([8, 8, '3-6']);
    await scene.patch(HPA, 'web', { spec: { scaleTargetRef: { apiVersion: 'extensions/v1beta1' } } });
    await scene.workload().toEqual([8, '3']);
    await scene.bounds().toEqual([3, 6, undefined]);
    await scene.status('ScalingSchedule', 'plan').toMatchObject(notReady('AutoscalerInactive', /extensions\/v1beta1/));
    scene.clock.set(MORNING);
    await scene.workload().toEqual([3, undefined]);
  });

  it('three of which come to name one workload while held, all are restored', async () => {
    const names = ['web', 'api', 'cart'];
    const objects = names.flatMap((name, index) => [deployment({ name, replicas: 6 }), hpa(index + 1, 10, name)]);
    const targets = [{ kind: 'Deployment', selector: {} }];
    const scene = await running(...objects, schedule({ targets, ...windowOf({ replicas: 6 }) }));
    for (const [index, name] of names.entries()) await scene.bounds(name).toEqual([6, 10, `${index + 1}-10`]);
    await scene.stop();
    for (const name of names) await scene.patch(HPA, name, { spec: { scaleTargetRef: { name: 'web' } } });
    await scene.remove('ScalingSchedule', 'plan');
    await scene.start();
    await scene.gone('ScalingSchedule', 'plan');
    for (const [index, name] of names.entries()) {
      await scene.bounds(name).toEqual([index + 1, 10, undefined]);
      await scene.owned(name, HPA).toBe(false);
    }
  });
});

it('keeps the original of a workload that a controller owns when it is recreated from its export', async () => {
  const owned = deployment({ replicas: 3 });
  owned.metadata.ownerReferences = [{ apiVersion: 'v1', kind: 'ConfigMap', name: 'app', uid: '1', controller: true }];
  const scene = await running(owned, schedule());
  await scene.workload().toEqual([0, '3']);
  const exported = await scene.kubectl('get deploy/web -o json');
  await scene.remove('Deployment', 'web');
  await scene.kubectl('create -f -', exported);
  await expect.poll(() => scene.kubectl('get deploy/web -o yaml --show-managed-fields')).toMatch(/manager: tidewheel/);
  await scene.workload().toEqual([0, '3']);
  await scene.patch('ScalingSchedule', 'plan', { spec: { targets: [{ kind: 'Deployment', name: 'other' }] } });
  await scene.workload().toEqual([3, undefined]);
});

it('wakes a workload whose CPU request is too large to count', async () => {
  const scene = await running(deployment({ replicas: 3 }), schedule());
  await scene.workload().toEqual([0, '3']);
  await scene.kubectl('set resources deploy/web --requests=cpu=1e1002');
  scene.clock.set(MORNING);
  await scene.workload().toEqual([3, undefined]);
});

/** A real webhook that replaces the labels of each Deployment in the namespace whenever it is updated. */
async function dropLabels(scene: any) {
  const sizesSeen: number[] = [];
  const patch = btoa(JSON.stringify([{ op: 'add', path: '/metadata/labels', value: { checked: 'yes' } }]));
  const { remove } = await useWebhook(plane, scene, (request) => {
    sizesSeen.push(request.object.spec.replicas);
    return { patchType: 'JSONPatch', patch };
  });
  await scene.patch('Deployment', 'web', {});
  return { sizesSeen, remove };
}

it('puts the size back, once, when a mutating webhook drops our labels', async () => {
  const scene = await useScene(plane, EVENING);
  await scene.create(deployment({ replicas: 3 }));
  const { sizesSeen, remove } = await dropLabels(scene);

  await scene.create(schedule());
  await scene.start();
  await scene.status('ScalingSchedule', 'plan').toMatchObject(notReady('LabelsDropped', /webhook.*tidewheel.dev/));
  const tries = sizesSeen.length;
  await expect.poll(() => scene.clock.advance(20_000) ?? sizesSeen.length).toBeGreaterThan(tries + 2);
  await scene.workload().toEqual([3, undefined]);
  expect(sizesSeen.filter((size) => size === 0)).toEqual([0]);

  await remove();
  await expect
    .poll(async () => scene.clock.advance(20_000) ?? (await scene.get('Deployment', 'web')).spec.replicas)
    .toBe(0);
  await scene.workload().toEqual([0, '3']);
});

it('wakes a workload whose labels a webhook begins to drop while it sleeps', async () => {
  const scene = await running(deployment({ replicas: 3 }), schedule());
  await scene.workload().toEqual([0, '3']);
  await scene.owned().toBe(false);
  await dropLabels(scene);
  await scene.workload().toEqual([3, undefined]);
});
