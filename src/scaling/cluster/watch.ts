import { isForbidden, isKindNotServed, type Kind, kinds, type Namespace } from '../../kube/index.js';
import type { Change, Manager } from '../../runtime/index.js';
import { isAutoscalerKind, knownKind } from '../drivers/index.js';
import {
  type InvalidSpec,
  type ObservedNamespace,
  type ObservedObject,
  type ScheduleKind,
  sameSize,
  type TargetType,
} from '../engine/index.js';
import {
  Calendar,
  SCHEDULE_KIND_NAMES,
  SCHEDULE_KINDS,
  type ScheduleObject,
  scheduleKey,
  TargetKind,
  type TaughtKind,
  translateCalendar,
  translateTargetKind,
  trimSchedule,
  trimWakeRecord,
  WakeRecord,
} from '../schedules/index.js';
import type { WorkCalendar } from '../time/index.js';
import type { Access, ReadKind } from './access.js';
import type { ModelListener } from './affected.js';
import { KindWatches } from './kind-watches.js';
import { ClusterModel, type ModelOptions } from './model.js';
import { observeNamespace } from './namespace.js';
import { Watched } from './watched.js';

type ReadCalendar = { name: string; spec: Calendar['spec']; calendar: WorkCalendar | InvalidSpec };

/**
 * Keeps a model of the cluster current from watches, and notifies its listeners of what each event may affect. It only
 * reads, and needs none of the CRDs to exist.
 */
export class ClusterWatch {
  readonly model: ClusterModel;
  readonly namespaces: Watched<Namespace, ObservedNamespace>;
  readonly #calendars: Watched<Calendar, ReadCalendar>;
  readonly #schedules: Watched<ScheduleObject, ScheduleObject>[];
  readonly #taughtKinds: Watched<TargetKind, TaughtKind>;
  readonly wakeRecords: Watched<WakeRecord, WakeRecord>;
  readonly #targetKinds: KindWatches;
  readonly #options: ModelOptions;
  readonly #listeners = new Set<ModelListener>();
  readonly #waiting: (() => void)[] = [];
  /** Passes the model's notifications on to every listener. It is absent until the first lists have all come. */
  #broadcast: ModelListener | undefined;

  constructor(manager: Manager, options: ModelOptions = {}) {
    const { cache, clock } = manager;
    const { namespaces } = options;
    const model = new ClusterModel(options, () => clock.now());
    this.model = model;
    this.#options = options;

    this.#targetKinds = new KindWatches(manager, model, {
      namespaces,
      onChange: (change): void => {
        this.#targetKinds.optional.onObjectSeen(change.object);
        applyTargetChange(model, change, this.#broadcast);
      },
      onAccess: (type, scopes) => this.#onTargetAccess(type, scopes),
      onLost: (type): void => {
        for (const object of [...model.objects.list({ type })]) model.deleteObject(object, this.#broadcast);
      },
    });
    this.#schedules = SCHEDULE_KIND_NAMES.map((kind) => {
      const resource: Kind<ScheduleObject> = SCHEDULE_KINDS[kind];
      const watched: Watched<ScheduleObject, ScheduleObject> = new Watched(cache, resource, {
        namespaces,
        transform: (object) => trimSchedule(kind, object),
        onChange: (change): void => {
          const { type, object, previous } = change;
          applyScheduleChange(model, kind, change, this.#broadcast);
          if (type === 'delete' || object.metadata.generation !== previous?.metadata.generation)
            this.#targetKinds.optional.onSpecChanged();
        },
        // While this watch is broken, a schedule that we have not seen may have been created.
        onStatus: () => this.#onAccess(kind, watched.access({ current: true })),
      });
      return watched;
    });
    this.#calendars = new Watched(cache, Calendar, {
      namespaces,
      transform: (object) => ({ name: object.metadata.name, spec: object.spec, calendar: translateCalendar(object) }),
      onChange: ({ type, object: { name, calendar } }) =>
        model.setCalendar(name, type === 'delete' ? undefined : calendar, this.#broadcast),
      onStatus: () => this.#onAccess('Calendar', this.#calendars.access()),
    });
    this.#taughtKinds = new Watched(cache, TargetKind, {
      namespaces,
      transform: translateTargetKind,
      onChange: ({ type, object }): void => {
        for (const changed of model.taughtKinds.set(object.name, type === 'delete' ? undefined : object))
          this.#targetKinds.reload(changed);
        this.#targetKinds.optional.onSpecChanged();
      },
      onStatus: () => this.#checkSynced(),
    });
    this.wakeRecords = new Watched(cache, WakeRecord, {
      namespaces,
      transform: trimWakeRecord,
      onChange: ({ type, object }) =>
        model.setWakeRecord(object.metadata, type === 'delete' ? undefined : object, this.#broadcast),
      onStatus: () => this.#onAccess('WakeRecord', this.wakeRecords.access()),
    });
    this.namespaces = new Watched(cache, kinds.Namespace, {
      namespaces,
      transform: observeNamespace,
      onChange: ({ type, object }) =>
        model.setNamespace(object.name, type === 'delete' ? undefined : object, this.#broadcast),
      onStatus: () => this.#onAccess('Namespace', this.namespaces.access()),
    });
    model.setAccess('Namespace', this.namespaces.access());

    const run = (signal: AbortSignal): void => {
      this.#targetKinds.start();
      signal.addEventListener('abort', () => this.#targetKinds.close());
    };
    manager.add(run, { leaderOnly: false });
  }

  /** Returns a function that stops the listening. */
  listen(listener: ModelListener): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  /** Give this to an update of the model that is made from outside, so that the listeners hear of it. */
  get listener(): ModelListener | undefined {
    return this.#broadcast;
  }

  /** Each kind that is always watched has been listed, or is forbidden or not installed. Until then, decide nothing. */
  get hasSynced(): boolean {
    return this.#broadcast !== undefined;
  }

  /** Calls back once, and at once if it has synced already. */
  onSynced(callback: () => void): void {
    if (this.hasSynced) callback();
    else this.#waiting.push(callback);
  }

  /** Watches a kind of target although no schedule names it. */
  watchKind(type: TargetType): void {
    this.#targetKinds.use(type);
  }

  calendarSpec(name: string): Calendar['spec'] | undefined {
    return this.#calendars.get({ name })?.spec;
  }

  get missingCrds(): boolean {
    return [...this.#schedules, this.#calendars].some(({ errors }) => errors.some(isKindNotServed));
  }

  /** Why some of the watches are not running just now. */
  get errors(): Error[] {
    return [this.#targetKinds, ...this.#schedules, this.#calendars, this.namespaces].flatMap(({ errors }) => errors);
  }

  /** What keeps the model from being complete and current, each with its fix. */
  get problems(): string[] {
    // With Roles alone the cluster-wide kinds cannot be granted, and all that does not need them still works.
    const clusterWide = [this.namespaces, this.#calendars].filter(
      ({ errors }) => !(this.#options.namespaces && errors.some(isForbidden)),
    );
    const needed = [...clusterWide, ...this.#schedules, this.#targetKinds];
    const problems = needed.flatMap((each) => each.problems((scope) => this.model.mayExist(scope)));
    return [...new Set(problems), ...(this.missingCrds ? ['Run "tidewheel crds | kubectl apply -f -".'] : [])];
  }

  #onTargetAccess(type: TargetType, scopes: ReadonlyMap<string, Access>): void {
    this.#onAccess(type, scopes);
    // Every decision needs the HPAs. A watch that works again also means that failed writes are worth a new try.
    if (this.#broadcast && (knownKind(type)?.alwaysWatched || isAutoscalerKind(type)))
      this.model.notifyAll(this.#broadcast);
  }

  #onAccess(kind: ReadKind, scopes: ReadonlyMap<string, Access>): void {
    this.model.setAccess(kind, scopes, this.#broadcast);
    this.#checkSynced();
  }

  #checkSynced(): void {
    const all = [
      this.namespaces,
      this.#calendars,
      this.#taughtKinds,
      this.wakeRecords,
      ...this.#schedules,
      this.#targetKinds,
    ];
    if (!this.hasSynced && all.every(({ hasSynced }) => hasSynced)) this.#finishSync();
  }

  #finishSync(): void {
    const useKindsOf = (key: string): void => {
      for (const { type } of this.model.schedules.get(key)?.targets ?? []) this.#targetKinds.use(type);
    };
    this.#broadcast = {
      onTargetChanged: (ref): void => {
        this.#targetKinds.use(ref.type);
        this.#targetKinds.sweepSoon();
        for (const listener of this.#listeners) listener.onTargetChanged(ref);
      },
      onScheduleChanged: (key): void => {
        useKindsOf(key);
        this.#targetKinds.sweepSoon();
        for (const listener of this.#listeners) listener.onScheduleChanged(key);
      },
      onNamespaceChanged: (name): void => {
        for (const listener of this.#listeners) listener.onNamespaceChanged?.(name);
      },
      onPodsChanged: (ref): void => {
        for (const listener of this.#listeners) listener.onPodsChanged?.(ref);
      },
    };
    this.model.notifyAll(this.#broadcast);
    for (const callback of this.#waiting.splice(0)) callback();
  }
}

/** Puts a watch event of a workload or an HPA into the model. */
export function applyTargetChange(
  model: ClusterModel,
  { type, object, previous, echo }: Change<ObservedObject>,
  listener: ModelListener | undefined,
): void {
  const ownResize = echo && !sameSize(previous?.size, object.size);
  if (type === 'delete') model.deleteObject(object, listener);
  else model.setObject(object, listener, ownResize);
}

/** Puts a watch event of a schedule into the model. */
export function applyScheduleChange(
  model: ClusterModel,
  kind: ScheduleKind,
  { type, object, echo }: Change<ScheduleObject>,
  listener: ModelListener | undefined,
): void {
  if (type === 'delete') model.setSchedule(scheduleKey(kind, object.metadata), undefined, listener);
  else model.setScheduleObject(kind, object, listener, echo);
}
