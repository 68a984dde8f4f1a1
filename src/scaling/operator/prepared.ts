import { setImmediate as yieldToIo } from 'node:timers/promises';
import type { Client } from '../../kube/index.js';
import type { Clock, Controller, Manager, Requeue } from '../../runtime/index.js';
import type { ClusterModel } from '../cluster/index.js';
import { type Decision, type ObservedTarget, objectsOf, targetKey } from '../engine/index.js';
import type { Instant } from '../time/index.js';
import type { ReadonlyTargetStates } from './target-state.js';

/** How long before an instant its decisions are made. */
const LEAD_MS = 2500;
const MAX_TURN_MS = 10;
const KEY = 'next';

interface PreparedIO {
  readonly model: ClusterModel;
  readonly decide: (target: ObservedTarget, now: Instant) => Decision;
}

/** A decision for the instant `at`, made ahead of it. */
export interface Prepared {
  readonly at: Instant;
  readonly target: ObservedTarget;
  readonly decision: Decision;
}

/**
 * Whether deciding now would give the same answer. The target controller drops a prepared decision at any change that
 * could alter it. A change that could not, such as a status update, still gives the object another resourceVersion.
 */
export function isCurrent({ at, target, decision }: Prepared, model: ClusterModel, now: Instant): boolean {
  if (now < at || now >= decision.requeueAt) return false;
  // In these cases the reconcile must first read from the API server. See `decideFromModel`.
  if (target.workload?.scaleOnly || (decision.cronRun && decision.writes.length === 0)) return false;
  // This depends on the schedule's other targets, whose changes this target is not told of.
  if (target.noLongerNamedBy !== undefined) return false;
  // A scale-up by hand is stored with the time at which it was found.
  if (decision.desired?.scaleUp && decision.writes.length > 0) return false;
  return (
    objectsOf(target).every((object) => model.objects.get(object) === object) &&
    target.schedules.every((schedule) => model.schedules.get(schedule.key) === schedule)
  );
}

/**
 * Decides shortly before each instant what is to be written at it, so that only the sending is left. That also warms
 * the code and the connection. It never writes: a target's own reconcile does, and not before its instant.
 */
export class PreparedDecisions {
  readonly #io: PreparedIO;
  readonly #states: ReadonlyTargetStates;
  readonly #queue: Controller;
  readonly #prepared = new Map<string, Prepared>();
  /** The soonest instant that has yet to be prepared for. */
  #nextAt: Instant = Infinity;
  readonly #clock: Clock;

  constructor(manager: Pick<Manager, 'addController' | 'clock'>, io: PreparedIO, states: ReadonlyTargetStates) {
    this.#clock = manager.clock;
    this.#io = io;
    this.#states = states;
    this.#queue = manager.addController({ name: 'prepare', reconcile: (_, { client }) => this.#prepare(client) });
  }

  /** Some target is due at this instant. If that is very soon, it is decided then, as its code has only just run. */
  prepareBefore(at: Instant): void {
    if (at >= this.#nextAt || at - LEAD_MS <= this.#clock.now()) return;
    this.#nextAt = at;
    this.#queue.enqueue(KEY);
  }

  /** Removes the target's prepared decision, and returns it. */
  take(key: string): Prepared | undefined {
    const prepared = this.#prepared.get(key);
    this.#prepared.delete(key);
    return prepared;
  }

  async #prepare(client: Client): Promise<Requeue> {
    const start = this.#clock.now();
    let yieldedAt = start;
    let hasWrites = false;
    this.#nextAt = Infinity;
    for (const { ref, state } of this.#states.entries()) {
      const at = state.requeueAt;
      if (at - LEAD_MS > start) this.#nextAt = Math.min(this.#nextAt, at);
      if (at - LEAD_MS > start || at <= this.#clock.now() || this.#prepared.has(targetKey(ref))) continue;
      const target = this.#io.model.observe(ref);
      const decision = this.#io.decide(target, at);
      this.#prepared.set(targetKey(ref), { at, target, decision });
      hasWrites ||= decision.writes.length > 0;
      if (this.#clock.now() - yieldedAt < MAX_TURN_MS) continue;
      await yieldToIo();
      yieldedAt = this.#clock.now();
    }
    // This renews an expired credential and a dead connection. If it fails, the writes will report why.
    if (hasWrites) await client.request('GET', '/version', { timeoutMs: LEAD_MS }).catch(() => {});
    return { requeueAt: this.#nextAt - LEAD_MS };
  }
}
