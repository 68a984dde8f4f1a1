import { isOurs, LAST_APPLIED } from '../drivers/index.js';
import type { Schedule, ScheduleKind } from '../engine/index.js';
import { CronHPA } from './cron-hpa/schema.js';
import { cronHpaStatus } from './cron-hpa/status.js';
import { translateCronHPA } from './cron-hpa/translate.js';
import type { OwnStatus, StatusInputs } from './own-status.js';
import { originalAnnotationsPatch } from './scaler/annotations.js';
import { SCALER_FINALIZER, Scaler } from './scaler/schema.js';
import { scalerStatus } from './scaler/status.js';
import { translateScaler } from './scaler/translate.js';
import { dropsBlanks } from './scaling-schedule/emptied-selector.js';
import { SCHEDULE_FINALIZER, ScalingSchedule } from './scaling-schedule/schema.js';
import { scalingScheduleStatus } from './scaling-schedule/status.js';
import { translateSchedule } from './scaling-schedule/translate.js';
import type { Manifest, TranslationContext } from './translation.js';

export const SCHEDULE_KINDS = { Scaler, CronHPA, ScalingSchedule } as const;

export const SCHEDULE_KIND_NAMES = Object.keys(SCHEDULE_KINDS) as readonly ScheduleKind[];

interface ScheduleObjects {
  Scaler: Scaler;
  CronHPA: CronHPA;
  ScalingSchedule: ScalingSchedule;
}

export type ScheduleObject = ScheduleObjects[ScheduleKind];

/** Every field that the status of any of the kinds has. */
export type ScheduleStatus = NonNullable<Scaler['status'] & CronHPA['status'] & ScalingSchedule['status']>;

/** All that the rest of Tidewheel knows of one kind of schedule. Each kind has a folder of its own. */
interface ScheduleBehaviour<T extends ScheduleObject> {
  /** A kind that holds targets has one, so that they get their originals back before it is deleted. */
  readonly finalizer?: string;
  translate(object: Manifest<T>, context: TranslationContext): Schedule;
  status(inputs: StatusInputs<ScheduleStatus>): OwnStatus<ScheduleStatus>;
  /** For a kind that also shows the originals of the workloads that it holds in its own annotations. */
  readonly annotationsPatch?: typeof originalAnnotationsPatch;
}

export const SCHEDULE_BEHAVIOURS: { readonly [K in ScheduleKind]: ScheduleBehaviour<ScheduleObjects[K]> } = {
  Scaler: {
    finalizer: SCALER_FINALIZER,
    translate: translateScaler,
    status: scalerStatus,
    annotationsPatch: originalAnnotationsPatch,
  },
  CronHPA: { translate: translateCronHPA, status: cronHpaStatus },
  ScalingSchedule: { finalizer: SCHEDULE_FINALIZER, translate: translateSchedule, status: scalingScheduleStatus },
};

/** Never throws for a bad spec: the schedule is then `invalid`, and its `problem` names the field. */
export function translate<K extends ScheduleKind>(
  kind: K,
  object: Manifest<ScheduleObjects[K]>,
  context: TranslationContext,
): Schedule {
  return SCHEDULE_BEHAVIOURS[kind].translate(object, context);
}

/** Drops the metadata that nothing reads, which is most of a stored object's bytes. It changes `object`. */
export function trimSchedule(kind: ScheduleKind, object: ScheduleObject): ScheduleObject {
  const { name, namespace, uid, resourceVersion, generation, creationTimestamp, deletionTimestamp, finalizers } =
    object.metadata;
  const { [LAST_APPLIED]: applied, ...others } = object.metadata.annotations ?? {};
  // Our entry in managedFields tells which annotations we wrote. The translation finds a blank field by kubectl's
  // annotation, and by the entry of a client that drops blanks.
  const usesAnnotations = SCHEDULE_BEHAVIOURS[kind].annotationsPatch !== undefined;
  const annotations = {
    ...(usesAnnotations && others),
    ...(applied?.includes(':null') && { [LAST_APPLIED]: applied }),
  };
  const managedFields = object.metadata.managedFields?.filter((entry) =>
    usesAnnotations ? isOurs(entry) && !entry.subresource : dropsBlanks(entry),
  );
  object.metadata = {
    name,
    namespace,
    uid,
    resourceVersion,
    generation,
    creationTimestamp,
    deletionTimestamp,
    finalizers,
    annotations,
    managedFields,
  };
  return object;
}
