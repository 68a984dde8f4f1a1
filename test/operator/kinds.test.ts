import { describe, expect, onTestFinished, test } from 'vitest';
import { kinds } from '../../src/kube/index.js';
import { TargetKind } from '../../src/scaling/schedules/index.js';
import { deployment, statefulSet, tidewheel } from '../support/index.js';
import { asOwned, crdFor, customObject, KNOWN_CRDS, SLEEPERS, selectorsFor, targetKind } from './custom-kinds.js';
import { cronHpa, hpa, NIGHT, notReady, schedule, useScalingPlane, useScene } from './scene.js';

const plane = await useScalingPlane();
await plane.apply([...KNOWN_CRDS, ...['Warehouse', 'Silo', 'Barn'].map((kind) => crdFor('example.com', kind))]);

const NIGHTTIME = '2027-01-04T22:00:00Z';
const MORNING = '2027-01-05T07:00:00Z';

async function useKindScene(objects: any[], time = NIGHTTIME) {
  const scene = await useScene(plane, time);
  const { client, namespace } = scene;
  await Promise.all(objects.map((object) => scene.create(object)));
  const read = async (object: any): Promise<any> =>
    client.get(await client.discovery.resolve(object), { namespace, name: object.metadata.name });
  const readAll = () => Promise.all(objects.map(read));
  const before = (await readAll()).map(asOwned);
  return {
    ...scene,
    read,
    readAll,
    object: (object: any) => expect.poll(() => read(object)),
    edit: async (object: any, patch: any) =>
      client.patch(await client.discovery.resolve(object), { namespace, name: object.metadata.name }, patch),
    expectAsBefore: () => expect.poll(async () => (await readAll()).map(asOwned)).toEqual(before),
    restore: () => tidewheel(['restore', '-n', namespace], { kubeconfig: plane.kubeconfig }),
    async teach(object: any) {
      await plane.apply(object);
      onTestFinished(() =>
        client.delete(TargetKind, object.metadata).then(
          () => {},
          () => {},
        ),
      );
    },
  };
}

test('every kind sleeps, and comes back exactly as it was, by the operator and by restore', async () => {
  const objects = SLEEPERS.map(({ object }) => object);
  const scene = await useKindScene(objects);
  const expectAsleep = () => expect.poll(scene.readAll).toMatchObject(SLEEPERS.map(({ asleep }) => asleep));
  await scene.create(schedule({ targets: selectorsFor(objects) }));
  await scene.start();
  await expectAsleep();
  await scene.status('ScalingSchedule', 'plan').toMatchObject({ targets: objects.length, ready: { status: 'True' } });

  await scene.stop();
  scene.clock.set(MORNING);
  await scene.start();
  await scene.expectAsBefore();

  scene.clock.set('2027-01-05T20:00:00Z');
  await expectAsleep();
  await scene.status('ScalingSchedule', 'plan').toMatchObject({ current: '0 (night)' });
  await scene.stop();
  expect(await scene.restore()).toMatchObject({ code: 0 });
  await scene.expectAsBefore();
});

test('a size above zero goes to the replica field, and a runner set stays within its max', async () => {
  const [prometheus, runners, database] = [
    customObject('Prometheus', 'main', { shards: 2 }),
    customObject('AutoscalingRunnerSet', 'main', { maxRunners: 4 }),
    customObject('Cluster', 'main', { instances: 3 }),
  ];
  const autoscaler = hpa(1, 9, 'main');
  autoscaler.spec.scaleTargetRef = { apiVersion: prometheus.apiVersion, kind: 'Prometheus', name: 'main' };
  const scene = await useKindScene([prometheus, runners, database, autoscaler]);
  await scene.create(
    schedule({ targets: selectorsFor([prometheus, runners, database]), windows: [{ ...NIGHT, replicas: 6 }] }),
  );
  await scene.start();
  await expect
    .poll(async () => (await scene.readAll()).map(({ spec }) => spec))
    .toMatchObject([
      { shards: 2, replicas: 6 },
      { minRunners: 4, maxRunners: 4 },
      { instances: 3 },
      { minReplicas: 1 },
    ]);
  await scene.status('ScalingSchedule', 'plan').toMatchObject({ ready: { status: 'True' } });
  scene.clock.set(MORNING);
  await scene.expectAsBefore();
});

test('what an owner sets or removes at night is what comes back', async () => {
  const [machine, prometheus] = [
    customObject('VirtualMachine', 'vm', { runStrategy: 'Always' }),
    customObject('Prometheus', 'p', { replicas: 2 }),
  ];
  const scene = await useKindScene([machine, prometheus]);
  const specs = () => expect.poll(async () => (await scene.readAll()).map(({ spec }) => spec));
  await scene.create(schedule({ targets: selectorsFor([machine, prometheus]) }));
  await scene.start();
  await specs().toEqual([{ runStrategy: 'Halted' }, { replicas: 0 }]);
  await scene.edit(machine, { spec: { runStrategy: 'RerunOnFailure' } });
  await scene.edit(prometheus, { spec: { replicas: null } });
  await specs().toEqual([{ runStrategy: 'Halted' }, { replicas: 0 }]);
  scene.clock.set(MORNING);
  await specs().toEqual([{ runStrategy: 'RerunOnFailure' }, {}]);
});

test('an object that has lost one hold label still goes back through its own field', async () => {
  const prometheus = customObject('Prometheus', 'main', { replicas: 2, shards: 3 });
  const scene = await useKindScene([prometheus]);
  await scene.create(schedule({ targets: selectorsFor([prometheus]) }));
  await scene.start();
  await scene.object(prometheus).toMatchObject({ spec: { replicas: 0 } });
  await scene.edit(prometheus, { metadata: { labels: { 'tidewheel.dev/saved-fields': null } } });
  scene.clock.set(MORNING);
  await scene.expectAsBefore();
});

test('a sleeping DaemonSet can be deployed by a server-side apply', async () => {
  const { object, asleep } = SLEEPERS[0];
  const scene = await useKindScene([]);
  const apply = () => scene.kubectl('apply --server-side -f -', JSON.stringify(object));
  await apply();
  await scene.create(schedule({ targets: selectorsFor([object]) }));
  await scene.start();
  await scene.object(object).toMatchObject(asleep);
  await scene.owned('set', kinds.DaemonSet).toBe(false);
  await apply();
  await scene.object(object).toMatchObject(asleep);
  scene.clock.set(MORNING);
  await expect.poll(async () => (await scene.read(object)).spec.template.spec.nodeSelector).toEqual({ disk: 'ssd' });
});

describe('objects that format version 1 holds through /scale', () => {
  const labels = (original: string) => ({ labels: { 'tidewheel.dev/original': original, 'tidewheel.dev/held': '0' } });
  const held = [
    customObject('Prometheus', 'main', { replicas: 2, shards: 0 }, labels('3')),
    customObject('KafkaNodePool', 'main', { replicas: 0 }, labels('5')),
  ];
  const restored = [{ replicas: 2, shards: 3 }, { replicas: 5 }];

  test.each(['the operator', 'restore'])('go back through it, by %s', async (how) => {
    const scene = await useKindScene(held);
    await (how === 'restore' ? scene.restore() : scene.start());
    await expect
      .poll(async () => (await scene.readAll()).map(asOwned))
      .toMatchObject(restored.map((spec) => ({ spec })));
    await scene.holdLabels('main', await scene.client.discovery.resolve(held[0])).toEqual([]);
  });

  test('move to the kind’s own field at their next change of size', async () => {
    const scene = await useKindScene([held[0]]);
    await scene.create(schedule({ targets: selectorsFor([held[0]]), otherwise: { replicas: 1 } }));
    await scene.start();
    await scene.status('ScalingSchedule', 'plan').toMatchObject({ ready: { status: 'True' } });
    await scene.object(held[0]).toMatchObject({ spec: { replicas: 2, shards: 0 } });
    scene.clock.set(MORNING);
    await scene.object(held[0]).toMatchObject({ spec: { replicas: 1, shards: 3 } });
    await scene.remove('ScalingSchedule', 'plan');
    await scene.object(held[0]).toMatchObject({ spec: restored[0] });
  });
});

test.each([
  [customObject('KafkaNodePool', 'main', { replicas: 3 }), 'TargetNotScalable', /KafkaNodePool.*loses data/],
  [customObject('Elasticsearch', 'main'), 'TargetNotScalable', /Elasticsearch.*loses data/],
  [
    customObject('VirtualMachine', 'main', { runStrategy: 'Manual' }),
    'TargetNotScalable',
    /VirtualMachine.main.*Manual/,
  ],
  [
    customObject('Prometheus', 'main', { replicas: 'two' }),
    'FieldUnreadable',
    /Prometheus.main.*.spec.replicas is "two"/,
  ],
  [customObject('Barn', 'main'), 'TargetNotScalable', /Barn.*TargetKind/],
])('$kind is reported, left alone, and holds up no other target', async (object, reason, message) => {
  const scene = await useKindScene([object]);
  const targets = [
    { apiVersion: object.apiVersion, kind: object.kind, name: 'main' },
    { kind: 'Deployment', name: 'web' },
  ];
  await scene.create(deployment({ replicas: 2 }), schedule({ targets }));
  await scene.start();
  await scene.workload().toEqual([0, '2']);
  await scene.status('ScalingSchedule', 'plan').toMatchObject(notReady(reason, message));
  await scene.expectAsBefore();
});

test('under a selector, a missing kind is a problem, and no match is only a notice', async () => {
  const scene = await useKindScene([]);
  await scene.create(
    schedule({ targets: [{ apiVersion: 'example.com/v1', kind: 'Warehose', selector: {} }] }, 'missing'),
    schedule({ targets: [{ kind: 'Deployment', selector: { matchLabels: { app: 'wbe' } } }] }, 'empty'),
  );
  await scene.start();
  await scene.status('ScalingSchedule', 'missing').toMatchObject(notReady('TargetNotFound', /Warehose/));
  await scene.status('ScalingSchedule', 'empty').toMatchObject({
    ready: { status: 'True' },
    problemDetails: [{ reason: 'SelectorMatchesNothing', field: 'spec.targets[0]' }],
  });
  await scene.create(deployment({ name: 'wbe' }));
  await scene.patch('Deployment', 'wbe', { metadata: { labels: { app: 'wbe' } } });
  await scene.status('ScalingSchedule', 'empty').not.toHaveProperty('problems');
});

test('a cron rule leaves a custom switch alone', async () => {
  const object = customObject('Cluster', 'main', { instances: 3 });
  const scene = await useKindScene([object]);
  const scaleTargetRef = { apiVersion: object.apiVersion, kind: 'Cluster', name: 'main' };
  await scene.create(cronHpa([{ schedule: '0 0 * * * *', targetSize: 0 }], { scaleTargetRef }));
  await scene.start();
  await scene.status('CronHPA', 'jobs').toMatchObject(notReady('CronRulesIgnored', /only runs or sleeps/));
  await scene.expectAsBefore();
});

test('"*" takes every kind but Jobs, DaemonSets, refused kinds and what another operator manages', async () => {
  const spilo = statefulSet({ name: 'db', replicas: 2 });
  Object.assign(spilo.metadata, { labels: { application: 'spilo', 'cluster-name': 'db' } });
  const bridge = deployment({ name: 'main-bridge' });
  bridge.metadata.ownerReferences = [
    { apiVersion: 'kafka.strimzi.io/v1', kind: 'KafkaBridge', name: 'main', uid: 'a', controller: false },
  ];
  const untouched = [
    bridge,
    SLEEPERS[0].object,
    SLEEPERS[3].object,
    customObject('KafkaNodePool', 'main', { replicas: 3 }),
    spilo,
  ];
  const scene = await useKindScene(untouched);
  const [database, prometheus] = [
    customObject('postgresql', 'db', { numberOfInstances: 2 }),
    customObject('Prometheus', 'main'),
  ];
  // Without stages, since nothing here would report that its pods have gone.
  await scene.create(
    database,
    prometheus,
    deployment({ replicas: 2 }),
    schedule({ targets: [{ kind: '*', selector: {}, stage: 0 }] }),
  );
  await scene.start();
  await scene.workload().toEqual([0, '2']);
  await scene.object(database).toMatchObject({ spec: { numberOfInstances: 0 } });
  await scene.object(prometheus).toMatchObject({ spec: { replicas: 0 } });
  await scene.status('ScalingSchedule', 'plan').toMatchObject({
    targets: 3,
    ready: { status: 'True' },
    scalableKinds: expect.arrayContaining(['deployment.apps', 'prometheus.monitoring.coreos.com']),
  });
  await scene.expectAsBefore();
  const plan = await tidewheel(['plan', '-n', scene.namespace], { kubeconfig: plane.kubeconfig });
  expect(plan.stdout).toMatch(/Prometheus.main/);
  expect(plan.stdout).not.toMatch(/DaemonSet|StatefulSet/);

  // A restart at night wakes nothing, though the custom kinds are found later than the built-in ones.
  await scene.stop();
  const { generation } = (await scene.read(prometheus)).metadata;
  await scene.patch('ScalingSchedule', 'plan', { spec: { stageTimeout: '5m' } });
  await scene.start();
  await scene.status('ScalingSchedule', 'plan').toMatchObject({ targets: 3 });
  expect((await scene.read(prometheus)).metadata.generation).toBe(generation);
});

test('a Zalando database whose StatefulSet deletes its volumes is not lowered', async () => {
  const spilo: any = statefulSet({ name: 'db', replicas: 2 });
  spilo.metadata.labels = { application: 'spilo', 'cluster-name': 'db' };
  spilo.spec.persistentVolumeClaimRetentionPolicy = { whenScaled: 'Delete' };
  const scene = await useKindScene([customObject('postgresql', 'db', { numberOfInstances: 2 }), spilo]);
  await scene.create(schedule({ targets: [{ kind: 'postgresql', name: 'db' }] }));
  await scene.start();
  await scene.status('ScalingSchedule', 'plan').toMatchObject(notReady('VolumesProtected', /postgresql.db/));
  await scene.expectAsBefore();
});

describe('a TargetKind', () => {
  const warehouses = [
    customObject('Warehouse', 'set', { power: { state: 'Running' } }),
    customObject('Warehouse', 'absent'),
  ];
  const byState = targetKind('Warehouse', { switch: { path: '/spec/power/state', asleep: 'Stopped' } });
  const asleep = warehouses.map(() => ({ spec: { power: { state: 'Stopped' } } }));

  test('takes effect when it is created, and an edit at night loses no original', async () => {
    const scene = await useKindScene(warehouses);
    await scene.create(schedule({ targets: selectorsFor(warehouses) }));
    await scene.start();
    await scene.status('ScalingSchedule', 'plan').toMatchObject(notReady('TargetNotScalable', /Warehouse/));
    await scene.teach(byState);
    await expect.poll(scene.readAll).toMatchObject(asleep);
    await scene.teach(targetKind('Warehouse', { switch: { path: '/spec/closed', asleep: true } }));
    scene.clock.set(MORNING);
    await scene.expectAsBefore();
  });

  test.each(['a running operator', 'a new operator', 'restore'])(
    'may be deleted at night, and %s gives all back',
    async (how) => {
      const scene = await useKindScene(warehouses);
      await scene.teach(byState);
      await scene.create(schedule({ targets: selectorsFor(warehouses) }));
      await scene.start();
      await expect.poll(scene.readAll).toMatchObject(asleep);
      if (how !== 'a running operator') await scene.stop();
      await scene.client.delete(TargetKind, byState.metadata);
      if (how === 'a new operator') await scene.start();
      if (how === 'restore') await scene.restore();
      else
        await scene
          .status('ScalingSchedule', 'plan')
          .toMatchObject(notReady('TargetNotScalable', /write a TargetKind/));
      await scene.expectAsBefore();
    },
  );

  test('replaces the entry of a known kind, and one that is invalid is named', async () => {
    const [database, silo] = [customObject('Cluster', 'main', { instances: 3 }), customObject('Silo', 'main')];
    const scene = await useKindScene([database, silo]);
    await scene.teach(targetKind('Cluster', { group: 'postgresql.cnpg.io', replicas: { path: '/spec/instances' } }));
    await scene.teach(targetKind('Silo', { switch: { path: '/metadata/annotations/closed', asleep: true } }));
    await scene.create(schedule({ targets: selectorsFor([database, silo]), windows: [{ ...NIGHT, replicas: 1 }] }));
    await scene.start();
    await scene.object(database).toMatchObject({ spec: { instances: 1 } });
    await scene
      .status('ScalingSchedule', 'plan')
      .toMatchObject(notReady('TargetNotScalable', /TargetKind "silo".*spec.switch.asleep/));
    scene.clock.set(MORNING);
    await scene.expectAsBefore();
  });

  test.each(['/status/phase', '/metadata/labels/a', 'spec.state', '/spec', '/spec/pools/0/size'])(
    'with the path %s is refused',
    async (path) => {
      await expect(plane.apply(targetKind('Silo', { switch: { path, asleep: true } }))).rejects.toThrow(/JSON pointer/);
    },
  );

  test('whose path the CRD does not have is reported, and nothing is written', async () => {
    const crd: any = crdFor('example.com', 'Depot');
    const spec = { type: 'object', properties: { state: { type: 'string' } } };
    crd.spec.versions[0].schema = { openAPIV3Schema: { type: 'object', properties: { spec } } };
    await plane.apply(crd);
    const depot = customObject('Depot', 'main', { state: 'Open' });
    const scene = await useKindScene([depot]);
    await scene.teach(targetKind('Depot', { switch: { path: '/spec/sate', asleep: 'Closed' } }));
    await scene.create(schedule({ targets: selectorsFor([depot]) }));
    await scene.start();
    await scene
      .status('ScalingSchedule', 'plan')
      .toMatchObject(notReady('WriteFailed', /^[^{]*unknown field "spec.sate". Correct the path/));
    await scene.expectAsBefore();
  });

  test('whose CRD goes away is reported, and holds up nothing', async () => {
    const crd = crdFor('example.com', 'Shed');
    await plane.apply(crd);
    const shed = customObject('Shed', 'main', { nodes: 2 });
    const scene = await useKindScene([shed]);
    await scene.teach(targetKind('Shed', { replicas: { path: '/spec/nodes' } }));
    await scene.create(
      deployment({ replicas: 2 }),
      schedule({ targets: [...selectorsFor([shed]), { kind: 'Deployment', name: 'web' }] }),
    );
    await scene.start();
    await scene.object(shed).toMatchObject({ spec: { nodes: 0 } });
    await scene.client.delete(kinds.CustomResourceDefinition, crd.metadata);
    await scene.status('ScalingSchedule', 'plan').toMatchObject(notReady('TargetNotFound', /Shed/));
    scene.clock.set(MORNING);
    await scene.workload().toEqual([2, undefined]);
  });

  test('is no help to an object that has lost its annotation, which gets no write', async () => {
    const scene = await useKindScene([warehouses[0]]);
    await scene.teach(byState);
    await scene.create(schedule({ targets: selectorsFor(warehouses) }));
    await scene.start();
    await scene.object(warehouses[0]).toMatchObject(asleep[0]);
    await scene.edit(warehouses[0], { metadata: { annotations: null } });
    await scene
      .status('ScalingSchedule', 'plan')
      .toMatchObject(notReady('FieldUnreadable', /original-fields is missing/));
  });
});

describe('under KEDA', () => {
  const PAUSED = 'autoscaling.keda.sh/paused-replicas';
  const scaledObject = (spec = {}, annotations?: object) =>
    customObject('ScaledObject', 'scaler', { scaleTargetRef: { name: 'web' }, ...spec }, { annotations });
  const paused = { metadata: { annotations: { [PAUSED]: '0' } } };

  test.each([
    [{}, undefined, { kind: 'Deployment', name: 'web' }],
    [{ minReplicaCount: 2, maxReplicaCount: 8 }, undefined, { kind: 'ScaledObject', name: 'scaler' }],
    [{}, { [PAUSED]: '3' }, { kind: '*', selector: {} }],
    [{}, { [PAUSED]: '0' }, { kind: 'ScaledObject', selector: {} }],
  ])('a workload sleeps paused, and comes back at its size: %j %j %j', async (spec, annotations, target) => {
    const object = scaledObject(spec, annotations);
    const scene = await useKindScene([object, deployment({ replicas: 3 })]);
    await scene.create(schedule({ targets: [target] }));
    await scene.start();
    await scene.object(object).toMatchObject(paused);
    await scene.workload().toEqual([0, '3']);
    scene.clock.set(MORNING);
    await scene.expectAsBefore();

    scene.clock.set('2027-01-05T20:00:00Z');
    await scene.workload().toEqual([0, '3']);
    await scene.stop();
    await scene.restore();
    await scene.expectAsBefore();
  });

  test('a workload that loses its labels while its ScaledObject stays paused still comes back at its size', async () => {
    const object = scaledObject();
    const scene = await useKindScene([object, deployment({ replicas: 3 })]);
    await scene.create(schedule());
    await scene.start();
    await scene.object(object).toMatchObject(paused);
    await scene.workload().toEqual([0, '3']);
    await scene.stop();
    // As after a wake that could not list ScaledObjects, once KEDA has taken the workload back to zero.
    await scene.kubectl('label deploy/web tidewheel.dev/original- tidewheel.dev/held- tidewheel.dev/held-by-');

    scene.clock.set(MORNING);
    await scene.start();
    await scene.expectAsBefore();
  });

  test('a size is a floor, which idleReplicaCount does not undercut', async () => {
    const object = scaledObject({ idleReplicaCount: 0, minReplicaCount: 2, maxReplicaCount: 4 });
    const scene = await useKindScene([object, deployment({ replicas: 2 })]);
    await scene.create(schedule({ windows: [NIGHT, { name: 'peak', start: '07:00', end: '09:00', replicas: 6 }] }));
    await scene.start();
    await scene.workload().toEqual([0, '2']);
    scene.clock.set(MORNING);
    await expect
      .poll(async () => (await scene.read(object)).spec)
      .toEqual({ scaleTargetRef: { name: 'web' }, minReplicaCount: 6, maxReplicaCount: 6 });
    await scene.workload().toEqual([6, '2']);
    expect((await scene.read(object)).metadata.annotations).not.toHaveProperty([PAUSED]);
    scene.clock.set('2027-01-05T09:00:00Z');
    await expect.poll(async () => asOwned(await scene.read(object))).toEqual(asOwned(object));
  });

  test.each([
    [{ atLeast: 3 }, 10],
    [{ replicas: '150%' }, 15],
  ])('%j goes by minReplicaCount, and not by idleReplicaCount', async (size, minReplicaCount) => {
    const object = scaledObject({ idleReplicaCount: 0, minReplicaCount: 10 });
    const scene = await useKindScene([object, deployment({ replicas: 10 })]);
    await scene.create(schedule({ windows: [{ ...NIGHT, replicas: undefined, ...size }] }));
    await scene.start();
    await expect
      .poll(async () => (await scene.read(object)).spec)
      .toEqual({ scaleTargetRef: { name: 'web' }, minReplicaCount });
    scene.clock.set(MORNING);
    await scene.expectAsBefore();
  });

  test('an idle workload keeps its original of zero through a floor, a night and a scale-up by hand', async () => {
    const object = scaledObject();
    const scene = await useKindScene([object, deployment({ replicas: 0 })], '2027-01-04T19:00:00Z');
    await scene.create(schedule({ windows: [NIGHT, { name: 'peak', start: '18:00', end: '20:00', replicas: 6 }] }));
    await scene.start();
    await scene.workload().toEqual([6, '0']);
    scene.clock.set(NIGHTTIME);
    await scene.workload().toEqual([0, '0']);
    await scene.kubectl('scale deploy/web --replicas=4');
    await expect.poll(async () => asOwned(await scene.read(object))).toEqual(asOwned(object));
    await scene.workload().toEqual([4, '0']);
  });

  test('a wake is KEDA’s until it has seen its pause, and after that a person’s, which ends the pause', async () => {
    const object = scaledObject();
    const scene = await useKindScene([object, deployment({ replicas: 3 })]);
    const ref = { namespace: scene.namespace, name: 'scaler' };
    const report = async (status: object) =>
      scene.client.patchStatus(await scene.client.discovery.resolve(object), ref, status);
    await report({ conditions: [{ type: 'Ready', status: 'True' }] });
    await scene.create(schedule());
    await scene.start();
    await scene.workload().toEqual([0, '3']);
    await scene.kubectl('scale deploy/web --replicas=1');
    await scene.workload().toEqual([0, '3']);
    await report({ pausedReplicaCount: 0 });
    await scene.kubectl('scale deploy/web --replicas=5');
    await expect.poll(async () => asOwned(await scene.read(object))).toEqual(asOwned(object));
    await scene.workload().toEqual([5, '3']);
  });

  test('a schedule that names KEDA’s own HPA is told what to name instead', async () => {
    const ownerReferences = [
      { apiVersion: 'keda.sh/v1', kind: 'ScaledObject', name: 'scaler', uid: 'a', controller: true },
    ];
    const scene = await useKindScene([
      scaledObject(),
      deployment({ replicas: 3 }),
      hpa(1, 5, 'web', { ownerReferences }),
    ]);
    await scene.create(schedule({ targets: [{ kind: 'HPA', name: 'web' }] }));
    await scene.start();
    await scene
      .status('ScalingSchedule', 'plan')
      .toMatchObject(notReady('AutoscalerControlled', /Name the workload or the ScaledObject/));
    await scene.expectAsBefore();
  });
});
