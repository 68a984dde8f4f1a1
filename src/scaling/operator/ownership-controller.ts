import { isConflict } from '../../kube/index.js';
import type { Controller, Manager } from '../../runtime/index.js';
import { observe, readObject, releaseFields } from '../drivers/index.js';
import {
  fieldsToRelease,
  type ObservedTarget,
  type Problem,
  ROLES,
  type TargetRef,
  targetKey,
} from '../engine/index.js';
import { servedKindOf, WRITE_BACKOFF, writeProblem } from './failures.js';
import type { TargetIO } from './reconcile-target.js';
import type { SizesFirst } from './sizes-first.js';
import { namespaceOfTargetKey } from './target-controller.js';
import type { ReadonlyTargetStates } from './target-state.js';

const WORKERS = 4;

type OwnershipIO = Pick<TargetIO, 'model' | 'client' | 'now' | 'decide'>;

interface OwnershipParts {
  readonly states: ReadonlyTargetStates;
  /** Why a target's fields could not be released, by its key. Only this controller changes it. */
  readonly problems: Map<string, Problem>;
  readonly sizesFirst: Pick<SizesFirst, 'waitUntilIdle'>;
  readonly onSchedule: (key: string) => void;
}

/**
 * Releases our field ownership of sizes after they are written, so that a server-side apply does not conflict. That
 * can wait, so it has a queue of its own, and never takes a worker from a size.
 */
export class OwnershipController {
  readonly #io: OwnershipIO;
  readonly #parts: OwnershipParts;
  readonly #queue: Controller;

  constructor(manager: Pick<Manager, 'addController'>, io: OwnershipIO, parts: OwnershipParts) {
    this.#io = io;
    this.#parts = parts;
    this.#queue = manager.addController({
      name: 'ownership',
      workers: WORKERS,
      groupOf: namespaceOfTargetKey,
      backoff: WRITE_BACKOFF,
      reconcile: (key) => this.#reconcile(key),
    });
  }

  enqueue(ref: TargetRef): void {
    this.#queue.enqueue(targetKey(ref));
  }

  async #reconcile(key: string): Promise<void> {
    const { states, problems, sizesFirst, onSchedule } = this.#parts;
    await sizesFirst.waitUntilIdle();
    const ref = states.refOf(key);
    const before = problems.get(key);
    const target = ref && this.#io.model.observe(ref);
    try {
      if (target) await releaseOwnership(target, this.#io);
      problems.delete(key);
    } catch (error) {
      if (ref && !isConflict(error))
        problems.set(key, writeProblem({ action: 'releaseOwnership', target: ref }, error));
      throw error;
    } finally {
      // A deletion waits for the release, and a status shows its failure.
      for (const schedule of target?.schedules ?? []) {
        if (schedule.state === 'deleting' || problems.get(key) !== before) onSchedule(schedule.key);
      }
    }
  }
}

/** The model keeps no `managedFields`, so this reads each object, and decides again from what it has read. */
async function releaseOwnership(target: ObservedTarget, { model, client, now, decide }: OwnershipIO): Promise<void> {
  const decision = decide(target, now());
  for (const role of ROLES) {
    const cached = target[role];
    // The model may not show a custom kind's size, and without that the decision is no guide.
    if (!cached || !(target.workload?.scaleOnly || fieldsToRelease(target, decision, role).length > 0)) continue;
    const kind = servedKindOf(model, cached);
    const fresh = await readObject(client, kind, cached);
    if (!fresh) continue;
    const current = { ...target, [role]: fresh.observed };
    const fields = fieldsToRelease(current, decide(current, now()), role);
    if (fields.length > 0) await releaseFields(client, kind, fresh, fields);
    // Admission may have turned our write into no change, which the watch never reports.
    else model.recordObject(fresh.observed, observe(kind, fresh.stored));
  }
}
