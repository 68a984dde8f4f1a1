import type { Manager } from '../../runtime/index.js';
import type { ClusterModel } from '../cluster/index.js';
import type { ObservedObject, Problem, Schedule, WriteProblem } from '../engine/index.js';
import { describeProblem } from '../messages/index.js';
import { SCHEDULE_KINDS } from '../schedules/index.js';
import {
  appliedRun,
  describeChange,
  describeScaleUp,
  plannedAt,
  scheduleOfChange,
  type TargetChange,
} from './change.js';
import { HISTORY_LENGTH, type History } from './history.js';
import type { OperatorMetrics } from './metrics.js';
import type { SizesFirst } from './sizes-first.js';

/** Where a reconcile reports what it did. No call waits for a request. */
export interface Reporter {
  /** A decision has been carried out, although it may have changed nothing. */
  decided(change: TargetChange): void;
  failed(problem: WriteProblem): void;
  /** The pods of a scale-up are ready, this long after it was decided. */
  becameReady(ms: number): void;
  /** A problem for the object's own Events. */
  warn(object: ObservedObject, problem: Problem): void;
  /** How many replicas a target runs below its original, before and after a reconcile. */
  savingChanged(before: number, after: number): void;
}

interface ReporterParts {
  readonly model: ClusterModel;
  readonly history: History;
  readonly metrics: OperatorMetrics;
  readonly sizesFirst: SizesFirst;
  readonly dryRun: boolean;
}

/** So many schedules' Events are sent at a time. More would pile up in memory, and could run into the next burst. */
const SCHEDULES_PER_BATCH = 32;

/** Reports to the metrics and the status history at once, and to the log and Events when no size is due. */
export class EventReporter implements Reporter {
  readonly #manager: Manager;
  readonly #parts: ReporterParts;
  #unreported = new Map<Schedule | undefined, TargetChange[]>();

  constructor(manager: Manager, parts: ReporterParts) {
    this.#manager = manager;
    this.#parts = parts;
  }

  decided(change: TargetChange): void {
    const { metrics, history, dryRun } = this.#parts;
    this.#reportScaleUp(change);
    const resized = change.decision.writes.some(({ size }) => size);
    if (!resized && !appliedRun(change.decision)) return;

    const schedule = scheduleOfChange(change);
    const planned = change.waitedSince === undefined ? plannedAt(change) : undefined;
    if (resized) metrics.changed(schedule, planned === undefined ? undefined : change.at - planned);
    if (schedule && !dryRun) history.add(schedule.key, change);
    if (this.#unreported.size === 0) void this.#reportSoon();
    const changes = this.#unreported.get(schedule);
    if (changes) changes.push(change);
    else this.#unreported.set(schedule, [change]);
  }

  failed({ reason }: WriteProblem): void {
    this.#parts.metrics.failed(reason);
  }

  becameReady(ms: number): void {
    this.#parts.metrics.becameReady(ms);
  }

  warn(object: ObservedObject, problem: Problem): void {
    this.#eventOn(object, 'warning', problem.reason, describeProblem(problem));
  }

  savingChanged(before: number, after: number): void {
    this.#parts.metrics.savingChanged(before, after);
  }

  /** Tells whoever has scaled a held workload up how long that lasts. */
  #reportScaleUp(change: TargetChange): void {
    const message = describeScaleUp(change);
    if (message === undefined) return;
    const schedule = scheduleOfChange(change);
    this.#manager.log.info({ schedule: schedule?.key }, message);
    this.#eventOn(change.before.workload, 'normal', 'ScaleUpKept', message);
    this.#eventOnSchedule(schedule, 'ScaleUpKept', message);
  }

  async #reportSoon(): Promise<void> {
    const { sizesFirst } = this.#parts;
    await sizesFirst.waitUntilIdle();
    const batch = this.#unreported;
    this.#unreported = new Map();
    let reported = 0;
    for (const [schedule, changes] of batch) {
      batch.delete(schedule);
      this.#reportChanges(schedule, changes);
      if (++reported % SCHEDULES_PER_BATCH === 0)
        await this.#manager.events.flush().then(() => sizesFirst.waitUntilIdle());
    }
  }

  #reportChanges(schedule: Schedule | undefined, changes: readonly TargetChange[]): void {
    // An object's Events are rate-limited, so if one schedule makes many changes, each goes on its own workload.
    const many = changes.length > HISTORY_LENGTH;
    for (const change of changes) {
      const message = describeChange(change);
      const lateMs = change.at - (plannedAt(change) ?? change.at);
      this.#manager.log.info({ schedule: schedule?.key, lateMs }, this.#parts.dryRun ? `Dry run: ${message}` : message);
      if (schedule && !many) this.#eventOnSchedule(schedule, 'Scaled', message);
      else this.#eventOn(change.before.workload ?? change.before.autoscaler, 'normal', 'Scaled', message);
    }
    if (many)
      this.#eventOnSchedule(schedule, 'Scaled', `${changes.length} targets changed. Each has an Event of its own.`);
  }

  #eventOnSchedule(schedule: Schedule | undefined, reason: string, message: string): void {
    if (!schedule || this.#parts.dryRun) return;
    this.#manager.events.normal(SCHEDULE_KINDS[schedule.kind], { metadata: schedule }, reason, message);
  }

  #eventOn(object: ObservedObject | undefined, type: 'normal' | 'warning', reason: string, message: string): void {
    const resource = object && this.#parts.model.kind(object.type)?.resource;
    if (resource && !this.#parts.dryRun) this.#manager.events[type](resource, { metadata: object }, reason, message);
  }
}
