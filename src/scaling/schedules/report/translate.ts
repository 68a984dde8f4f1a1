// How a schedule goes into a report, and comes out again as one that decides the same in that namespace.

import { targetType } from '../../drivers/index.js';
import {
  type InvalidSpec,
  type Schedule,
  type ScheduleKind,
  type TargetRef,
  type TargetRule,
  targetKey,
} from '../../engine/index.js';
import { type ScheduleObject, translate } from '../kinds.js';
import { type Manifest, scheduleId, type TranslationContext } from '../translation.js';
import { recordedWakes } from '../wake-record/translate.js';
import type { ReportedSchedule, ReportedTarget } from './schema.js';

/** Only these fields are reported, so that a field which is added later tells nothing of other namespaces by mistake. */
const REPORTED_FIELDS = ['calendar', 'windows', 'otherwise', 'stageTimeout', 'wakeOn', 'start', 'end', 'replicas'];

/** A spec is not valid without targets. The reported ones replace these after the translation. */
const SOME_TARGETS = { ScalingSchedule: { targets: [{ kind: '*', selector: {} }] }, Scaler: { deployments: [] } };

/** Stands for the real problem, whose words may quote a target in another namespace. */
export const INVALID_ELSEWHERE: InvalidSpec = {
  reason: 'InvalidSpec',
  field: 'spec',
  complaint: 'The schedule is invalid. Its owner can see why in its status.',
};

/** Undefined for an invalid spec, which could hold anything. The zone is the one in force, which may be the operator's. */
export function reportedSpec({ problem, zone }: Schedule, object: ScheduleObject): ReportedSchedule['spec'] {
  if (problem) return undefined;
  const fields = Object.entries(object.spec).filter(([field]) => REPORTED_FIELDS.includes(field));
  return { timeZone: zone?.name, ...Object.fromEntries(fields) };
}

/** The schedule as it bears on `namespace`. Undefined if this version cannot read its spec. */
export function translateReported(
  reported: ReportedSchedule,
  namespace: string,
  context: TranslationContext,
): Schedule | undefined {
  const { kind, state, fallback, spec, targets } = reported;
  const manifest = {
    metadata: { namespace: reported.namespace, name: reported.name },
    spec: { ...spec, ...SOME_TARGETS[kind] },
  } as Manifest<ScheduleObject>;
  const translated = spec && translate<ScheduleKind>(kind, manifest, context);
  if (translated?.problem) return undefined;

  const refOf = ({ group, kind, name }: ReportedTarget): TargetRef[] => {
    const type = targetType(kind, group ? `${group}/v1` : 'v1');
    return type ? [{ type, namespace, name }] : [];
  };
  const rulesOf = (some: readonly ReportedTarget[]): TargetRule[] =>
    some.flatMap((target) =>
      refOf(target).map(({ type, name }) => ({ type, namespace, object: name, stage: target.stage })),
    );
  const id = scheduleId(kind, reported);
  const named = targets.filter(({ noLongerNamed }) => !noLongerNamed);
  const former = targets.filter(({ noLongerNamed }) => noLongerNamed);
  const gaveWay = rulesOf(named.filter((target) => target.gaveWay));
  return {
    ...(translated ?? {
      ...id,
      uid: id.key,
      holdsTargets: true,
      windows: [],
      cronRules: [],
      problem: INVALID_ELSEWHERE,
    }),
    state,
    fallback,
    targets: [...rulesOf(named.filter((target) => !target.gaveWay)), ...gaveWay],
    fromReport: {
      stillHolds: new Set(former.flatMap(refOf).map(targetKey)),
      gaveWay: new Set(gaveWay),
      wakes: recordedWakes(id.key, reported),
    },
  };
}
