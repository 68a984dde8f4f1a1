// One process of the real operator, with the simulation's queues, clock, client and watches around it.
import { isDeepStrictEqual } from 'node:util';
import { ApiError, ConnectionError } from '../../src/kube/index.js';
import { ClusterModel } from '../../src/scaling/cluster/index.js';
import { type Decision, decide, type ObservedTarget, objectsOf, targetKey } from '../../src/scaling/engine/index.js';
import { appliedRun, scheduleOfChange, type TargetChange } from '../../src/scaling/operator/change.js';
import { addControllers } from '../../src/scaling/operator/controllers.js';
import { History } from '../../src/scaling/operator/history.js';
import { TargetStates } from '../../src/scaling/operator/target-state.js';
import { type Call, modelClient } from './client.js';
import type { Plan } from './plan.js';
import { Queues, type Work } from './queues.js';
import { Watches } from './watches.js';
import type { World } from './world.js';

/** What a test may replace, to plant a fault. */
export interface Parts {
  decide?: typeof decide;
  client?: (client: any, model: ClusterModel) => any;
}

/** One reconcile that is under way. */
interface Task {
  readonly work: Work;
  /** The server's version when it began. */
  readonly since: number;
  /** In a target's reconcile: the decision that it would carry out. */
  plan?: Plan;
  /** While that is a prepared decision: what the reconcile would have decided by itself. */
  insteadOf?: Decision;
}

const ignore = () => {};
const essence = ({ writes, state, cronRun }: Decision) => [writes, state, cronRun?.at, cronRun?.rule.hash];

/** Resolves when all the promises that can go on have gone as far as they can. It uses no timer. */
const settled = () => new Promise((resolve) => queueMicrotask(() => process.nextTick(resolve)));

/**
 * Many reconciles may be under way, but each step resumes only one, and lets it run until it waits again. So whatever
 * the product calls during a step, it calls on behalf of `#task`.
 */
export class Operator {
  readonly queues: Queues;
  readonly watches: Watches;
  readonly calls = new Map<Call, Task>();
  /** The reasons of the Warnings that this process has put on schedules. */
  readonly warnings = new Set<string>();
  readonly #states = new TargetStates();
  readonly #model: ClusterModel;
  readonly #world: World;
  readonly #decide: typeof decide;
  /** The last decision that was made ahead of time for each target, until that target's next reconcile. */
  readonly #prepared = new Map<string, Plan>();
  /** Called before each step of a reconcile. */
  onStep: (controller: string) => void = ignore;
  /** Called when a target's reconcile has its decision, be it a new one or a prepared one. */
  onDecided: (plan: Plan) => void = ignore;
  #task!: Task;
  /** A reconcile would catch an oracle's error and try again, so the error waits here for the end of the step. */
  #failure: unknown;

  constructor(world: World, parts: Parts, unlisted: string[] = []) {
    const now = () => world.now;
    const model = new ClusterModel({ writesToCluster: true, defaultZone: 'UTC' }, now);
    this.#world = world;
    this.#model = model;
    this.#decide = parts.decide ?? decide;
    this.queues = new Queues(world);

    const history = new History();
    const client = modelClient({ watches: () => this.watches, send: (call) => this.#send(call) });
    const context = { client: { request: async () => {} } };
    const manager: any = { addController: (each) => this.queues.addController(each, context), clock: { now } };
    const { listener } = addControllers(manager, {
      model,
      now,
      history,
      states: this.#states,
      shortTargets: new Map(),
      dryRun: false,
      sizePolicy: { isOffered: async () => false, protects: async () => false },
      client: parts.client?.(client, model) ?? client,
      decide: (target, at) => this.#decideAndNote(target, at),
      events: { normal: ignore, warning: (_kind, _object, reason) => void this.warnings.add(reason) },
      report: {
        decided: (change) => this.#decided(change, history),
        partlyWritten: ignore,
        failed: ignore,
        becameReady: ignore,
        warn: ignore,
        reconciled: ignore,
      },
      // The real one waits only for so long, so status and field ownership may be written at any moment.
      sizesFirst: { follow: ignore, began: ignore, ended: ignore, waitUntilIdle: async () => {} },
    });
    this.watches = new Watches(world.server, model, listener, unlisted);
  }

  /** The targets whose corrections wait, because another writer keeps changing their size. */
  contended(): string[] {
    const waiting = [...this.#states.entries()].filter(({ state }) => state.contention?.contended);
    return waiting.map(({ ref }) => ref.name);
  }

  begin(work: Work): Promise<void> {
    const task: Task = { work, since: this.#world.server.version };
    if (work.controller === 'target' && this.#prepared.has(work.key)) {
      task.plan = this.#prepared.get(work.key)!;
      const target = this.#model.observe(task.plan.target.ref);
      // A target that does not exist has nothing to write. Nor has a named HPA, once its workload's key takes over.
      const isAbsent = objectsOf(target).length === 0 || targetKey(target.ref) !== work.key;
      task.insteadOf = isAbsent ? { ...task.plan.decision, writes: [] } : this.#decide(target, this.#world.now);
      this.#prepared.delete(work.key);
      this.onDecided(task.plan);
    }
    return this.#step(task, () => {
      this.queues.run(work).catch((error) => {
        if (error instanceof ApiError || error instanceof ConnectionError) return;
        this.#failure ??= new Error(`reconcile crashed: ${error.stack}`);
      });
    });
  }

  reply(call: Call, value: unknown): Promise<void> {
    const task = this.calls.get(call)!;
    this.calls.delete(call);
    return this.#step(task, () => call.reply(value));
  }

  async #step(task: Task, resume: () => void): Promise<void> {
    this.#task = task;
    this.onStep(task.work.controller);
    resume();
    await settled();
    if (this.#failure) throw this.#failure;
  }

  #decideAndNote(target: ObservedTarget, at: number): Decision {
    const plan = { target, at, decision: this.#decide(target, at), sent: 0 };
    const task = this.#task;
    if (task.work.controller === 'prepare') this.#prepared.set(targetKey(target.ref), plan);
    if (task.work.controller !== 'target') return plan.decision;
    if (task.insteadOf && task.plan!.at <= at) this.#world.counts.preparedDropped++;
    Object.assign(task, { plan, insteadOf: undefined });
    this.onDecided(plan);
    return plan.decision;
  }

  #send(call: Call): void {
    const { work, plan } = this.#task;
    this.calls.set(call, this.#task);
    if (!call.write || work.controller !== 'target') return;
    if (plan!.sent === 0) this.#check(() => this.#planBegun());
    call.write.step = { plan: plan!, index: plan!.sent++ };
  }

  #decided(change: TargetChange, history: History): void {
    const plan = this.#task.plan!;
    this.#check(() => {
      // A workload is prepared for twice while the key of a named HPA that was missing still stands for it.
      if (change.decision !== plan.decision && !isDeepStrictEqual(change.decision, plan.decision))
        throw new Error('wrong decision: it reports one that it did not make last');
      if (plan.sent === 0) this.#planBegun();
      this.#world.planFinished(plan);
    });
    const changed = change.decision.writes.some(({ size }) => size) || appliedRun(change.decision);
    const schedule = changed && scheduleOfChange(change);
    if (schedule) history.add(schedule.key, change);
  }

  #planBegun(): void {
    const { plan, insteadOf, since } = this.#task;
    this.#world.planBegun(plan!, since);
    if (!insteadOf) return;
    this.#world.counts.preparedUsed++;
    if (isDeepStrictEqual(essence(plan!.decision), essence(insteadOf))) return;
    throw new Error(`prepared decision outdated: ${JSON.stringify([plan!.decision, insteadOf].map(essence))}`);
  }

  #check(oracle: () => void): void {
    try {
      oracle();
    } catch (error) {
      this.#failure ??= error;
    }
  }
}
