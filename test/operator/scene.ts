import { expect, onTestFinished } from 'vitest';
import { Client, kinds, loadConfig } from '../../src/kube/index.js';
import { createLogger, Manager } from '../../src/runtime/index.js';
import { addOperator } from '../../src/scaling/operator/index.js';
import { OPERATOR_CLIENT } from '../../src/scaling/operator/operator.js';
import { Calendar, SCHEDULE_KINDS, scalingCrds } from '../../src/scaling/schedules/index.js';
import { type ControlPlane, type ControlPlaneOptions, FakeClock } from '../../src/testing/index.js';
import { freshNamespace, useControlPlane } from '../support/index.js';

const KINDS: any = { ...kinds, ...SCHEDULE_KINDS, Calendar };

export async function useScalingPlane(options?: ControlPlaneOptions): Promise<ControlPlane> {
  const plane = await useControlPlane(options);
  await plane.apply(scalingCrds());
  return plane;
}

/** A namespace of its own, a clock that the test moves, and the operator in this process. 2027-01-04 is a Monday. */
export async function useScene(plane: ControlPlane, time = '2027-01-04T12:00:00Z') {
  const namespace = await freshNamespace(plane);
  const clock = new FakeClock(time);
  const client = new Client(await loadConfig({ kubeconfig: plane.kubeconfig }), { fieldManager: 'test' });
  const logs: string[] = [];
  let manager: Manager | undefined;
  onTestFinished(async ({ task }) => {
    await manager?.stop();
    client.close();
    if (task.result?.state === 'fail') console.error(logs.slice(-40).join(''));
  });

  const get = (kind: any, name: string, where = namespace): Promise<any> =>
    client.find(KINDS[kind] ?? kind, { namespace: where, name });

  const scene = {
    namespace,
    clock,
    client,
    logs,
    get,
    async start({ kubeconfig = plane.kubeconfig, ...options }: any = {}) {
      const log = createLogger({ write: (line: string) => void logs.push(line) });
      const config = await loadConfig({ kubeconfig });
      manager = new Manager({ config, clock, log, gracePeriodMs: 2000, client: OPERATOR_CLIENT });
      addOperator(manager, { defaultZone: 'UTC', namespaces: [namespace], ...options });
      await manager.start();
      return manager;
    },
    async stop() {
      await manager?.stop();
      manager = undefined;
    },
    async create(...objects: any[]) {
      for (const object of objects) {
        const kind = KINDS[object.kind] ?? (await client.discovery.resolve(object));
        await client.create(kind, {
          ...object,
          metadata: { ...object.metadata, namespace: object.metadata.namespace ?? namespace },
        });
      }
    },
    patch: (kind: string, name: string, patch: any) => client.patch(KINDS[kind], { namespace, name }, patch),
    remove: (kind: string, name: string) => client.delete(KINDS[kind], { namespace, name }),
    kubectl: (args: string, input?: string) =>
      plane.kubectl([...args.split(' '), `--namespace=${namespace}`], { input }),

    /** Polls `[replicas, the label of the original]`. */
    workload: (name = 'web', kind: any = 'Deployment', where = namespace) =>
      expect.poll(async () => {
        const { spec, metadata } = await get(kind, name, where);
        return [spec.replicas ?? spec.suspend ?? spec.size, metadata.labels?.['tidewheel.dev/original']];
      }),
    /** Polls the names of our labels on an object. */
    holdLabels: (name = 'web', kind: any = 'Deployment') =>
      expect.poll(async () => {
        const { labels = {} } = (await get(kind, name)).metadata;
        return Object.keys(labels).filter((key) => key.startsWith('tidewheel.dev/'));
      }),
    /** Polls `[min, max, the label of the original]`. */
    bounds: (name = 'web') =>
      expect.poll(async () => {
        const { spec, metadata } = await get('HorizontalPodAutoscaler', name);
        return [spec.minReplicas, spec.maxReplicas, metadata.labels?.['tidewheel.dev/original']];
      }),
    /** Polls the status of the current generation, with its Ready condition as `ready`. */
    status: (kind: string, name: string) =>
      expect.poll(async () => {
        const { metadata, status } = await get(kind, name);
        if (status?.observedGeneration !== metadata.generation) return undefined;
        return { ...status, ready: status.conditions.find(({ type }: any) => type === 'Ready') };
      }),
    events: () =>
      expect.poll(async () => {
        const events = await client.list(kinds.Event, { namespace });
        return events
          .map((event) => `${event.type} ${event.reason} ${event.involvedObject.name}: ${event.message}`)
          .join('\n');
      }),
    gone: (kind: string, name: string) => expect.poll(() => get(kind, name)).toBeUndefined(),
    /** Polls whether our field manager owns anything in the spec. */
    owned: (name = 'web', kind: any = 'Deployment') =>
      expect.poll(async () => {
        const { managedFields } = (await get(kind, name)).metadata;
        return managedFields.some((entry: any) => entry.manager === 'tidewheel' && entry.fieldsV1['f:spec']);
      }),
    /** A new CronHPA counts from its creation by the server's clock. One that is resumed counts from ours. */
    async startJobs(object: any) {
      const { name } = object.metadata;
      await scene.create({ ...object, spec: { ...object.spec, suspend: true } });
      await scene.status('CronHPA', name).toBeDefined();
      await scene.patch('CronHPA', name, { spec: { suspend: null } });
      await scene.status('CronHPA', name).toBeDefined();
    },
  };
  return scene;
}

export const scaler = (spec: any = {}, metadata: any = {}) => ({
  apiVersion: 'api.scaler.com/v1',
  kind: 'Scaler',
  metadata: { name: 'evening', ...metadata },
  spec: { start: 20, end: 21, replicas: 2, deployments: [{ name: 'web' }], ...spec },
});

export const cronHpa = (crons: any[], spec: any = {}, name = 'jobs') => ({
  apiVersion: 'cce.baidubce.com/v1',
  kind: 'CronHPA',
  metadata: { name },
  spec: {
    scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' },
    crons: crons.map((job, index) => ({ name: `job-${index}`, ...job })),
    ...spec,
  },
});

export const NIGHT = { name: 'night', start: '20:00', end: '07:00', replicas: 0 };

export const schedule = (spec: any = {}, name = 'plan') => ({
  apiVersion: 'tidewheel.dev/v1alpha1',
  kind: 'ScalingSchedule',
  metadata: { name },
  spec: { timeZone: 'UTC', targets: [{ kind: 'Deployment', name: 'web' }], windows: [NIGHT], ...spec },
});

export const hpa = (minReplicas: number, maxReplicas: number, name = 'web', metadata: any = {}) => ({
  apiVersion: 'autoscaling/v2',
  kind: 'HorizontalPodAutoscaler',
  metadata: { name, ...metadata },
  spec: { scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name }, minReplicas, maxReplicas },
});

export const cronJob = (name: string, suspend: boolean, labels = {}) => ({
  apiVersion: 'batch/v1',
  kind: 'CronJob',
  metadata: { name, labels },
  spec: {
    schedule: '0 0 * * *',
    suspend,
    jobTemplate: {
      spec: {
        template: { spec: { restartPolicy: 'Never', containers: [{ name: 'main', image: 'example.com/job' }] } },
      },
    },
  },
});

/** A kind that keeps its size in `spec.size`. */
export const customKind = (kind: string, scalable = true) => {
  const plural = `${kind.toLowerCase()}s`;
  const scale = { specReplicasPath: '.spec.size', statusReplicasPath: '.status.size' };
  const version = {
    name: 'v1',
    served: true,
    storage: true,
    subresources: scalable ? { scale } : {},
    schema: { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } },
  };
  return {
    kind: { group: 'example.com', version: 'v1', kind, plural, namespaced: true },
    object: (name: string, size: number) => ({
      apiVersion: 'example.com/v1',
      kind,
      metadata: { name },
      spec: { size },
    }),
    crd: {
      apiVersion: 'apiextensions.k8s.io/v1',
      kind: 'CustomResourceDefinition',
      metadata: { name: `${plural}.example.com` },
      spec: { group: 'example.com', scope: 'Namespaced', names: { kind, plural }, versions: [version] },
    },
  };
};

export const notReady = (reason: string, message: RegExp) => ({
  ready: { status: 'False', reason, message: expect.stringMatching(message) },
});
