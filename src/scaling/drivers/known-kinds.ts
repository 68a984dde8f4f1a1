import type { KindDetails, TargetType } from '../engine/index.js';
import { CUSTOM_KINDS, SCALED_OBJECT, ZALANDO_POSTGRES } from './custom-kinds.js';
import type { ScalableKind, TargetObject } from './driver.js';
import { fieldDriver } from './field.js';
import { numberAt } from './field-path.js';
import { hpaDriver } from './hpa.js';
import { type KnownKind, typeOf } from './kind-spec.js';
import { downscalerSwitchOf } from './peer-originals.js';
import { batchPods, conditionOf, daemonSetPods } from './pods.js';
import { customScaleDriver, scaleDriver } from './scale.js';
import { switchDriver } from './switch.js';

export const DEPLOYMENT: TargetType = typeOf('apps', 'Deployment');
export const STATEFUL_SET: TargetType = typeOf('apps', 'StatefulSet');
export const AUTOSCALER: TargetType = typeOf('autoscaling', 'HorizontalPodAutoscaler');

const suspendDriver = { ...switchDriver(['spec', 'suspend'], true), readPods: batchPods };

function cronJobDetails({ spec }: TargetObject): KindDetails | undefined {
  return spec && numberAt(spec, ['startingDeadlineSeconds']) === undefined ? { runsMissedJob: true } : undefined;
}

function jobDetails(job: TargetObject): KindDetails | undefined {
  if (['Complete', 'Failed'].some((type) => conditionOf(job, type)?.status === 'True')) return { finished: true };
  if (job.metadata.labels?.['kueue.x-k8s.io/queue-name'] === undefined) return undefined;
  return { obstacle: { type: 'Refused', complaint: 'Kueue decides when it is suspended.' } };
}

/** By default, Zalando's operator puts no owner reference on a database's StatefulSet. */
function statefulSetDetails({
  metadata: { namespace = 'default', name, labels },
}: TargetObject): KindDetails | undefined {
  const isZalandos = labels?.application === 'spilo' && labels['cluster-name'] === name;
  return isZalandos ? { parent: { type: ZALANDO_POSTGRES, namespace, name } } : undefined;
}

/** Any kind that is not listed, and has no TargetKind, is scaled through `/scale` if it has that. */
export const KNOWN_KINDS: readonly KnownKind[] = [
  { type: DEPLOYMENT, plural: 'deployments', driver: scaleDriver, alwaysWatched: true },
  {
    type: STATEFUL_SET,
    plural: 'statefulsets',
    driver: { ...scaleDriver, detailsOf: statefulSetDetails },
    alwaysWatched: true,
    stage: -1,
  },
  { type: typeOf('apps', 'ReplicaSet'), plural: 'replicasets', driver: scaleDriver },
  { type: typeOf('', 'ReplicationController'), plural: 'replicationcontrollers', driver: scaleDriver },
  {
    type: typeOf('batch', 'CronJob'),
    plural: 'cronjobs',
    driver: { ...suspendDriver, detailsOf: cronJobDetails },
    alwaysWatched: true,
    stage: 1,
  },
  {
    type: AUTOSCALER,
    plural: 'horizontalpodautoscalers',
    driver: hpaDriver,
    alwaysWatched: true,
    // Old servers prefer v1, which carries an HPA's metrics through a patch only by way of annotations.
    versions: ['v2', 'v2beta2'],
    mustBeNamed: true,
  },
  {
    type: typeOf('batch', 'Job'),
    plural: 'jobs',
    driver: { ...suspendDriver, detailsOf: jobDetails },
    grantedBy: 'jobs',
    mustBeNamed: true,
  },
  {
    type: typeOf('apps', 'DaemonSet'),
    plural: 'daemonsets',
    driver: {
      // No node has this label.
      ...fieldDriver({ switch: { path: '/spec/template/spec/nodeSelector/tidewheel.dev~1asleep', asleep: 'true' } }),
      ownedAt: ['spec', 'template', 'spec', 'nodeSelector'],
      readPods: daemonSetPods,
      variantFor: downscalerSwitchOf,
    },
    grantedBy: 'daemonsets',
    mustBeNamed: true,
  },
  ...CUSTOM_KINDS,
];

const BY_ID = new Map(KNOWN_KINDS.map((kind) => [kind.type.id, kind]));
const BY_NAME = new Map(KNOWN_KINDS.map((kind) => [kind.type.kind.toLowerCase(), kind]));

export const ALWAYS_WATCHED: readonly TargetType[] = KNOWN_KINDS.flatMap(({ type, alwaysWatched }) =>
  alwaysWatched ? type : [],
);

export function knownKind({ id }: TargetType): KnownKind | undefined {
  return BY_ID.get(id);
}

/** For objects in files, where no server can say how a custom kind is scaled. */
export function assumedKind(type: TargetType): ScalableKind {
  return knownKind(type) ?? { type, driver: customScaleDriver() };
}

/** Whether it is a built-in kind that only runs or sleeps. A custom kind is as its TargetKind says, if it has one. */
export function isBuiltInSwitch(type: TargetType): boolean {
  return !isCustom(type) && knownKind(type)?.driver.sizeType === 'switch';
}

/** The group of a custom kind always has a dot. */
export function isCustom({ group }: Pick<TargetType, 'group'>): boolean {
  return group.includes('.');
}

export function isAutoscalerKind({ id }: TargetType): boolean {
  return id === AUTOSCALER.id || id === SCALED_OBJECT.id;
}

/** Whether `kind: "*"` includes the kind, if the operator may scale it. Autoscalers are reached through their workloads. */
export function isInWildcard(type: TargetType): boolean {
  return !knownKind(type)?.mustBeNamed;
}

/** A known kind needs no `apiVersion`, and answers to its former group too. Any other kind without one has no type. */
export function targetType(kind: string, apiVersion?: string): TargetType | undefined {
  const group = apiVersion?.includes('/') ? apiVersion.slice(0, apiVersion.indexOf('/')).toLowerCase() : '';
  const name = kind.toLowerCase();
  const known = name === 'hpa' ? knownKind(AUTOSCALER) : BY_NAME.get(name);
  const otherGroups = known?.needsApiVersion ? [] : ['', 'extensions'];
  if (known && [...otherGroups, known.type.group].includes(group)) return known.type;
  return apiVersion ? typeOf(group, kind) : undefined;
}
