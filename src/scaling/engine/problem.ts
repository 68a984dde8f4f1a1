// Everything that can need a user's attention, as data. `reason` goes into conditions and Events, and
// messages/problems.ts turns the rest into a sentence. No code reads that sentence.

import type { Instant } from '../time/index.js';
import type { TargetRef, TargetScope } from './ref.js';
import type { StageWait } from './stage-wait.js';

/** A field of a spec is wrong. `complaint` comes from the parser that found it. */
export interface InvalidSpec {
  readonly reason: 'InvalidSpec';
  /** Such as `spec.windows[0].start`. */
  readonly field: string;
  readonly complaint: string;
  /** The time zone is not set, and the complaint is about the operator's TZ, which applies in its place. */
  readonly fromOperatorZone?: boolean;
}

/** Why a schedule has no Calendar to go by. */
export type CalendarProblem =
  | { readonly reason: 'CalendarNotFound'; readonly calendar: string; readonly searched: 'cluster' | 'files' }
  | { readonly reason: 'CalendarUnreadable'; readonly calendar: string; readonly error: string }
  | { readonly reason: 'CalendarInvalid'; readonly calendar: string; readonly cause: InvalidSpec };

/** Why a schedule is invalid as a whole. */
export type ScheduleProblem = InvalidSpec | CalendarProblem;

/** Why a schedule may not act in a namespace. */
export type NamespaceProblem =
  | { readonly reason: 'NamespaceNotWatched'; readonly namespace: string }
  | {
      readonly reason: 'NamespaceNotAllowed';
      /** Absent in a status, if only a selector has matched it. */
      readonly namespace?: string;
      /** The schedule's own namespace. */
      readonly from: string;
    };

/** A kind of target cannot be listed. */
export interface ReadProblem {
  readonly reason: 'Forbidden' | 'TargetNotFound' | 'TargetNotScalable' | 'TargetUnreadable';
  readonly action: 'read';
  readonly scope: TargetScope;
  /** Absent if the kind is needed for a selector. */
  readonly target?: TargetRef | undefined;
  readonly error: string;
}

export type WriteAction =
  | { readonly action: 'scale' | 'label' | 'releaseOwnership'; readonly target: TargetRef }
  | { readonly action: 'addFinalizer' };

/** The API server refused a write, or did not answer. */
export type WriteProblem = WriteAction & {
  readonly reason: 'Forbidden' | 'WriteFailed' | 'LabelsDropped';
  readonly error: string;
};

export type TargetProblem = { readonly target: TargetRef } & (
  | { readonly reason: 'TargetNotFound' }
  /** A selector passes over a workload that deletes its volumes when it shrinks. */
  | { readonly reason: 'TargetSkipped' }
  /** A workload that deletes its volumes when it shrinks is named, and is not lowered. */
  | { readonly reason: 'VolumesProtected' }
  /** `object` is the workload or its HPA. */
  | { readonly reason: 'BadOriginal'; readonly object: TargetRef; readonly label: string }
  | {
      readonly reason: 'AutoscalerControlled';
      readonly kind: string;
      readonly autoscaler: string;
      readonly controller: string;
    }
  | { readonly reason: 'AutoscalerInactive'; readonly autoscaler: string; readonly scaleTargetRef: string }
  /** Without a `cause` the schedule is valid, and no longer names the target. */
  | { readonly reason: 'HeldSizeKept'; readonly schedule: string; readonly cause?: ScheduleProblem | undefined }
  /** `complaint` comes from the object's driver. */
  | { readonly reason: 'FieldUnreadable' | 'TargetNotScalable'; readonly object: TargetRef; readonly complaint: string }
  /** A cron rule needs a number of replicas, and the target only runs or sleeps. */
  | { readonly reason: 'CronRulesIgnored' }
  /** kube-green has put it to sleep, so its zero is not its own size. */
  | { readonly reason: 'OriginalUnknown' }
  | { readonly reason: 'BadStage'; readonly label: string }
  | { readonly reason: 'PercentageTooLarge'; readonly window: string }
  | { readonly reason: 'Contended'; readonly writer: string | undefined }
  | { readonly reason: 'Overdue' }
);

/** What the deletion of a schedule waits for. */
export type DeletionProblem = { readonly reason: 'Deleting' } & (
  | { readonly waitsFor: 'original'; readonly target: TargetRef; readonly cause: Problem | 'frozen' | undefined }
  | { readonly waitsFor: 'stage'; readonly wait: StageWait }
  | { readonly waitsFor: 'unreadableKind'; readonly scheduleNamespace: string; readonly cause: ReadProblem }
  | { readonly waitsFor: 'savedSizes'; readonly cause: NamespaceProblem | undefined }
);

export type Problem =
  | ScheduleProblem
  | NamespaceProblem
  | ReadProblem
  | WriteProblem
  | TargetProblem
  | DeletionProblem
  | { readonly reason: 'TargetKindInvalid'; readonly name: string; readonly cause: InvalidSpec }
  | { readonly reason: 'SelectorMatchesNothing'; readonly field: string }
  /** No waker has joined the Services of what sleeps there. `error` is what a waker said, if one runs. */
  | { readonly reason: 'WakerUnavailable'; readonly namespace: string; readonly error: string | undefined }
  | { readonly reason: 'WakeNotRecorded'; readonly namespace: string; readonly error: string }
  /** A fallback cannot tell which of its targets other schedules name. */
  | { readonly reason: 'SchedulesUnreadable' }
  | { readonly reason: 'BadOverride'; readonly label: string; readonly takesSize: boolean }
  | { readonly reason: 'CalendarExpiring' | 'CalendarExpired'; readonly calendar: string; readonly expiresAt: Instant };

/** What a problem is about, if that is less than the whole schedule. */
export interface ProblemSubject {
  readonly target?: TargetRef | undefined;
  readonly namespace?: string | undefined;
  /** A field of the schedule's spec. */
  readonly field?: string | undefined;
}

export function subjectOf(problem: Problem): ProblemSubject {
  if ('target' in problem && problem.target) return { target: problem.target, namespace: problem.target.namespace };
  if ('scope' in problem) return { namespace: problem.scope.namespace };
  if ('namespace' in problem) return { namespace: problem.namespace };
  if ('field' in problem) return { field: problem.field };
  return 'calendar' in problem ? { field: 'spec.calendar' } : {};
}

/** Whether the target gets no write at all, since we cannot tell what a write would overwrite. */
export function forbidsWrites(problem: Problem | undefined): boolean {
  return problem?.reason === 'BadOriginal' || problem?.reason === 'FieldUnreadable';
}
