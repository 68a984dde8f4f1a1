// The objects that the engine decides about, cut down to the fields that a decision reads.

import type { ReplicaRequests } from '../../common/pod-requests.js';
import type { HoldLabels } from './hold-labels.js';
import type { Labels, TargetRef } from './ref.js';
import type { RecordedWake, Schedule } from './schedule.js';
import { fieldsOf, type PerField, type Size } from './size.js';

/** On a workload: selectors pass over it. */
export const EXCLUDE_LABEL = 'tidewheel.dev/exclude';
/** On a Namespace: the other namespaces whose schedules may scale its workloads. */
export const ALLOW_FROM_ANNOTATION = 'tidewheel.dev/allow-from';

/** The field manager under which kube-green puts a workload to sleep. */
export const KUBE_GREEN_MANAGER = 'kube-green';

/** Who owns one size field, according to `managedFields`. */
export interface Ownership {
  readonly ours: boolean;
  readonly other?: { readonly manager: string; readonly throughScale: boolean };
  /** A server-side apply of someone's own manifest owns it. */
  readonly applied?: boolean | undefined;
}

/** What an object's status says of its pods. A switch that runs counts as one pod. */
export interface PodCounts {
  readonly ready: number;
  /** Whether any pod is left, ready or not. */
  readonly anyLeft: boolean;
  /** An `outdated` status describes an earlier spec. An `empty` one has yet to be written by its controller. */
  readonly status: 'current' | 'outdated' | 'empty';
}

export type FieldValue = string | number | boolean | null;

/** What the owner had in the fields that hold an object's size. No decision reads it. See drivers/saved-fields.ts. */
export interface SavedFields {
  /** How the fields make a size. */
  readonly rule: object;
  /** By JSON pointer. `null` is a field that was absent. */
  readonly was: Readonly<Record<string, FieldValue>>;
  /** The outermost map around the field that was absent too. */
  readonly absent?: string | undefined;
}

/** Why an object is not scaled. An `Unreadable` one gets no write at all, and a `Refused` one gets its original back. */
export interface Obstacle {
  readonly type: 'Unreadable' | 'Refused';
  readonly complaint: string;
}

/** What only some kinds have. It is one field of `ObservedObject`, so that the common kinds take no memory for it. */
export interface KindDetails {
  readonly savedFields?: SavedFields | undefined;
  readonly obstacle?: Obstacle | undefined;
  /** It is held through another field than the one by which its kind is scaled now. */
  readonly heldByFormerField?: boolean | undefined;
  /** Its spec allows no more replicas than this. */
  readonly maxReplicas?: number | undefined;
  /** It will run no more pods, like a Job that has ended. */
  readonly finished?: boolean | undefined;
  /** It is a CronJob that makes up a missed run whenever it is resumed, however late. */
  readonly runsMissedJob?: boolean | undefined;
  /** The object whose operator manages this one, although no owner reference names a controller. */
  readonly parent?: TargetRef | undefined;
  /** On an autoscaler: its owner has paused it at a size above zero, or at whatever size its workload had. */
  readonly pinned?: boolean | undefined;
  /** On an autoscaler whose min holds only while it is idle: the min that its owner has set for other times. */
  readonly activeMin?: number | undefined;
  /** On an autoscaler that can pause: its status does not show a pause at zero, so it may still resize its workload. */
  readonly isActive?: boolean | undefined;
  /** On an autoscaler: it sizes another field of its workload than we do, such as a Prometheus's shards. */
  readonly scalesOtherField?: boolean | undefined;
  /** The original that another tool has saved in an annotation. It is `stale` if it is known to be out of date. */
  readonly peerOriginal?: Size | 'stale' | undefined;
  /** With `peerOriginal`: it runs, and nothing on it shows that the other tool has set its size. */
  readonly mayBeAwake?: boolean | undefined;
}

/** A workload or an autoscaler, which is an HPA or a ScaledObject. A CronJob counts as a workload. */
export interface ObservedObject extends TargetRef {
  readonly uid: string;
  readonly resourceVersion: string;
  readonly labels: Labels;
  readonly size: Size;
  readonly ownership: PerField<Ownership>;
  /** The values in the manifest that `kubectl apply` has applied since our last write, if it has applied one. */
  readonly lastApplied?: PerField<number | undefined> | undefined;
  readonly holdLabels?: HoldLabels | undefined;
  /** Set in place of `holdLabels` when they may have been copied from the object's owner. */
  readonly copiedHoldLabels?: HoldLabels | undefined;
  /** A controller owns it and it has no `managedFields`, so only its uid in a label can tell our labels from a copy. */
  readonly needsUidLabel?: boolean | undefined;
  /** Its original, if its hold labels vanished while we watched and its size has not changed since. */
  readonly lostOriginal?: Size | undefined;
  /** The text of an original's label that is not a size. Overwriting it could lose the only clue to the real one. */
  readonly unreadableOriginal?: string | undefined;
  /** `Kind/name` of the controller that owns it. */
  readonly controller?: string | undefined;
  /** On an HPA: its workload. */
  readonly scales?: TargetRef | undefined;
  /** On an HPA that cannot act on its workload: how it names it, such as `Deployment in extensions/v1beta1`. */
  readonly unusableRef?: string | undefined;
  /** Its size can be written only through `/scale`. That request carries no labels, so they need one of their own. */
  readonly scaleOnly?: boolean | undefined;
  /** Only if `scaleOnly`, where it may be the one sign that the size has changed. */
  readonly generation?: number | undefined;
  /** It deletes volumes when it shrinks, and no label allows that. */
  readonly deletesVolumes?: boolean | undefined;
  /** A checksum of its pod template. It tells a deploy from a writer that only resets the size. */
  readonly template?: number | undefined;
  /** What one replica requests, if its pod template says. */
  readonly requests?: ReplicaRequests | undefined;
  /** Absent if its driver cannot tell. `decide` does not read this. */
  readonly pods?: PodCounts | undefined;
  readonly details?: KindDetails | undefined;
}

export interface ObservedNamespace {
  readonly name: string;
  readonly uid?: string | undefined;
  readonly labels: Labels;
  /** The namespaces whose schedules may reach into this one. `*` is all. */
  readonly allowFrom: readonly string[];
}

/** One workload with everything that bears on its size. This and the time are all that `decide` reads. */
export interface ObservedTarget {
  readonly ref: TargetRef;
  readonly workload?: ObservedObject | undefined;
  readonly autoscaler?: ObservedObject | undefined;
  /** Another HPA that names the workload, and does not count as its HPA. If it is held, it gets its bounds back. */
  readonly extraAutoscaler?: ObservedObject | undefined;
  readonly namespace?: ObservedNamespace | undefined;
  /** The schedules that name or select the workload or its HPA, and may act in its namespace. Sorted by key. */
  readonly schedules: readonly Schedule[];
  /**
   * The key of a schedule that holds the workload and has stopped naming it, perhaps by mistake. It is among
   * `schedules`, but its windows may only keep the size raised.
   */
  readonly noLongerNamedBy?: string | undefined;
  /** An original that another tool saved, and the schedule that takes it over. */
  readonly savedSize?: { readonly replicas: number; readonly holder: string } | undefined;
  /** Some schedules that could reach the workload cannot be listed, so the one that holds it may still exist. */
  readonly mayLackSchedules?: boolean | undefined;
  /** The last deploy and request in its namespace, for each of its schedules that has `wakeOn`. */
  readonly wakes?: readonly RecordedWake[] | undefined;
}

/** The objects of a target that we may write to. */
export const ROLES = ['workload', 'autoscaler', 'extraAutoscaler'] as const;

export type Role = (typeof ROLES)[number];

export function objectsOf(target: ObservedTarget): ObservedObject[] {
  return ROLES.map((role) => target[role]).filter((object) => object !== undefined);
}

export function isAutoscaler({ size }: ObservedObject): boolean {
  return size.type === 'bounds';
}

/** Whether our field manager owns any field of its size. */
export function ownsSize({ size, ownership }: ObservedObject): boolean {
  return fieldsOf(size).some((field) => ownership[field]?.ours);
}

/** The workload's hold labels or, if it has none, its HPA's. */
export function holdLabelsOf({ workload, autoscaler }: ObservedTarget): HoldLabels | undefined {
  return workload?.holdLabels ?? autoscaler?.holdLabels;
}
