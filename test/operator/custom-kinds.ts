// Small CRDs with the groups, names and size fields of other projects' kinds.
import { KNOWN_KINDS } from '../../src/scaling/drivers/index.js';
import { customKind } from './scene.js';

/** A CRD with any fields, and a status. `scalePath` gives it `/scale`. */
export function crdFor(group: string, kind: string, plural = `${kind.toLowerCase()}s`, scalePath?: string) {
  const { crd } = customKind(kind);
  const scale = scalePath && { scale: { specReplicasPath: scalePath, statusReplicasPath: '.status.replicas' } };
  const versions = [{ ...crd.spec.versions[0], subresources: { status: {}, ...scale } }];
  return {
    ...crd,
    metadata: { name: `${plural}.${group}` },
    spec: { ...crd.spec, group, names: { kind, plural }, versions },
  };
}

const SCALE_PATHS = {
  Prometheus: '.spec.shards',
  Cluster: '.spec.instances',
  Kibana: '.spec.count',
  KafkaNodePool: '.spec.replicas',
};

const custom = KNOWN_KINDS.filter(({ type }) => type.group.includes('.'));

export const KNOWN_CRDS = custom.map(({ type, plural }) =>
  crdFor(type.group, type.kind, plural, SCALE_PATHS[type.kind]),
);

export function customObject(kind: string, name: string, spec: object = {}, metadata: object = {}) {
  const group = custom.find(({ type }) => type.kind === kind)?.type.group ?? 'example.com';
  return { apiVersion: `${group}/v1`, kind, metadata: { name, ...metadata }, spec };
}

export const targetKind = (kind: string, spec: object, name = kind.toLowerCase()) => ({
  apiVersion: 'tidewheel.dev/v1alpha1',
  kind: 'TargetKind',
  metadata: { name },
  spec: { group: 'example.com', kind, ...spec },
});

const annotated = (key: string, value: string) => ({ annotations: { [key]: value } });
const container = { containers: [{ name: 'main', image: 'example.com/app' }] };

const daemonSet = (name: string, nodeSelector?: object) => ({
  apiVersion: 'apps/v1',
  kind: 'DaemonSet',
  metadata: { name },
  spec: {
    selector: { matchLabels: { app: name } },
    template: { metadata: { labels: { app: name } }, spec: { ...container, nodeSelector } },
  },
});

const job = (name: string, suspend?: boolean) => ({
  apiVersion: 'batch/v1',
  kind: 'Job',
  metadata: { name },
  spec: { suspend, template: { spec: { ...container, restartPolicy: 'Never' } } },
});

const threeWays = (kind: string, field: string, awake: unknown, asleep: unknown, rest = {}) =>
  Object.entries({ set: awake, absent: undefined, paused: asleep }).map(([name, value]) => ({
    object: customObject(kind, name, { ...rest, [field]: value }),
    asleep: { spec: { ...rest, [field]: asleep } },
  }));

const byAnnotation = (kind: string, key: string, awake: string, asleep: string, spec = {}) =>
  Object.entries({ set: annotated(key, awake), absent: {}, paused: annotated(key, asleep) }).map(
    ([name, metadata]) => ({
      object: customObject(kind, name, spec, metadata),
      asleep: { spec, metadata: annotated(key, asleep) },
    }),
  );

const NO_NODE = { 'tidewheel.dev/asleep': 'true' };

/** Each kind with its field set, absent and already paused, and what the object must match while it sleeps. */
export const SLEEPERS: { object: any; asleep: any }[] = [
  ...Object.entries({ set: { disk: 'ssd' }, absent: undefined, paused: NO_NODE }).map(([name, selector]) => ({
    object: daemonSet(name, selector),
    asleep: { spec: { template: { spec: { nodeSelector: { ...selector, ...NO_NODE } } } } },
  })),
  ...[job('set', false), job('absent'), job('paused', true)].map((object) => ({
    object,
    asleep: { spec: { suspend: true } },
  })),
  ...byAnnotation('ScaledJob', 'autoscaling.keda.sh/paused', 'false', 'true'),
  ...byAnnotation('Cluster', 'cnpg.io/hibernation', 'off', 'on', { instances: 3 }),
  ...threeWays('CronWorkflow', 'suspend', false, true),
  ...['PerconaXtraDBCluster', 'PerconaServerMongoDB', 'PerconaPGCluster'].flatMap((kind) =>
    threeWays(kind, 'pause', false, true),
  ),
  ...threeWays('VirtualMachine', 'runStrategy', 'RerunOnFailure', 'Halted'),
  { object: customObject('VirtualMachine', 'older', { running: true }), asleep: { spec: { running: false } } },
  ...threeWays('Prometheus', 'replicas', 2, 0, { shards: 3 }),
  ...['Alertmanager', 'KafkaConnect', 'KafkaMirrorMaker2', 'KafkaBridge'].flatMap((kind) =>
    threeWays(kind, 'replicas', 2, 0),
  ),
  ...threeWays('postgresql', 'numberOfInstances', 2, 0),
  // Without the field, these two have no replicas anyway.
  ...[threeWays('Kibana', 'count', 2, 0), threeWays('AutoscalingRunnerSet', 'minRunners', 2, 0)]
    .flat()
    .map((each) => (each.object.metadata.name === 'absent' ? { ...each, asleep: {} } : each)),
];

/** One target for each kind among the objects. */
export const selectorsFor = (objects: any[]) => [
  ...new Map(objects.map(({ apiVersion, kind }) => [kind, { apiVersion, kind, selector: {} }])).values(),
];

/** All of an object that its owner can set. The API server counts a DaemonSet's template changes in an annotation. */
export function asOwned({ kind, metadata: { name, labels = {}, annotations = {} }, spec }: any) {
  const { 'deprecated.daemonset.template.generation': _, ...own } = annotations;
  return { kind, name, labels, annotations: own, spec };
}
