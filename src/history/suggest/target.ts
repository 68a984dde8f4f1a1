import type { Snapshot } from '../../inspect/index.js';
import { hidesObjects } from '../../scaling/cluster/index.js';
import { AUTOSCALER, isCustom, KNOWN_KINDS, knownKind, SCALED_OBJECT } from '../../scaling/drivers/index.js';
import { describeTarget, originalsOf, type TargetRef, type TargetType } from '../../scaling/engine/index.js';

/** The workload that a schedule is for. */
export interface Target {
  readonly kind: string;
  /** Only for a kind that a schedule cannot name without it. */
  readonly apiVersion?: string | undefined;
  readonly name: string;
  /** Absent if the user named none and no cluster was read. `kubectl apply` then chooses. */
  readonly namespace?: string | undefined;
  readonly autoscaler?: Autoscaler | undefined;
  /** The keys of the schedules that already reach it. */
  readonly schedules?: readonly string[] | undefined;
}

/** An HPA or a ScaledObject, with its original bounds. */
export interface Autoscaler {
  /** The name of the HPA that does the scaling. */
  readonly hpaName: string;
  readonly min: number;
  readonly max: number;
}

const SHORT_NAMES: Readonly<Record<string, string>> = {
  deploy: 'deployment',
  sts: 'statefulset',
  rs: 'replicaset',
  rc: 'replicationcontroller',
  hpa: 'horizontalpodautoscaler',
};
const OBJECT_NAME = /^[a-z0-9]([-a-z0-9.]{0,251}[a-z0-9])?$/;

/** `deploy/web` or `shop/Deployment/web`, without a cluster to ask. Any other kind is written as `Kind.group/name`. */
export function targetNamed(text: string, defaultNamespace: string | undefined): Target {
  const parts = text.trim().split('/');
  const [name = '', kindName = '', namespace = defaultNamespace] = parts.toReversed();
  if (!kindName || parts.length > 3 || ![name, namespace ?? name].every((each) => OBJECT_NAME.test(each))) {
    throw new Error(`"${text}" does not name a workload. Write KIND/NAME, such as deploy/web.`);
  }
  const [word = '', ...domain] = kindName.split('.');
  const group = domain.join('.');
  const wanted = SHORT_NAMES[word.toLowerCase()] ?? word.toLowerCase();
  const known = KNOWN_KINDS.find(
    ({ type, plural, needsApiVersion }) =>
      [type.kind.toLowerCase(), plural].includes(wanted) && (group ? group === type.group : !needsApiVersion),
  );
  if (known?.driver.sizeType === 'switch') throw hasNoReplicas(known.type);
  if (known) return { ...spelling(known.type), name, namespace };
  if (isCustom({ group }) && /^[A-Z]/.test(word))
    return { ...spelling({ id: '', kind: word, group }), name, namespace };
  throw new Error(
    `"${kindName}" is not a kind that Tidewheel knows. Give its group too, as in Widget.example.com/web.`,
  );
}

/** An HPA stands for its workload. Undefined if there is no such workload. */
export function targetIn({ model }: Snapshot, named: TargetRef): Target | undefined {
  const observed = model.observe(named);
  const { ref, workload, autoscaler, schedules } = observed;
  for (const type of [ref.type, AUTOSCALER]) {
    const access = model.access(type, ref.namespace);
    if (hidesObjects(access)) throw new Error(`${describeTarget(ref)} or its HPA cannot be read: ${access.message}`);
  }
  if (!workload) return undefined;
  if (workload.size.type === 'switch') throw hasNoReplicas(ref.type);
  const { bounds, activeMin } = originalsOf(observed);
  const prefix = autoscaler?.type.id === SCALED_OBJECT.id ? 'keda-hpa-' : '';
  return {
    ...spelling(ref.type, model.kind(ref.type)?.resource.version),
    name: ref.name,
    namespace: ref.namespace,
    autoscaler: autoscaler &&
      bounds && { hpaName: prefix + autoscaler.name, min: activeMin ?? bounds.min, max: bounds.max },
    schedules: schedules.map(({ key }) => key),
  };
}

/** A schedule reads only the group of an apiVersion, so any version will do where the served one is unknown. */
function spelling(type: TargetType, version = 'v1'): Pick<Target, 'kind' | 'apiVersion'> {
  const known = knownKind(type);
  return { kind: type.kind, apiVersion: known && !known.needsApiVersion ? undefined : `${type.group}/${version}` };
}

function hasNoReplicas({ kind }: TargetType): Error {
  return new Error(`A ${kind} only runs or sleeps, so there is no size to suggest. Name a workload that has replicas.`);
}
