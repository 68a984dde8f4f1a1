import type { Controller, Manager, Requeue } from '../../runtime/index.js';
import { type TargetRef, targetKey } from '../engine/index.js';
import { WRITE_BACKOFF } from './failures.js';
import type { PreparedDecisions } from './prepared.js';
import { reconcileTarget, type TargetIO } from './reconcile-target.js';
import type { SizesFirst } from './sizes-first.js';
import type { TargetStates } from './target-state.js';

/** Each has one request in flight. More would not make one API server faster. */
const WORKERS = 32;

interface TargetControllerParts {
  readonly states: TargetStates;
  readonly prepared: Pick<PreparedDecisions, 'take' | 'prepareBefore'>;
  readonly sizesFirst: Pick<SizesFirst, 'follow' | 'began' | 'ended'>;
  readonly readiness: { checkStarted(ref: TargetRef): void };
  /** Called after each reconcile, with the key of each schedule whose status may show it. */
  readonly onSchedule: (key: string) => void;
  /** Called after each reconcile, with the namespace whose report may show it. */
  readonly onNamespace: (name: string) => void;
  /** Called when our field manager may own a size that it should release. */
  readonly enqueueOwnershipRelease: (ref: TargetRef) => void;
}

/** A target's key begins with its namespace. Namespaces share the workers, so that none can make another late. */
export function namespaceOfTargetKey(key: string): string {
  return key.slice(0, key.indexOf('/'));
}

/**
 * The queue in front of `reconcileTarget`, and the only writer of sizes. Its key is the workload, and an HPA stands for
 * its workload, so two schedules never race.
 */
export class TargetController {
  readonly #io: TargetIO;
  readonly #parts: TargetControllerParts;
  readonly #queue: Controller;

  constructor(manager: Pick<Manager, 'addController'>, io: TargetIO, parts: TargetControllerParts) {
    this.#io = io;
    this.#parts = parts;
    this.#queue = manager.addController({
      name: 'target',
      workers: WORKERS,
      groupOf: namespaceOfTargetKey,
      backoff: WRITE_BACKOFF,
      reconcile: (key) => this.#reconcile(key),
    });
    parts.sizesFirst.follow(this.#queue);
  }

  /** The model calls this when the target or one of its schedules has changed. It queues a reconcile. */
  onTargetChanged(ref: TargetRef): void {
    const key = targetKey(ref);
    // A decision that was made ahead of time is thrown away, so an edit just before the instant still wins.
    this.#parts.prepared.take(key);
    this.#parts.states.markQueued(key, ref);
    this.#queue.enqueue(key);
  }

  whenIdle(): Promise<void> {
    return this.#queue.whenIdle();
  }

  async #reconcile(key: string): Promise<Requeue> {
    const { states, prepared, sizesFirst, readiness, onSchedule, onNamespace, enqueueOwnershipRelease } = this.#parts;
    const entry = states.begin(key);
    if (!entry) return {};
    const { ref, state: last } = entry;

    if (!last.failing) sizesFirst.began(key);
    const outcome = await reconcileTarget(ref, last, this.#io, prepared.take(key));
    sizesFirst.ended(key);
    // The target is queued again when its kind has been listed.
    if (outcome.type === 'cacheNotSynced') return {};
    states.finish(key, outcome.state);
    if (outcome.type === 'failed' || !outcome.state?.waiting) this.#io.gates.finished(ref, outcome.type);
    // It may have the pods already, and then no watch event will say so.
    if (outcome.state?.starting) readiness.checkStarted(ref);
    this.#io.report.reconciled(key, ref);
    for (const schedule of outcome.schedules) onSchedule(schedule.key);
    onNamespace(ref.namespace);
    if (outcome.type === 'failed') throw outcome.error;

    if (outcome.needsOwnershipRelease) enqueueOwnershipRelease(ref);
    if (outcome.again) this.onTargetChanged(ref);
    const requeueAt = outcome.state?.requeueAt ?? Infinity;
    prepared.prepareBefore(requeueAt);
    return { requeueAt };
  }
}
