// Other projects' kinds. Each entry is what a TargetKind would say, and then whatever a TargetKind cannot.

import type { KindDetails, PodCounts } from '../engine/index.js';
import type { Driver, TargetObject } from './driver.js';
import { fieldDriver } from './field.js';
import { numberAt, valueAt } from './field-path.js';
import { scaledObjectDriver } from './keda.js';
import { type KindSpec, type KnownKind, kindOfSpec, NO_SIZE, typeOf } from './kind-spec.js';
import { batchPods, conditionOf, countedPods, countIn, type PodReader, testedPods } from './pods.js';

const DATABASE = -1;
const CRON = 1;

type Extras = Omit<KnownKind, 'type' | 'driver'> & { readonly driver?: Partial<Driver> };

function entry(spec: KindSpec, { driver: more, ...extras }: Extras): KnownKind {
  const kind = kindOfSpec(spec);
  return { ...kind, ...extras, driver: { ...kind.driver, ...more } };
}

function refused(group: string, kind: string, plural: string, refusal: string): KnownKind {
  return { type: typeOf(group, kind), plural, driver: NO_SIZE, refusal };
}

export const SCALED_OBJECT = typeOf('keda.sh', 'ScaledObject');
export const ZALANDO_POSTGRES = typeOf('acid.zalan.do', 'postgresql');

/** Hibernation changes an annotation and not the generation. Its condition stays until the wake has begun. */
function cloudNativePgPods(object: TargetObject): PodCounts {
  const hibernation = conditionOf(object, 'cnpg.io/hibernation');
  const allReady = countIn(object, 'readyInstances') >= (numberAt(object, ['spec', 'instances']) ?? 1);
  return { ready: Number(!hibernation && allReady), anyLeft: hibernation?.status !== 'True', status: 'current' };
}

/** A VirtualMachine has either `runStrategy` or the older `running`, and may not have both. */
const byRunning = fieldDriver({ switch: { path: '/spec/running', asleep: false } });

function virtualMachineDetails(_: TargetObject, was: Readonly<Record<string, unknown>> = {}): KindDetails | undefined {
  const strategy = was['/spec/runStrategy'];
  if (strategy !== 'Manual' && strategy !== 'Once' && strategy !== 'WaitAsReceiver') return undefined;
  const complaint = `with runStrategy ${strategy}, it would not come back as it was after a halt. Use Always or RerunOnFailure.`;
  return { obstacle: { type: 'Refused', complaint } };
}

/** Newer versions of the controller no longer count their runners in the status. */
const runnerPods: PodReader = (object, size) =>
  valueAt(object, ['status', 'currentRunners']) === undefined
    ? testedPods({ path: '/status/phase', equals: 'Running' })(object, size)
    : countedPods('currentRunners', 'currentRunners')(object, size);

function instanceOf(app: string): KnownKind['podSelector'] {
  return (name) => `app.kubernetes.io/name=${app},app.kubernetes.io/instance=${name}`;
}

const percona = (group: string, kind: string, podSelector: KnownKind['podSelector']): KnownKind =>
  entry(
    {
      group,
      kind,
      switch: { path: '/spec/pause', asleep: true },
      ready: { path: '/status/state', equals: 'ready' },
      stopped: { path: '/status/state', equals: 'paused' },
      stage: DATABASE,
    },
    { plural: `${kind.toLowerCase()}s`, grantedBy: 'percona', scaleIsOtherField: true, podSelector },
  );

const strimzi = (kind: string, whenAbsent: number): KnownKind =>
  entry(
    {
      group: 'kafka.strimzi.io',
      kind,
      replicas: { path: '/spec/replicas', default: whenAbsent },
      ready: { condition: 'Ready' },
    },
    {
      plural: `${kind.toLowerCase()}s`,
      grantedBy: 'strimzi',
      podSelector: (name) => `strimzi.io/kind=${kind},strimzi.io/cluster=${name}`,
    },
  );

export const CUSTOM_KINDS: readonly KnownKind[] = [
  { type: SCALED_OBJECT, plural: 'scaledobjects', driver: scaledObjectDriver, grantedBy: 'keda', mustBeNamed: true },
  entry(
    {
      group: 'keda.sh',
      kind: 'ScaledJob',
      switch: { path: '/metadata/annotations/autoscaling.keda.sh~1paused', asleep: 'true' },
    },
    { plural: 'scaledjobs', grantedBy: 'keda' },
  ),
  entry(
    { group: 'argoproj.io', kind: 'CronWorkflow', switch: { path: '/spec/suspend', asleep: true }, stage: CRON },
    { plural: 'cronworkflows', grantedBy: 'argo-workflows', driver: { readPods: batchPods } },
  ),
  entry(
    {
      group: 'postgresql.cnpg.io',
      kind: 'Cluster',
      switch: { path: '/metadata/annotations/cnpg.io~1hibernation', asleep: 'on' },
      stage: DATABASE,
    },
    {
      plural: 'clusters',
      grantedBy: 'cloudnative-pg',
      needsApiVersion: true,
      scaleIsOtherField: true,
      podSelector: (name) => `cnpg.io/cluster=${name}`,
      driver: { readPods: cloudNativePgPods },
    },
  ),
  percona('pxc.percona.com', 'PerconaXtraDBCluster', instanceOf('percona-xtradb-cluster')),
  percona('psmdb.percona.com', 'PerconaServerMongoDB', instanceOf('percona-server-mongodb')),
  percona('pgv2.percona.com', 'PerconaPGCluster', (name) => `postgres-operator.crunchydata.com/cluster=${name}`),
  entry(
    {
      group: 'kubevirt.io',
      kind: 'VirtualMachine',
      switch: { path: '/spec/runStrategy', asleep: 'Halted' },
      ready: { path: '/status/ready', equals: true },
      stopped: { path: '/status/printableStatus', equals: 'Stopped' },
    },
    {
      plural: 'virtualmachines',
      grantedBy: 'kubevirt',
      needsApiVersion: true,
      podSelector: (name) => `vm.kubevirt.io/name=${name}`,
      driver: {
        otherPaths: Object.values(byRunning.paths),
        variantFor: (object) => (typeof valueAt(object, ['spec', 'running']) === 'boolean' ? byRunning : undefined),
        detailsOf: virtualMachineDetails,
      },
    },
  ),
  entry(
    { group: 'monitoring.coreos.com', kind: 'Prometheus', replicas: { path: '/spec/replicas', default: 1 } },
    {
      plural: 'prometheuses',
      grantedBy: 'prometheus',
      scaleIsOtherField: true,
      podSelector: (name) => `operator.prometheus.io/name=${name}`,
      driver: {
        readPods: countedPods('availableReplicas', 'replicas', (object) => numberAt(object, ['spec', 'shards']) || 1),
      },
    },
  ),
  entry(
    { group: 'monitoring.coreos.com', kind: 'Alertmanager', replicas: { path: '/spec/replicas', default: 1 } },
    {
      plural: 'alertmanagers',
      grantedBy: 'prometheus',
      podSelector: (name) => `alertmanager=${name}`,
      driver: { readPods: countedPods('availableReplicas', 'replicas') },
    },
  ),
  entry(
    {
      ...ZALANDO_POSTGRES,
      replicas: { path: '/spec/numberOfInstances', default: 1 },
      ready: { path: '/status/PostgresClusterStatus', equals: 'Running' },
      stage: DATABASE,
    },
    { plural: 'postgresqls', grantedBy: 'zalando-postgres', podSelector: (name) => `cluster-name=${name}` },
  ),
  strimzi('KafkaConnect', 3),
  strimzi('KafkaMirrorMaker2', 3),
  strimzi('KafkaBridge', 1),
  entry(
    { group: 'kibana.k8s.elastic.co', kind: 'Kibana', replicas: { path: '/spec/count', default: 0 } },
    {
      plural: 'kibanas',
      grantedBy: 'kibana',
      podSelector: (name) => `kibana.k8s.elastic.co/name=${name}`,
      driver: { readPods: countedPods('availableNodes', 'count') },
    },
  ),
  entry(
    { group: 'actions.github.com', kind: 'AutoscalingRunnerSet', replicas: { path: '/spec/minRunners', default: 0 } },
    {
      plural: 'autoscalingrunnersets',
      grantedBy: 'github-runners',
      podSelector: (name) => `actions.github.com/scale-set-name=${name}`,
      driver: {
        readPods: runnerPods,
        // Its listener does not start if the min is above the max.
        detailsOf: (object) => ({ maxReplicas: numberAt(object, ['spec', 'maxRunners']) }),
      },
    },
  ),
  refused('kafka.strimzi.io', 'KafkaNodePool', 'kafkanodepools', 'shrinking it removes brokers, which loses data.'),
  refused(
    'elasticsearch.k8s.elastic.co',
    'Elasticsearch',
    'elasticsearches',
    'shrinking it deletes its volumes, which loses data.',
  ),
];
