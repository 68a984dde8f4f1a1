import { expect, it } from 'vitest';
import { deployment, statefulSet } from '../support/index.js';
import { cronHpa, customKind, hpa, NIGHT, notReady, schedule, useScalingPlane, useScene } from './scene.js';

const plane = await useScalingPlane();
const EVENING = '2027-01-04T22:00:00Z';
const MORNING = '2027-01-05T07:00:00Z';
const custom = (kind: string) => ({ apiVersion: 'example.com/v1', kind, name: 'web' });

it('scales and restores a StatefulSet, a ReplicaSet, and a custom kind that is installed later', async () => {
  const widget = customKind('Widget');
  const scene = await useScene(plane, EVENING);
  const targets = [custom('Widget'), { kind: 'statefulset', name: 'web' }, { kind: 'ReplicaSet', name: 'web' }];
  await scene.create(
    statefulSet({ replicas: 3 }),
    { ...deployment({ replicas: 4 }), kind: 'ReplicaSet' },
    schedule({ targets }),
  );
  await scene.start();
  await scene.workload('web', 'StatefulSet').toEqual([0, '3']);
  await scene.workload('web', 'ReplicaSet').toEqual([0, '4']);
  await scene.status('ScalingSchedule', 'plan').toMatchObject(notReady('TargetNotFound', /Widget.*CRD/));

  await plane.apply(widget.crd);
  await scene.create(widget.object('web', 5));
  await scene.workload('web', widget.kind).toEqual([0, '5']);
  await scene.status('ScalingSchedule', 'plan').toMatchObject({ ready: { status: 'True' } });
  await scene.kubectl('scale widget/web --replicas=2');
  await scene.events().toMatch(/ScaleUpKept web: .*Widget/);
  await scene.kubectl('scale widget/web --replicas=0');
  await scene.holdLabels('web', widget.kind).not.toContain('tidewheel.dev/scaled-up');
  await scene.owned('web', widget.kind).toBe(false);
  await scene.kubectl('apply --server-side -f -', JSON.stringify(widget.object('web', 6)));
  await scene.workload('web', widget.kind).toEqual([0, '6']);

  scene.clock.set(MORNING);
  await scene.workload('web', widget.kind).toEqual([6, undefined]);
  await scene.owned('web', widget.kind).toBe(false);
  await scene.workload('web', 'StatefulSet').toEqual([3, undefined]);
  await scene.workload('web', 'ReplicaSet').toEqual([4, undefined]);
});

it('finds by its label a custom object whose schedule vanished while the operator was down', async () => {
  const gadget = customKind('Gadget');
  await plane.apply(gadget.crd);
  const scene = await useScene(plane, EVENING);
  await scene.create(
    gadget.object('web', 5),
    schedule({ targets: [custom('Gadget')], windows: [{ ...NIGHT, replicas: 1 }] }),
  );
  await scene.start();
  await scene.workload('web', gadget.kind).toEqual([1, '5']);
  await scene.stop();
  await scene.patch('ScalingSchedule', 'plan', { metadata: { finalizers: null } });
  await scene.remove('ScalingSchedule', 'plan');
  await scene.start();
  await scene.workload('web', gadget.kind).toEqual([5, undefined]);
});

it('reaches a custom kind through the HPA that a CronHPA names', async () => {
  const gizmo = customKind('Gizmo');
  await plane.apply(gizmo.crd);
  const scene = await useScene(plane);
  const autoscaler = hpa(1, 4);
  autoscaler.spec.scaleTargetRef = custom('Gizmo');
  await scene.create(gizmo.object('web', 2), autoscaler);
  await scene.start();
  await scene.startJobs(
    cronHpa([{ schedule: '0 0 22 * * *', targetSize: 6 }], { scaleTargetRef: { kind: autoscaler.kind, name: 'web' } }),
  );
  scene.clock.set(EVENING);
  await scene.bounds().toEqual([6, 6, undefined]);
  await scene.workload('web', gizmo.kind).toEqual([6, undefined]);
});

it('says that a kind has no /scale, and lets the schedule be deleted', async () => {
  const scene = await useScene(plane, EVENING);
  await scene.create(schedule({ targets: [{ apiVersion: 'networking.k8s.io/v1', kind: 'Ingress', name: 'web' }] }));
  await scene.start();
  await scene.status('ScalingSchedule', 'plan').toMatchObject(notReady('TargetNotScalable', /Ingress.*\/scale/));
  await scene.remove('ScalingSchedule', 'plan');
  await scene.gone('ScalingSchedule', 'plan');
});

it.each([0, 1, 3])(
  'holds at %i a custom object that has no size, and leaves it without one again',
  async (replicas) => {
    const pool = customKind('Pool');
    await plane.apply(pool.crd);
    const scene = await useScene(plane, EVENING);
    const windows = [{ ...NIGHT, replicas }];
    await scene.create(
      { ...pool.object('web', 0), spec: { image: 'x' } },
      schedule({ targets: [custom('Pool')], windows }),
    );
    await scene.start();
    await scene.workload('web', pool.kind).toEqual([replicas, 'unset']);
    scene.clock.set(MORNING);
    await scene.holdLabels('web', pool.kind).toEqual([]);
    expect((await scene.get(pool.kind, 'web')).spec).toEqual({ image: 'x' });
    await scene.status('ScalingSchedule', 'plan').toMatchObject({ ready: { status: 'True' }, current: 'original' });
  },
);
