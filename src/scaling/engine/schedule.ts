// What every kind of schedule is translated to. The engine never sees a Scaler or a CronHPA.

import type { Instant, Series, WindowTime, Zone } from '../time/index.js';
import type { ScheduleProblem } from './problem.js';
import type { Labels, TargetRef, TargetType } from './ref.js';
import type { SpecifiedSize } from './relative-size.js';

export type ScheduleKind = 'Scaler' | 'CronHPA' | 'ScalingSchedule';

export interface ScheduleId {
  /** `Kind/namespace/name`. */
  readonly key: string;
  readonly kind: ScheduleKind;
  readonly namespace: string;
  readonly name: string;
  /** Stands for the schedule in the held-by label. */
  readonly holder: string;
}

/** A size that applies during spans of time. */
export interface Window {
  readonly name: string;
  /** Absent on the window that stands for an override. */
  readonly schedule?: ScheduleId | undefined;
  readonly size: SpecifiedSize;
  /** `otherwise` has -Infinity, and an override has Infinity. */
  readonly priority: number;
  /** Without it, the window is always open. */
  readonly time?: WindowTime | undefined;
  readonly leadTime?: number | undefined;
  readonly rampUp?: number | undefined;
  readonly rampDown?: number | undefined;
}

/** A size that is set once at each instant of a cron expression. */
export interface CronRule {
  readonly name: string;
  readonly hash: string;
  readonly size: number;
  readonly runOnce: boolean;
  /** Absent while its schedule is invalid. `handledUntil` and `used` must outlive that. */
  readonly series?: Series | undefined;
  /** No run at or before this instant is still to be applied. */
  readonly handledUntil: Instant;
  /** A `runOnce` rule that has run. */
  readonly used: boolean;
  readonly lastRunAt?: Instant | undefined;
}

export type LabelTest = (labels: Labels) => boolean;

/** Names one object, or selects several. */
export interface TargetRule {
  /** It may be `ANY_KIND`. */
  readonly type: TargetType;
  readonly object: string | LabelTest;
  readonly namespace: string | LabelTest;
  readonly stage?: number | undefined;
}

/** A workload's original, as another tool saved it. */
export interface SavedSize extends TargetRef {
  readonly replicas: number;
}

/** What the operator has worked out about a schedule, from more than its report shows. */
interface ReportedFacts {
  readonly wakes: readonly RecordedWake[];
  /** The keys of the targets that it holds and no longer names. */
  readonly stillHolds: ReadonlySet<string>;
  /** Those of its rules whose targets it leaves to other schedules. */
  readonly gaveWay: ReadonlySet<TargetRule>;
}

/** Something that happened in a namespace, and that one schedule's `wakeOn` may wake for. */
export interface RecordedWake {
  readonly scheduleKey: string;
  readonly cause: 'deploy' | 'request';
  readonly at: Instant;
  /** Such as `Deployment/web` or `Service/web`. */
  readonly subject: string;
}

export interface Schedule extends ScheduleId {
  readonly uid: string;
  readonly generation?: number | undefined;
  /**
   * Only an `active` schedule asks for anything. It is `missingFinalizer` until the operator has added one, because
   * without it a deletion could leave a target without its original.
   */
  readonly state: 'active' | 'missingFinalizer' | 'suspended' | 'invalid' | 'deleting';
  /** Why it is invalid. */
  readonly problem?: ScheduleProblem | undefined;
  /** Absent if the schedule is invalid. */
  readonly zone?: Zone | undefined;
  readonly targets: readonly TargetRule[];
  /** It acts only on the targets that no other schedule names. See cluster/fallback.ts. */
  readonly fallback?: boolean | undefined;
  /** Whether its kind holds targets and gives their originals back. Cron rules only set sizes. */
  readonly holdsTargets: boolean;
  readonly windows: readonly Window[];
  readonly cronRules: readonly CronRule[];
  /** A hash of the zone, target and exclusions of its cron rules. When that changes, they start afresh. */
  readonly basis?: string | undefined;
  /** It has become invalid after a cron run that set zero. Its target wakes at this size, once. */
  readonly wakeTo?: number | undefined;
  /** Originals that another tool saved, and that are not yet in their workloads' hold labels. */
  readonly savedSizes?: readonly SavedSize[] | undefined;
  /** See `refuseEmptiedSelector`. The status keeps it across a restart. */
  readonly labelSelectors?: string[] | undefined;
  /** How long one stage waits for another. Absent if the kind of schedule has no stages. */
  readonly stageTimeout?: number | undefined;
  /** How long it wakes for each cause. Absent if it wakes for none. */
  readonly wakeOn?: Readonly<Partial<Record<RecordedWake['cause'], number>>> | undefined;
  /** For those who only read: the ids of the kinds that `ANY_KIND` stands for, if the operator's status has told. */
  readonly scalableKinds?: readonly string[] | undefined;
  /** Set if it is known only from a ScalingReport. Its rules then name its targets in that one namespace. */
  readonly fromReport?: ReportedFacts | undefined;
  readonly calendar?: { readonly name: string; readonly expiresAt: Instant | undefined } | undefined;
}
