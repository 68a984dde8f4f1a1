import { findCondition, type Manager } from '../../runtime/index.js';
import type { ClusterModel, ClusterWatch } from '../cluster/index.js';
import type { Schedule, TargetRef } from '../engine/index.js';
import { SCHEDULE_KIND_NAMES } from '../schedules/index.js';
import { SECOND } from '../time/index.js';
import type { SavingsMeter } from './savings/meter.js';
import type { ReadonlyTargetStates, TargetState } from './target-state.js';

type Counter = ReturnType<Manager['metrics']['counter']>;

/** The `kind` of a change that no object asked for: an override, or the return of an orphan's original. */
const NO_KIND = 'none';
const FAILURES = ['Forbidden', 'WriteFailed'];
const LATENESS_BUCKETS = [0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300];
const READY_BUCKETS = [1, 5, 10, 20, 30, 60, 120, 180, 300, 600, 1200, 1800];
const OVERDUE_AFTER = 5 * SECOND;

/** No label names an object, so the count of series stays the same on any cluster. */
export class OperatorMetrics {
  readonly #lateness: ReturnType<Manager['metrics']['histogram']>;
  readonly #timeToReady: ReturnType<Manager['metrics']['histogram']>;
  readonly #changes: Counter;
  readonly #failures: Counter;

  constructor(
    manager: Manager,
    watch: ClusterWatch,
    states: ReadonlyTargetStates,
    shortTargets: ReadonlyMap<string, number>,
    meter: Pick<SavingsMeter, 'totals'>,
  ) {
    const { metrics, clock } = manager;
    this.#lateness = metrics.histogram({
      name: 'tidewheel_change_lateness_seconds',
      help: 'From a change’s planned instant to its confirmation by the API server.',
      labelNames: ['kind'],
      buckets: LATENESS_BUCKETS,
    });
    this.#timeToReady = metrics.histogram({
      name: 'tidewheel_time_to_ready_seconds',
      help: 'From a scale-up until its pods were ready, with any wait for earlier stages.',
      buckets: READY_BUCKETS,
    });
    const short = metrics.gauge({
      name: 'tidewheel_short_targets',
      help: 'Targets with fewer ready pods than their schedule asks for, after any lead time.',
      collect: (): void => short.set([...shortTargets.values()].reduce((sum, count) => sum + count, 0)),
    });
    this.#changes = metrics.counter({
      name: 'tidewheel_changes_total',
      help: 'Changes of size.',
      labelNames: ['kind'],
    });
    this.#failures = metrics.counter({
      name: 'tidewheel_failures_total',
      help: 'Failed changes.',
      labelNames: ['reason'],
    });
    const countHours = (name: string, help: string, total: 'replicaHoursSaved' | 'replicaHoursAdded'): void => {
      const collect = (): void => {
        counter.reset();
        counter.inc(meter.totals()[total]);
      };
      const counter = metrics.counter({ name, help, collect });
    };
    countHours('tidewheel_replica_hours_saved_total', 'Replica-hours below own sizes.', 'replicaHoursSaved');
    countHours('tidewheel_replica_hours_added_total', 'Replica-hours above own sizes.', 'replicaHoursAdded');
    // A series that first appears at 1 shows no increase.
    for (const reason of FAILURES) this.#failures.inc({ reason }, 0);
    for (const kind of [...SCHEDULE_KIND_NAMES, NO_KIND]) {
      this.#changes.inc({ kind }, 0);
      this.#lateness.zero({ kind });
    }

    const count = (name: string, help: string, test: (state: TargetState, ref: TargetRef) => unknown): void => {
      const gauge = metrics.gauge({
        name,
        help,
        collect: (): void => gauge.set([...states.entries()].filter(({ state, ref }) => test(state, ref)).length),
      });
    };
    count(
      'tidewheel_held_targets',
      'Workloads that a window or override holds.',
      ({ decided }, ref) => decided === 'held' && watch.model.objects.get(ref),
    );
    count(
      'tidewheel_contended_targets',
      'Workloads that another writer keeps changing.',
      (state) => state.contention?.contended,
    );
    count(
      'tidewheel_overdue_targets',
      'Workloads whose change is failing, or is more than 5 s late.',
      ({ failing, requeueAt }) => failing || requeueAt + OVERDUE_AFTER < clock.now(),
    );
    addScheduleGauge(manager, watch.model);
    const watchProblems = metrics.gauge({
      name: 'tidewheel_watch_problems',
      help: 'Reasons why this replica lacks a full and current view of the cluster.',
      collect: (): void => watchProblems.set(watch.problems.length),
    });
  }

  /** `lateness` is known only of a change that had a planned instant. */
  changed(schedule: Schedule | undefined, lateness: number | undefined): void {
    const labels = { kind: schedule?.kind ?? NO_KIND };
    this.#changes.inc(labels);
    if (lateness !== undefined) this.#lateness.observe(labels, lateness / SECOND);
  }

  becameReady(ms: number): void {
    this.#timeToReady.observe(ms / SECOND);
  }

  failed(reason: string): void {
    this.#failures.inc({ reason });
  }
}

function addScheduleGauge(manager: Manager, model: ClusterModel): void {
  const gauge = manager.metrics.gauge({
    name: 'tidewheel_sources',
    help: 'Scalers, CronHPAs and ScalingSchedules, as the leader counts them.',
    labelNames: ['kind', 'ready'],
    collect: (): void => {
      for (const kind of SCHEDULE_KIND_NAMES) for (const ready of ['true', 'false']) gauge.set({ kind, ready }, 0);
      for (const schedule of manager.leading ? model.schedules.all() : []) {
        const ready =
          findCondition(model.schedules.stored(schedule.key)?.status?.conditions, 'Ready')?.status === 'True';
        gauge.inc({ kind: schedule.kind, ready: String(ready) });
      }
    },
  });
}
