import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { type Client, isAlreadyExists, isConflict, isNotFound, messageOf } from '../../../kube/index.js';
import type { Controller, Manager, Requeue } from '../../../runtime/index.js';
import { typeOf } from '../../drivers/index.js';
import {
  type Decision,
  decide,
  directionOf,
  isAutoscaler,
  type ObservedTarget,
  type Problem,
  type Schedule,
  type TargetRef,
  targetKey,
} from '../../engine/index.js';
import type { PodClient } from '../../readiness/index.js';
import { isAcknowledged, WakeRecord, wakeRecordName } from '../../schedules/index.js';
import { type Instant, SECOND } from '../../time/index.js';
import { WRITE_BACKOFF } from '../failures.js';
import { entryOf, MAX_WORKLOADS, type RecordIO, wantedSpec } from './record.js';
import { identityOf, sleepsUnder } from './workloads.js';

const WORKERS = 8;
/** A record costs as much as its namespace has targets, and each of them asks for one. The pause lets those merge. */
const TARGETS_PER_MS = 10;
/** The longest that a sleep waits for its record to be written, and for a waker to join its Services. */
const MAX_SLEEP_DELAY = 30 * SECOND;
/** A waker that works answers well within this. */
const REPORT_AFTER = 10 * SECOND;

interface WakeIO extends RecordIO {
  readonly client: PodClient & Pick<Client, 'create' | 'update' | 'delete'>;
}

interface WakeListener {
  /** Called for a target whose sleep no longer has to wait. */
  onReleased(ref: TargetRef): void;
  onProblemChanged(scheduleKey: string, namespace: string): void;
}

/** A record that is out of date, or that no waker has acknowledged. */
interface Lag {
  readonly since: Instant;
  problem?: Problem | undefined;
}

/** The only writer of the WakeRecords' specs. Its key is the namespace. It writes no size. */
export class WakeController {
  readonly #io: WakeIO;
  readonly #listener: WakeListener;
  readonly #queue: Controller;
  /** By namespace, and then by the schedule's key. */
  readonly #lags = new Map<string, Map<string, Lag>>();
  /** The targets whose sleep waits: by namespace, and then by `targetKey`. */
  readonly #waiting = new Map<string, Map<string, TargetRef>>();

  constructor(manager: Pick<Manager, 'addController'>, io: WakeIO, listener: WakeListener) {
    this.#io = io;
    this.#listener = listener;
    this.#queue = manager.addController({
      name: 'wake',
      workers: WORKERS,
      backoff: WRITE_BACKOFF,
      reconcile: (namespace) => this.#reconcile(namespace),
    });
  }

  /** It is called for every target, so it is quick for a namespace that has no record and is not about to. */
  enqueue(namespace: string): void {
    if (this.#lags.has(namespace) || this.#io.model.wakeRecords.in(namespace).length > 0)
      this.#queue.enqueue(namespace);
  }

  /**
   * Call it with each decision, which is how a namespace gets its first record. Set to its latest end if the decision's
   * writes must wait. A target goes to zero only once its record has its present template, so that a deploy is not put to
   * sleep first, and once a waker has joined its Services.
   */
  sleepWaitsUntil(target: ObservedTarget, decision: Decision, now: Instant): Instant | undefined {
    if (!target.schedules.some(({ wakeOn }) => wakeOn)) return undefined;
    this.#queue.enqueue(target.ref.namespace);
    return this.#waitOf(target, decision, now);
  }

  #waitOf(target: ObservedTarget, decision: Decision, now: Instant): Instant | undefined {
    const { ref, workload } = target;
    const schedule = target.schedules.find((each) => each.wakeOn && sleepsUnder(each, decision));
    if (!schedule || !workload || directionOf(target, decision) !== 'sleep') return undefined;
    const record = this.#io.model.wakeRecords.get(ref.namespace, schedule.key);
    const entry = entryOf(record, workload);
    if (!entry && record?.spec.workloads.length === MAX_WORKLOADS) return undefined;
    const isJoined = entry?.state === 'stopped' || (entry?.state === 'asleep' && record && isAcknowledged(record));
    if (entry?.template === identityOf(workload).template && (!schedule.wakeOn?.request || isJoined)) return undefined;

    const until = this.#lagOf(ref.namespace, schedule.key, now).since + MAX_SLEEP_DELAY;
    if (until <= now) return undefined;
    this.#waiting.set(ref.namespace, (this.#waiting.get(ref.namespace) ?? new Map()).set(targetKey(ref), ref));
    return until;
  }

  /** In one namespace, or in all. */
  problemsOf(scheduleKey: string, namespace?: string): Problem[] {
    const namespaces = namespace === undefined ? [...this.#lags.keys()].sort() : [namespace];
    return namespaces.flatMap((each) => this.#lags.get(each)?.get(scheduleKey)?.problem ?? []);
  }

  async #reconcile(namespace: string): Promise<Requeue> {
    const { model, client, now } = this.#io;
    const size = model.wakeRecords.in(namespace).reduce((sum, { spec }) => sum + spec.workloads.length, 0);
    if (size > 10 * TARGETS_PER_MS) await sleep(size / TARGETS_PER_MS);

    const groups = this.#targetsBySchedule(namespace);
    const failures: unknown[] = [];
    let requeueAt = Infinity;
    for (const [schedule, targets] of groups) {
      const { until, error } = await this.#keepRecord(schedule, namespace, targets);
      requeueAt = Math.min(requeueAt, until);
      if (error) failures.push(error);
    }

    const waiting = this.#waiting.get(namespace)?.values() ?? [];
    this.#waiting.delete(namespace);
    for (const ref of waiting) {
      const target = model.observe(ref);
      if (this.#waitOf(target, decide(target, now()), now()) === undefined) this.#listener.onReleased(ref);
    }

    const keys = [...groups.keys()].map(({ key }) => key);
    for (const key of this.#lags.get(namespace)?.keys() ?? []) if (!keys.includes(key)) this.#endLag(namespace, key);
    for (const record of model.wakeRecords.in(namespace)) {
      if (keys.includes(record.spec.schedule) || model.mayLackSchedules(namespace) || this.#awaitsKinds(record))
        continue;
      await client.delete(WakeRecord, record.metadata).catch((error) => isNotFound(error) || failures.push(error));
    }
    if (failures.length > 0) throw failures[0];
    return { requeueAt };
  }

  #targetsBySchedule(namespace: string): Map<Schedule, ObservedTarget[]> {
    const { model } = this.#io;
    const groups = new Map<Schedule, ObservedTarget[]>();
    const workloads = [...model.objects.list({ namespace })].filter((object) => !isAutoscaler(object));
    for (const workload of workloads.sort((a, b) => (targetKey(a) < targetKey(b) ? -1 : 1))) {
      const target = model.observe(workload);
      for (const schedule of target.schedules.filter(({ wakeOn, state }) => wakeOn && state === 'active')) {
        const group = groups.get(schedule);
        if (group) group.push(target);
        else groups.set(schedule, [target]);
      }
    }
    return groups;
  }

  /** Just after a restart some kinds are not listed yet. Dropping their workloads would lose their checksums. */
  #awaitsKinds({ metadata, spec }: WakeRecord): boolean {
    const { model } = this.#io;
    return spec.workloads.some(
      ({ group = '', kind }) => model.access(typeOf(group, kind), metadata.namespace) === 'pending',
    );
  }

  async #keepRecord(
    schedule: Schedule,
    namespace: string,
    targets: readonly ObservedTarget[],
  ): Promise<{ until: Instant; error?: unknown }> {
    const { model, client, now } = this.#io;
    const stored = model.wakeRecords.get(namespace, schedule.key);
    if (stored && this.#awaitsKinds(stored)) return { until: now() + SECOND };
    try {
      const access = model.access('WakeRecord', namespace);
      if (access instanceof Error) throw access;
      const { spec, until } = await wantedSpec(schedule, targets, stored, this.#io);
      // The copy lacks the fields that are undefined, as the stored record does.
      const isCurrent = stored && isDeepStrictEqual(JSON.parse(JSON.stringify(spec)), stored.spec);
      if (isCurrent && (!spec.request || isAcknowledged(stored))) {
        this.#endLag(namespace, schedule.key);
        return { until };
      }
      const metadata = { namespace, name: wakeRecordName(schedule.key) };
      if (!stored) await client.create(WakeRecord, { metadata, spec });
      else if (!isCurrent) await client.update(WakeRecord, { metadata: stored.metadata, spec });
      if (!spec.request) return { until };

      const reportAt = this.#lagOf(namespace, schedule.key, now()).since + REPORT_AFTER;
      const isLate = reportAt <= now();
      const problem = { reason: 'WakerUnavailable', namespace, error: stored?.status?.error } as const;
      this.#setProblem(namespace, schedule.key, isLate ? problem : undefined);
      return { until: Math.min(until, isLate ? Infinity : reportAt) };
    } catch (error) {
      // The model is behind the server, and the watch event that it lacks will queue the namespace again.
      if (isConflict(error) || isAlreadyExists(error)) return { until: now() + SECOND };
      this.#setProblem(namespace, schedule.key, { reason: 'WakeNotRecorded', namespace, error: messageOf(error) });
      return { until: Infinity, error };
    }
  }

  #lagOf(namespace: string, scheduleKey: string, now: Instant): Lag {
    const lags = this.#lags.get(namespace) ?? new Map<string, Lag>();
    const lag = lags.get(scheduleKey) ?? { since: now };
    this.#lags.set(namespace, lags.set(scheduleKey, lag));
    return lag;
  }

  #setProblem(namespace: string, scheduleKey: string, problem: Problem | undefined): void {
    const lag = this.#lagOf(namespace, scheduleKey, this.#io.now());
    if (isDeepStrictEqual(lag.problem, problem)) return;
    lag.problem = problem;
    this.#listener.onProblemChanged(scheduleKey, namespace);
  }

  #endLag(namespace: string, scheduleKey: string): void {
    const lags = this.#lags.get(namespace);
    const problem = lags?.get(scheduleKey)?.problem;
    if (lags?.delete(scheduleKey) && lags.size === 0) this.#lags.delete(namespace);
    if (problem) this.#listener.onProblemChanged(scheduleKey, namespace);
  }
}
