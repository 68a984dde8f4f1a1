import { isDeepStrictEqual } from 'node:util';
import {
  afterCronRun,
  type CalendarProblem,
  type Decision,
  type HoldLabels,
  type InvalidSpec,
  type ObservedTarget,
  type SavedSize,
  type Schedule,
  type ScheduleKind,
  type TargetRef,
  targetKey,
} from '../engine/index.js';
import { localZoneName, type ScheduleObject, scheduleKey, translate } from '../schedules/index.js';
import type { Instant, WorkCalendar } from '../time/index.js';
import { RuleIndex } from './rule-index.js';

export interface ScheduleOptions {
  /** For schedules that name no zone. Default: this process's. */
  readonly defaultZone?: string | undefined;
  /** Set by the operator. Windows then count only once their finalizer is on, and its own writes need no reconcile. */
  readonly writesToCluster?: boolean | undefined;
}

/** `before` is absent for a new schedule, and `after` for a deleted one. If only the status has changed, both are absent. */
export interface ScheduleChange {
  readonly key: string;
  readonly before?: Schedule | undefined;
  readonly after?: Schedule | undefined;
}

/**
 * The schedules, translated for the engine, and the Calendars that they need. It also keeps their progress, such as
 * which cron runs are handled, from when a write succeeds until the status records it.
 */
export class ScheduleStore {
  readonly rules = new RuleIndex();
  readonly #options: ScheduleOptions;
  readonly #schedules = new Map<string, Schedule>();
  readonly #stored = new Map<string, ScheduleObject>();
  readonly #keysByHolder = new Map<string, string>();
  readonly #calendars = new Map<string, WorkCalendar | InvalidSpec>();
  #calendarError: string | undefined;
  #defaultZone: string | undefined;

  constructor(options: ScheduleOptions) {
    this.#options = options;
  }

  get(key: string): Schedule | undefined {
    return this.#schedules.get(key);
  }

  all(): Iterable<Schedule> {
    return this.#schedules.values();
  }

  /** The object that a schedule was translated from. One from a file has none. */
  stored(key: string): ScheduleObject | undefined {
    return this.#stored.get(key);
  }

  /** The schedule that the held-by label names, if it still exists. */
  holderOf(holdLabels: HoldLabels | undefined): Schedule | undefined {
    const key = holdLabels?.heldBy && this.#keysByHolder.get(holdLabels.heldBy);
    return key ? this.#schedules.get(key) : undefined;
  }

  calendar(name: string): WorkCalendar | CalendarProblem {
    const found = this.#calendars.get(name);
    if (found) return 'reason' in found ? { reason: 'CalendarInvalid', calendar: name, cause: found } : found;
    return this.#calendarError === undefined
      ? { reason: 'CalendarNotFound', calendar: name, searched: 'cluster' }
      : { reason: 'CalendarUnreadable', calendar: name, error: this.#calendarError };
  }

  /** The default zone, once some schedule has had to rely on it. */
  get defaultZoneInUse(): string | undefined {
    return this.#defaultZone;
  }

  /** Adds, replaces or, with `undefined`, removes a schedule that is already translated. */
  set(key: string, after: Schedule | undefined): ScheduleChange {
    const before = this.#schedules.get(key);
    this.rules.replace(before, after);
    if (after) {
      this.#schedules.set(key, after);
      this.#keysByHolder.set(after.holder, key);
    } else if (before) {
      this.#schedules.delete(key);
      this.#stored.delete(key);
      this.#keysByHolder.delete(before.holder);
    }
    return { key, before, after };
  }

  /** Translates and stores an API object. Returns nothing if it is only the echo of our own status. */
  setFromObject(
    kind: ScheduleKind,
    object: ScheduleObject,
    now: Instant,
    ownWrite: boolean,
  ): ScheduleChange | undefined {
    const key = scheduleKey(kind, object.metadata);
    const known = this.#schedules.get(key);
    this.#stored.set(key, object);
    const sameSpec = known?.uid === object.metadata.uid && known.generation === object.metadata.generation;
    if (ownWrite && this.#options.writesToCluster && sameSpec && known.state === 'active') return undefined;

    const after = this.#translate(kind, object, now);
    // An edit of the spec replaces the schedule. So does any other update that changes its state, problem or zone.
    if (!sameSpec || !sameDerivedState(known, after)) return this.set(key, after);
    // Only its status or metadata has changed.
    // The old windows are kept, because what has been worked out about them is remembered by their identity.
    this.#schedules.set(key, {
      ...known,
      cronRules: after.cronRules,
      savedSizes: after.savedSizes,
      wakeTo: after.wakeTo,
    });
    return { key };
  }

  setCalendar(name: string, calendar: WorkCalendar | InvalidSpec | undefined, now: Instant): ScheduleChange[] {
    if (calendar) this.#calendars.set(name, calendar);
    else this.#calendars.delete(name);
    return this.#translateAgain((each) => each === name, now);
  }

  /** Says why Calendars cannot be listed or, with `undefined`, that they can. */
  setCalendarError(error: string | undefined, now: Instant): ScheduleChange[] {
    this.#calendarError = error;
    return this.#translateAgain((name) => !this.#calendars.has(name), now);
  }

  /** Call it once all the writes of `decision` have succeeded. `sizeAdopted` says that no saved size is needed now. */
  recordProgress({ ref, schedules }: ObservedTarget, { cronRun }: Decision, sizeAdopted: boolean): void {
    for (const { key, uid, basis } of schedules) {
      let schedule = this.#schedules.get(key);
      if (schedule?.uid !== uid) continue;
      if (cronRun && schedule.basis === basis) schedule = afterCronRun(schedule, cronRun);
      if (sizeAdopted && savedSizeIn(schedule, ref)) {
        const savedSizes = schedule.savedSizes?.filter((saved) => targetKey(saved) !== targetKey(ref));
        schedule = { ...schedule, savedSizes };
      }
      this.#schedules.set(key, schedule);
    }
  }

  #translateAgain(isAffected: (calendar: string) => boolean, now: Instant): ScheduleChange[] {
    return [...this.#stored].flatMap(([key, object]) => {
      const name = object.spec && 'calendar' in object.spec ? object.spec.calendar : undefined;
      const kind = name !== undefined && isAffected(name) ? this.#schedules.get(key)?.kind : undefined;
      return kind ? this.set(key, this.#translate(kind, object, now)) : [];
    });
  }

  #translate(kind: ScheduleKind, object: ScheduleObject, now: Instant): Schedule {
    const { writesToCluster } = this.#options;
    const known = this.#schedules.get(scheduleKey(kind, object.metadata));
    // A process that only reads learns the operator's TZ from the status that the operator writes.
    const zone = object.spec?.timeZone ?? (writesToCluster ? undefined : object.status?.timeZone);
    return translate(kind, object, {
      now,
      defaultZone: zone ?? this.#useDefaultZone(),
      calendar: (name) => this.calendar(name),
      previous: known?.uid === object.metadata.uid ? known : undefined,
      assumeFinalizer: !writesToCluster,
    });
  }

  #useDefaultZone(): string {
    this.#defaultZone ??= this.#options.defaultZone ?? localZoneName();
    return this.#defaultZone;
  }
}

export function savedSizeIn({ savedSizes }: Schedule, ref: TargetRef): SavedSize | undefined {
  return savedSizes?.find(
    ({ type, namespace, name }) => name === ref.name && namespace === ref.namespace && type.id === ref.type.id,
  );
}

function sameDerivedState(before: Schedule, after: Schedule): boolean {
  return (
    before.state === after.state &&
    isDeepStrictEqual(before.problem, after.problem) &&
    before.zone?.name === after.zone?.name &&
    isDeepStrictEqual(before.scalableKinds, after.scalableKinds) &&
    (before.savedSizes?.length ?? 0) >= (after.savedSizes?.length ?? 0)
  );
}
