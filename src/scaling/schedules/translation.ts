import { createHash } from 'node:crypto';
import type { ObjectMeta } from '../../kube/index.js';
import type {
  CalendarProblem,
  InvalidSpec,
  Schedule,
  ScheduleId,
  ScheduleKind,
  ScheduleProblem,
} from '../engine/index.js';
import { type Instant, parseZone, TimeError, type WorkCalendar, type Zone } from '../time/index.js';
import { inField, SpecError } from './validation/spec-error.js';

/** A stored object, or a manifest that was given its namespace. */
export type Manifest<T extends { spec: unknown; status?: unknown }> = Pick<T, 'spec' | 'status'> & {
  metadata: Partial<ObjectMeta> & { name: string };
};

export interface TranslationContext {
  /** When this version was first seen. An object with no creation time counts as created then. */
  readonly now: Instant;
  /** For objects that name no zone: the operator's. */
  readonly defaultZone: string;
  /** A Calendar by its name, or why there is none. */
  readonly calendar: (name: string) => WorkCalendar | CalendarProblem;
  /** The same object as last translated. It may know of progress that is not yet in its status. */
  readonly previous?: Schedule | undefined;
  /** For those who write nothing: windows count without waiting for the finalizer. */
  readonly assumeFinalizer?: boolean | undefined;
}

/** Intl turns a TZ that it does not know into UTC, which must be an error instead. */
export function localZoneName(): string {
  return process.env.TZ?.replace(/^:/, '') || new Intl.DateTimeFormat().resolvedOptions().timeZone;
}

export function shortHash(value: unknown): string {
  return createHash('sha256').update(JSON.stringify(value)).digest('hex').slice(0, 10);
}

export function scheduleKey(
  kind: ScheduleKind,
  { namespace = 'default', name }: { namespace?: string; name: string },
): string {
  return `${kind}/${namespace}/${name}`;
}

export function scheduleId(
  kind: ScheduleKind,
  { namespace = 'default', name }: { namespace?: string; name: string },
): ScheduleId {
  const key = scheduleKey(kind, { namespace, name });
  // Not the UID, so that a hold is still recognised after its object is restored from a backup.
  return { key, kind, namespace, name, holder: `${name.slice(0, 50)}-${shortHash(key)}` };
}

export function zoneOf(name: string | undefined, context: TranslationContext): Zone {
  if (name !== undefined) return inField('spec.timeZone', () => parseZone(name));
  try {
    return parseZone(context.defaultZone);
  } catch (error) {
    throw error instanceof TimeError
      ? new SpecError('spec.timeZone', error.message, { fromOperatorZone: true })
      : error;
  }
}

/** What `read` gives, or the problem that it throws. */
export function attempt<T>(read: () => T): { value?: T; problem?: InvalidSpec } {
  try {
    return { value: read() };
  } catch (error) {
    if (error instanceof SpecError) return { problem: error.problem };
    throw error;
  }
}

/** Whether the object comes from an API server, and not from a file. */
export function isStored({ metadata }: { metadata?: Partial<ObjectMeta> }): boolean {
  return metadata?.uid !== undefined;
}

export function stateOf(
  { metadata, spec }: { metadata: Partial<ObjectMeta>; spec?: { suspend?: boolean | undefined } },
  finalizer: string | undefined,
  problem: ScheduleProblem | undefined,
  context: TranslationContext,
): Schedule['state'] {
  if (metadata.deletionTimestamp) return 'deleting';
  if (problem) return 'invalid';
  if (spec?.suspend) return 'suspended';
  const lacksFinalizer = finalizer && !context.assumeFinalizer && !metadata.finalizers?.includes(finalizer);
  return lacksFinalizer ? 'missingFinalizer' : 'active';
}
