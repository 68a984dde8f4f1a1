import { isForbidden } from '../../kube/index.js';
import type { Controller, EventRecorder, Manager, Requeue } from '../../runtime/index.js';
import type { ClusterModel } from '../cluster/index.js';
import type { TargetRef } from '../engine/index.js';
import { describeStageTimeout } from '../messages/index.js';
import { type Gate, type PodClient, StageGates, withTerminatingPods } from '../readiness/index.js';
import { SCHEDULE_KINDS } from '../schedules/index.js';
import type { Instant } from '../time/index.js';
import { namespaceOfTargetKey } from './target-controller.js';

const WORKERS = 8;
/** How often the pods are listed while some are shutting down. */
const POLL_MS = 2000;

interface StageIO {
  readonly model: ClusterModel;
  readonly client: PodClient;
  readonly events: Pick<EventRecorder, 'warning'>;
  readonly now: () => Instant;
}

interface StageParts {
  /** Called for a target that no longer has to wait. */
  readonly onReleased: (ref: TargetRef) => void;
  /** Called when the waits of a schedule in a namespace have changed. */
  readonly onWaitsChanged: (scheduleKey: string, namespace: string) => void;
}

/** Reviews a gate when its targets change or a wait times out, and queues those that may go ahead. It writes no size. */
export class StageController {
  readonly gates: StageGates;
  readonly #io: StageIO;
  readonly #parts: StageParts;
  readonly #queue: Controller;
  /** What the schedule's status was last told of each gate. */
  readonly #reported = new WeakMap<Gate, string>();

  constructor(manager: Pick<Manager, 'addController'>, io: StageIO, parts: StageParts) {
    this.#io = io;
    this.#parts = parts;
    this.#queue = manager.addController({
      name: 'stage',
      workers: WORKERS,
      groupOf: namespaceOfTargetKey,
      reconcile: (key) => this.#reconcile(key),
    });
    this.gates = new StageGates(io.model, {
      onGateChanged: ({ namespace, scheduleKey }) => this.#queue.enqueue(`${namespace}/${scheduleKey}`),
      onTimeout: (schedule, namespace, wait): void => {
        const message = describeStageTimeout(namespace, wait, schedule.stageTimeout ?? 0);
        io.events.warning(SCHEDULE_KINDS[schedule.kind], { metadata: schedule }, 'StageTimedOut', message);
      },
    });
  }

  async #reconcile(key: string): Promise<Requeue> {
    const namespace = namespaceOfTargetKey(key);
    const gate = this.gates.get(key.slice(namespace.length + 1), namespace);
    if (!gate) return {};
    let { stopping, nextAt } = this.#review(gate);
    // Each stage that is found to have stopped may leave the next one to check.
    for (const checked = new Set<number>(); ; ) {
      const stage = [...stopping].find((each) => !checked.has(each));
      if (stage === undefined) return { requeueAt: nextAt };
      checked.add(stage);
      const { refs, confirm } = gate.stages.unconfirmedIn(stage);
      if (refs.length === 0) continue;
      const running = await this.#stillRunning(namespace, refs);
      confirm(running);
      ({ stopping, nextAt } = this.#review(gate));
      if (running.length > 0) return { requeueAt: Math.min(nextAt, this.#io.now() + POLL_MS) };
    }
  }

  #review(gate: Gate): ReturnType<Gate['review']> {
    const review = gate.review(this.#io.now());
    for (const ref of review.released) this.#parts.onReleased(ref);
    const records = JSON.stringify(gate.records());
    if (records !== this.#reported.get(gate)) this.#parts.onWaitsChanged(gate.scheduleKey, gate.namespace);
    this.#reported.set(gate, records);
    return review;
  }

  /** Where pods are forbidden, the workloads' status has the last word. After any other failure, they are asked again. */
  #stillRunning(namespace: string, refs: readonly TargetRef[]): Promise<readonly TargetRef[]> {
    const { client, model } = this.#io;
    return withTerminatingPods(client, model, namespace, refs).catch((error) => (isForbidden(error) ? [] : refs));
  }
}
