// Migrating at night, on a real API server. The operator has the chart's account, and so its admission policy.

import { expect, onTestFinished, test } from 'vitest';
import { applyImport, ClusterObjects, Findings, importFrom } from '../../src/import/index.js';
import { Client, kinds, loadConfig } from '../../src/kube/index.js';
import { ScalingSchedule, scalingCrds } from '../../src/scaling/schedules/index.js';
import { crdFor, KNOWN_CRDS } from '../operator/custom-kinds.js';
import { cronJob, notReady, schedule, useScene } from '../operator/scene.js';
import { install, usePlaneWithPolicies } from '../production/release.js';
import { deployment, statefulSet, tidewheel } from '../support/index.js';
import { annotated, autoscaler, cronTrigger, prefixed, scaledObject, sleepInfo } from './support.js';

const NIGHT = '2027-01-04T23:00:00Z';
const MORNING = '2027-01-05T08:00:00Z';
const OFFICE = 'Mon-Fri 08:00-20:00 UTC';
const SAVED = 'downscaler/original-replicas';

const plane = await usePlaneWithPolicies();
const crds = KNOWN_CRDS.filter(({ spec }) => ['ScaledObject', 'Prometheus'].includes(spec.names.kind));
const sleepInfos = crdFor('kube-green.com', 'SleepInfo');
for (const { spec } of [...crds.filter(({ spec }) => spec.group === 'keda.sh'), sleepInfos])
  spec.versions = [{ ...spec.versions[0], name: 'v1alpha1' }];
await plane.apply([
  ...scalingCrds(),
  ...crds,
  sleepInfos,
  crdFor('argoproj.io', 'Rollout', 'rollouts', '.spec.replicas'),
]);
await install(plane, 'tidewheel', {
  crds: { install: false },
  kinds: ['daemonsets', 'keda', 'prometheus'],
  scalableKinds: [{ group: 'argoproj.io', resource: 'rollouts' }],
});
const kubeconfig = await plane.kubeconfigFor({ namespace: 'tidewheel', name: 'tidewheel' });

type Scene = Awaited<ReturnType<typeof useScene>>;

const run = ({ namespace }: Scene, line: string, input?: string) =>
  tidewheel([...line.split(' '), `--namespace=${namespace}`], { kubeconfig: plane.kubeconfig, input });

const custom = (group: string, kind: string, plural: string, version = 'v1') => ({
  group,
  version,
  kind,
  plural,
  namespaced: true,
});

function withSettings(object: any, settings: Record<string, string>, more = {}) {
  return { ...object, metadata: { ...object.metadata, annotations: { ...prefixed(settings), ...more } } };
}

/** Every size that a Deployment of the namespace has from now on, as `name=size`. */
async function watchSizes({ client, namespace }: Scene): Promise<Set<string>> {
  const seen = new Set<string>();
  const stop = new AbortController();
  onTestFinished(() => stop.abort());
  const note = ({ metadata, spec }: any) => seen.add(`${metadata.name}=${spec.replicas}`);
  for await (const { items, resourceVersion } of client.pages(kinds.Deployment, { namespace })) {
    items.forEach(note);
    client
      .watch(
        kinds.Deployment,
        { namespace, resourceVersion, signal: stop.signal },
        ({ type, object }) => type === 'BOOKMARK' || note(object),
      )
      .catch((error) => seen.add(String(error)));
  }
  return seen;
}

test('what a downscaler left asleep stays asleep, and wakes at its saved size', async () => {
  const scene = await useScene(plane, NIGHT);
  const { template, selector } = deployment().spec;
  const daemonSet = (name: string, key: string, saved: string) => {
    const spec = {
      selector,
      template: { ...template, spec: { ...template.spec, nodeSelector: { disk: 'ssd', [key]: 'true' } } },
    };
    return withSettings(
      { apiVersion: 'apps/v1', kind: 'DaemonSet', metadata: { name }, spec },
      { 'original-replicas': saved },
    );
  };
  const sized = (apiVersion: string, kind: string) =>
    withSettings({ apiVersion, kind, metadata: { name: 'web' }, spec: { replicas: 0 } }, { 'original-replicas': '2' });
  const paused = (name: string, at: string, saved: string) =>
    withSettings(
      scaledObject([{ type: 'rabbitmq' }], { minReplicaCount: 2 }, name),
      { 'original-replicas': saved, 'downtime-replicas': at },
      { 'autoscaling.keda.sh/paused-replicas': at },
    );
  await scene.client.patch(
    kinds.Namespace,
    { name: scene.namespace },
    { metadata: { annotations: prefixed({ uptime: OFFICE }) } },
  );
  await scene.create(
    annotated('shop', { 'original-replicas': '5' }, 0),
    annotated('small', { 'original-replicas': '4', 'downtime-replicas': '1' }, 1),
    annotated('stopped', {}, 0),
    annotated('excluded', { exclude: 'true' }, 2),
    annotated('web', { exclude: 'true' }, 1),
    withSettings(autoscaler(1, 9), { 'original-replicas': '3', 'downtime-replicas': '1' }),
    ...['queue', 'pinned'].map((name) => annotated(name, { exclude: 'true' }, 0)),
    annotated('reduced', { exclude: 'true' }, 1),
    paused('queue', '0', '-1'),
    paused('pinned', '0', '3'),
    paused('reduced', '1', '-1'),
    withSettings(statefulSet({ replicas: 0 }), { 'original-replicas': '2' }),
    withSettings(cronJob('python', true), { 'original-replicas': '1' }),
    withSettings(cronJob('go', true), { 'original-replicas': 'false' }),
    cronJob('suspended', true),
    daemonSet('python', 'kube-downscaler-non-existent', '1'),
    daemonSet('go', 'downscaler/match-none', 'false'),
    sized('argoproj.io/v1', 'Rollout'),
    sized('monitoring.coreos.com/v1', 'Prometheus'),
  );
  const sizes = await watchSizes(scene);
  await scene.start({ kubeconfig });

  const { stdout: printed } = await run(scene, 'import --from=kube-downscaler');
  const applied = await run(scene, 'import --from=kube-downscaler --apply');
  expect(applied).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('/ScalingSchedule/awake-mon-fri-0800-2000 created'),
  });

  const [rollout, prometheus] = [
    custom('argoproj.io', 'Rollout', 'rollouts'),
    custom('monitoring.coreos.com', 'Prometheus', 'prometheuses'),
  ];
  const scaled = custom('keda.sh', 'ScaledObject', 'scaledobjects', 'v1alpha1');
  const annotationsLeft = async () => {
    const lists = [
      kinds.Deployment,
      kinds.StatefulSet,
      kinds.CronJob,
      kinds.DaemonSet,
      kinds.HorizontalPodAutoscaler,
      rollout,
      prometheus,
      scaled,
    ];
    const all = await Promise.all(lists.map((kind: any) => scene.client.list(kind, { namespace: scene.namespace })));
    return all
      .flat()
      .filter(({ metadata }) => metadata.annotations?.[SAVED])
      .map(({ kind, metadata }) => `${kind}/${metadata.name}`);
  };
  await expect.poll(annotationsLeft).toEqual([]);
  await scene.workload('shop').toEqual([0, '5']);
  await scene.workload('small').toEqual([1, '4']);
  await scene.bounds().toEqual([1, 9, '3-9']);
  // The operator has changed the objects, and what they mean has not changed.
  expect((await run(scene, 'import --from=kube-downscaler')).stdout).toBe(printed);
  expect([...sizes].sort()).toEqual([
    'excluded=2',
    'pinned=0',
    'queue=0',
    'reduced=1',
    'shop=0',
    'small=1',
    'stopped=0',
    'web=1',
  ]);

  scene.clock.set(MORNING);
  for (const [name, size] of Object.entries({ shop: 5, small: 4, stopped: 0, excluded: 2, queue: 2 }))
    await scene.workload(name).toEqual([size, undefined]);
  for (const kind of ['StatefulSet', rollout, prometheus]) await scene.workload('web', kind).toEqual([2, undefined]);
  for (const name of ['python', 'go']) {
    await scene.workload(name, 'CronJob').toEqual([false, undefined]);
    await expect
      .poll(async () => (await scene.get('DaemonSet', name)).spec.template.spec.nodeSelector)
      .toEqual({ disk: 'ssd' });
  }
  await scene.workload('suspended', 'CronJob').toEqual([true, undefined]);
  await scene.bounds().toEqual([3, 9, undefined]);
  for (const [name, pause] of Object.entries({ queue: undefined, pinned: '3', reduced: undefined })) {
    await scene.holdLabels(name, scaled).toEqual([]);
    const { metadata, spec } = await scene.get(scaled, name);
    expect([
      metadata.annotations['autoscaling.keda.sh/paused-replicas'],
      spec.minReplicaCount,
      spec.maxReplicaCount,
    ]).toEqual([pause, 2, undefined]);
  }
});

test('without an import, a saved size is taken over once, and a downscaler that still runs loses none', async () => {
  const scene = await useScene(plane, NIGHT);
  const saved = (size: string) => ({ metadata: { annotations: { [SAVED]: size } } });
  await scene.create(
    annotated('web', { 'original-replicas': '5' }, 0),
    annotated('awake', { 'original-replicas': '5' }, 5),
    annotated('unscheduled', { 'original-replicas': '5' }, 0),
    schedule({
      targets: ['web', 'awake'].map((name) => ({ kind: 'Deployment', name })),
      windows: [{ name: 'night', start: '20:00', end: '08:00', maxReplicas: 1 }],
    }),
  );
  // Before the operator has written anything, `plan` already knows.
  const plan = await run(scene, `plan --from=${NIGHT} --to=12h`);
  expect(plan.stdout).toMatch(/Deployment\/web +5 +24 +60 /);

  await scene.start({ kubeconfig });
  await scene.workload('web').toEqual([1, '5']);
  await scene.workload('awake').toEqual([1, '5']);

  // The downscaler sees 1 replica, and saves that as it goes to zero.
  await scene.patch('Deployment', 'web', { ...saved('1'), spec: { replicas: 0 } });
  await scene.workload('web').toEqual([1, '5']);
  scene.clock.set(MORNING);
  await scene.workload('web').toEqual([5, undefined]);
  await scene.workload('awake').toEqual([5, undefined]);

  // Its owner stops one. A rollback then brings the old annotation back from a ReplicaSet.
  await scene.patch('Deployment', 'awake', { spec: { replicas: 0 } });
  await scene.client.patch(kinds.Deployment, { namespace: scene.namespace, name: 'awake' }, saved('5'), {
    fieldManager: 'kubectl',
  });
  await expect.poll(async () => (await scene.get('Deployment', 'awake')).metadata.annotations?.[SAVED]).toBeUndefined();
  await scene.workload('awake').toEqual([0, undefined]);
  expect(await scene.get('Deployment', 'unscheduled')).toMatchObject({ ...saved('5'), spec: { replicas: 0 } });

  // `restore` also sees through a downscaler's scale-down of a held workload.
  scene.clock.set('2027-01-05T23:00:00Z');
  await scene.workload('web').toEqual([1, '5']);
  await scene.stop();
  await scene.patch('Deployment', 'web', { ...saved('1'), spec: { replicas: 0 } });
  expect(await run(scene, 'restore --yes')).toMatchObject({ code: 0 });
  await scene.workload('web').toEqual([5, undefined]);
  expect((await scene.get('Deployment', 'web')).metadata.annotations?.[SAVED]).toBeUndefined();

  const operator = new Client(await loadConfig({ kubeconfig }));
  onTestFinished(() => operator.close());
  for (const name of ['web', 'unscheduled']) {
    const forged = operator.patch(kinds.Deployment, { namespace: scene.namespace, name }, saved('9'));
    await expect(forged).rejects.toThrow(`This update changes the annotation ${SAVED}`);
  }
});

/** Does what kube-green does at `sleepAt`. */
async function sleepAsKubeGreen(
  scene: Scene,
  sizes: Record<string, number>,
  info = sleepInfo({ suspendCronJobs: true }),
) {
  const { client, namespace } = scene;
  await scene.create(
    info,
    cronJob('report', false),
    ...Object.entries(sizes).map(([name, replicas]) => deployment({ name, replicas })),
  );
  const apply = (kind: any, name: string, spec: object) =>
    client.apply(kind, { metadata: { namespace, name }, spec } as any, { fieldManager: 'kube-green', force: true });
  const running = Object.entries(sizes).filter(([name, size]) => size > 0 && name !== 'excluded');
  for (const [name] of running) await apply(kinds.Deployment, name, { replicas: 0 });
  await apply(kinds.CronJob, 'report', { suspend: true });
  const patches = {
    'Deployment.apps': Object.fromEntries(
      running.map(([name, replicas]) => [name, JSON.stringify({ spec: { replicas } })]),
    ),
    'CronJob.batch': { report: '{"spec":{"suspend":false}}' },
  };
  const stringData = { 'operation-type': 'SLEEP', 'original-resource-info': JSON.stringify(patches) };
  await scene.create({ apiVersion: 'v1', kind: 'Secret', metadata: { name: 'sleepinfo-nights' }, stringData });
}

test('kube-green’s sizes survive a failure before each write of --apply, and nothing wakes or sleeps early', async () => {
  const scene = await useScene(plane, NIGHT);
  const excludeRef = [{ apiVersion: 'apps/v1', kind: 'Deployment', name: 'excluded' }];
  await sleepAsKubeGreen(
    scene,
    { web: 3, api: 7, stopped: 0, excluded: 2 },
    sleepInfo({ suspendCronJobs: true, excludeRef }),
  );
  const sizes = await watchSizes(scene);
  await scene.start({ kubeconfig });

  const applyOneWrite = async () => {
    let writes = 0;
    const client = scene.client.with({
      guard: () => {
        if (++writes > 1) throw new Error('the process has died');
      },
    });
    const findings = new Findings();
    const objects = new ClusterObjects(client, findings, [scene.namespace]);
    const result = await importFrom('kube-green', { objects, findings, now: Date.parse(NIGHT) });
    return applyImport(client, { ...result, tool: 'kube-green', findings, onProgress: () => {} }).then(
      () => 'done',
      String,
    );
  };
  // Three originals, and two schedules.
  for (let tries = 1; tries < 5; tries++) expect(await applyOneWrite()).toContain('run this again');
  expect(await applyOneWrite()).toBe('done');

  await scene.workload('web').toEqual([0, '3']);
  await scene.workload('api').toEqual([0, '7']);
  await scene.workload('report', 'CronJob').toEqual([true, 'false']);
  expect([...sizes].sort()).toEqual(['api=0', 'excluded=2', 'stopped=0', 'web=0']);
  scene.clock.set(MORNING);
  for (const [name, size] of Object.entries({ web: 3, api: 7, stopped: 0, excluded: 2 }))
    await scene.workload(name).toEqual([size, undefined]);
  await scene.workload('report', 'CronJob').toEqual([false, undefined]);

  // kube-green has been stopped, so its Secret still has the size of a workload that its owner now stops.
  await scene.patch('Deployment', 'web', { spec: { replicas: 0 } });
  const again = await run(scene, 'import --from=kube-green --apply');
  expect(again.stdout).toMatch(/^\S+not-scheduled unchanged\n\S+nights unchanged\n$/);
  expect(again.stderr).toMatch(/Deployment\/web: It is at zero, .* saved size of 3/);
  expect(again.stderr).toContain(`kubectl delete sleepinfo.kube-green.com/nights --namespace=${scene.namespace}`);
});

test('a zero from kube-green is reported, and --apply gives the size to a workload that is already held', async () => {
  const scene = await useScene(plane, NIGHT);
  await sleepAsKubeGreen(scene, { web: 3 });
  const printed = await run(scene, 'import --from=kube-green');
  expect(printed.stderr).toContain('Add --apply');
  await scene.kubectl('apply -f -', printed.stdout);
  await scene.start({ kubeconfig });
  await scene
    .status('ScalingSchedule', 'nights')
    .toMatchObject(notReady('OriginalUnknown', /kube-green, so its size is unknown/));

  // The manifests in Git have the sizes by day.
  const files = [sleepInfo({ suspendCronJobs: true }), deployment({ replicas: 3 })].map((each) => JSON.stringify(each));
  expect(await run(scene, 'import --from=kube-green --apply -f -', files.join('\n---\n'))).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('web will wake at 3'),
  });
  await scene.workload('web').toEqual([0, '3']);
  await scene.status('ScalingSchedule', 'nights').toMatchObject({ ready: { status: 'True' } });
  scene.clock.set(MORNING);
  await scene.workload('web').toEqual([3, undefined]);
});

test('a size that was copied before kube-green woke the workload does not wake it after its owner stops it', async () => {
  const scene = await useScene(plane, NIGHT);
  await sleepAsKubeGreen(scene, { web: 3, api: 7 });
  expect(await run(scene, 'import --from=kube-green --apply')).toMatchObject({ code: 0 });
  for (const replicas of [3, 0]) await scene.patch('Deployment', 'web', { spec: { replicas } });

  await scene.start({ kubeconfig });
  await scene.workload('web').toEqual([0, '0']);
  await scene.workload('api').toEqual([0, '7']);
});

test('a DaemonSet that both tools have put to sleep loses both node selectors', async () => {
  const scene = await useScene(plane, NIGHT);
  const { template, selector } = deployment().spec;
  await scene.create(
    { apiVersion: 'apps/v1', kind: 'DaemonSet', metadata: { name: 'web' }, spec: { selector, template } },
    schedule({ targets: [{ kind: 'DaemonSet', name: 'web' }] }),
  );
  const nodeSelector = () =>
    expect.poll(async () => (await scene.get('DaemonSet', 'web')).spec.template.spec.nodeSelector);
  await scene.start({ kubeconfig });
  await nodeSelector().toEqual({ 'tidewheel.dev/asleep': 'true' });

  const asleep = { spec: { template: { spec: { nodeSelector: { 'downscaler/match-none': 'true' } } } } };
  const operator = new Client(await loadConfig({ kubeconfig }));
  onTestFinished(() => operator.close());
  await expect(operator.patch(kinds.DaemonSet, { namespace: scene.namespace, name: 'web' }, asleep)).rejects.toThrow(
    'downscaler/match-none',
  );
  await scene.patch('DaemonSet', 'web', { ...asleep, metadata: { annotations: { [SAVED]: 'false' } } });
  scene.clock.set(MORNING);
  await nodeSelector().toBeUndefined();
  await scene.holdLabels('web', 'DaemonSet').toEqual([]);
});

test('--apply updates its own schedule, and never one that someone else has made or edited', async () => {
  const scene = await useScene(plane, NIGHT);
  const apply = async (replicas: number, name = 'web') => {
    const triggers = [cronTrigger('0 8 * * *', '0 20 * * *', replicas)];
    const file = JSON.stringify(scaledObject(triggers, { scaleTargetRef: { name } }));
    const { code, stdout, stderr } = await run(scene, 'import --from=keda --apply -f -', file);
    return code === 0 ? stdout.trim().split(' ').at(-1) : stderr;
  };
  const stored = async () => (await scene.get(ScalingSchedule, 'web')).spec;

  await scene.create(schedule({}, 'web'));
  expect(await apply(5)).toMatch(/Nothing was written.*\/ScalingSchedule\/web/s);
  expect(await stored()).toEqual(schedule().spec);
  await scene.remove('ScalingSchedule', 'web');
  expect([await apply(5), await apply(6)]).toEqual(['created', 'updated']);
  // An import of other files adds its targets, unless that would change the hours of the first.
  expect(await apply(7, 'api')).toContain('Nothing was written');
  expect(await apply(6, 'api')).toBe('updated');
  expect((await stored()).targets.map(({ name }) => name)).toEqual(['api', 'web']);
  await scene.patch('ScalingSchedule', 'web', { spec: { suspend: true } });
  expect(await apply(6)).toContain('Nothing was written');
  expect(await stored()).toMatchObject({ suspend: true, windows: [{ replicas: 6 }] });
});

test('a running workload keeps its size, although a downscaler has left a larger one in its annotation', async () => {
  const scene = await useScene(plane, MORNING);
  const saved = { uptime: OFFICE, 'original-replicas': '20' };
  await scene.create(annotated('resized', saved, 0), annotated('reduced', saved, 1));
  await scene.kubectl('scale deploy/resized --replicas=2');
  await scene.kubectl('apply -f -', JSON.stringify(annotated('exported', saved, 2)));

  const { stderr } = await run(scene, 'import --from=kube-downscaler --apply');
  expect(stderr.match(/\w+(?=: downscaler.*has been resized)/g)).toEqual(['exported', 'resized']);
  await scene.start({ kubeconfig });
  for (const [name, size] of Object.entries({ resized: 2, exported: 2, reduced: 20 })) {
    await expect.poll(async () => (await scene.get('Deployment', name)).metadata.annotations[SAVED]).toBeUndefined();
    await scene.workload(name).toEqual([size, undefined]);
  }

  for (const name of ['resized', 'exported', 'reduced'])
    await scene.patch('Deployment', name, { metadata: { annotations: prefixed({ exclude: 'true' }) } });
  expect((await run(scene, 'import --from=kube-downscaler --apply')).stderr).toContain('An earlier import made it');
});

test('a namespace that joins a shared schedule gets its saved sizes, and a sleeper that is left out is named', async () => {
  const [first, second] = [await useScene(plane, NIGHT), await useScene(plane, NIGHT)];
  const apply = (scene: Scene) =>
    run(scene, `import --from=kube-green --apply --schedule-namespace=${first.namespace}`);
  const excludeRef = [{ matchLabels: { keep: 'yes' } }];
  await sleepAsKubeGreen(first, { web: 3 }, sleepInfo({ suspendCronJobs: true, excludeRef }));
  expect(await apply(first)).toMatchObject({ code: 0 });

  await sleepAsKubeGreen(second, { web: 3, api: 7 }, sleepInfo({ suspendCronJobs: true, excludeRef }));
  // An old kube-green writes under another name.
  for (const replicas of [3, 0]) await second.patch('Deployment', 'web', { spec: { replicas } });
  await second.patch('Deployment', 'api', { metadata: { labels: { keep: 'yes' } } });
  const { code, stdout, stderr } = await apply(second);
  expect(stdout).toContain(`${second.namespace}/Deployment/web will wake at 3`);
  expect([code, stderr]).toEqual([1, expect.stringMatching(/Deployment\/api: kube-green has put it to sleep, and no/)]);
  expect(stderr).not.toContain('kubectl delete');
});
