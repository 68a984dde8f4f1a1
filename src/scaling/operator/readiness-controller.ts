import type { Controller, Manager, Requeue } from '../../runtime/index.js';
import type { ClusterModel } from '../cluster/index.js';
import { describeTarget, hasReadyPods, type ShortfallCause, type TargetRef, targetKey } from '../engine/index.js';
import { findCause, type PodClient } from '../readiness/index.js';
import type { Instant } from '../time/index.js';
import type { History } from './history.js';
import type { Reporter } from './reporter.js';
import type { SizesFirst } from './sizes-first.js';
import { namespaceOfTargetKey } from './target-controller.js';
import type { ReadonlyTargetStates, Starting } from './target-state.js';

const WORKERS = 2;
/** A cause is read again after a quarter of the time for which it has been asked about, within these bounds. */
const REREAD = { soonestMs: 2000, latestMs: 300_000 };

interface ReadinessIO {
  readonly model: ClusterModel;
  readonly client: PodClient;
  readonly now: () => Instant;
  readonly states: ReadonlyTargetStates;
  readonly history: Pick<History, 'addReady'>;
  readonly report: Pick<Reporter, 'becameReady'>;
  readonly sizesFirst: Pick<SizesFirst, 'waitUntilIdle'>;
}

/** A target whose cause a status shows. */
interface Inquiry {
  readonly since: Instant;
  readonly cause?: ShortfallCause | undefined;
  readonly nextReadAt: Instant;
}

/**
 * Follows the targets' pods: it times each scale-up, and finds out why pods are not ready. It has a queue of its own,
 * so that starting pods delay neither sizes nor status.
 */
export class ReadinessController {
  readonly #io: ReadinessIO;
  readonly #onSchedule: (key: string) => void;
  readonly #queue: Controller;
  readonly #inquiries = new Map<string, Inquiry>();
  readonly #timed = new WeakSet<Starting>();

  constructor(manager: Pick<Manager, 'addController'>, io: ReadinessIO, onSchedule: (key: string) => void) {
    this.#io = io;
    this.#onSchedule = onSchedule;
    this.#queue = manager.addController({
      name: 'readiness',
      workers: WORKERS,
      groupOf: namespaceOfTargetKey,
      reconcile: (key) => this.#reconcile(key),
    });
  }

  onPodsChanged(ref: TargetRef): void {
    if (!this.#io.states.get(ref)) return;
    this.checkStarted(ref);
    this.#queue.enqueue(targetKey(ref));
  }

  /** This is not queued, since the time at which it sees the pods ready is the measurement. */
  checkStarted(ref: TargetRef): void {
    const { model, states, history, report, now } = this.#io;
    const starting = states.get(ref)?.starting;
    if (!starting || this.#timed.has(starting) || !model.objects.get(ref)?.pods?.ready) return;
    if (!hasReadyPods(model.observe(ref))) return;
    this.#timed.add(starting);
    report.becameReady(now() - starting.decidedAt);
    history.addReady(starting.scheduleKey, { ...starting, target: describeTarget(ref), readyAt: now() });
  }

  /** Whether we have scaled the target up, and it has not been ready since. */
  isStarting(ref: TargetRef): boolean {
    const starting = this.#io.states.get(ref)?.starting;
    return starting !== undefined && !this.#timed.has(starting);
  }

  /** Why the target lacks ready pods, once that is known. From the first call on, it is kept up to date. */
  causeOf(ref: TargetRef): ShortfallCause | undefined {
    const key = targetKey(ref);
    const known = this.#inquiries.get(key);
    if (known) return known.cause;
    this.#inquiries.set(key, { since: this.#io.now(), nextReadAt: -Infinity });
    this.#queue.enqueue(key);
    return undefined;
  }

  async #reconcile(key: string): Promise<Requeue> {
    const { model, client, states, sizesFirst, now } = this.#io;
    await sizesFirst.waitUntilIdle();
    const ref = states.refOf(key);
    const target = ref && model.observe(ref);
    let inquiry = target && !hasReadyPods(target) ? this.#inquiries.get(key) : undefined;
    if (target && inquiry && inquiry.nextReadAt <= now()) {
      const cause = await findCause(client, model, target);
      const delay = Math.min(Math.max((now() - inquiry.since) / 4, REREAD.soonestMs), REREAD.latestMs);
      inquiry = { since: inquiry.since, cause, nextReadAt: now() + delay };
    }
    if (inquiry) this.#inquiries.set(key, inquiry);
    else this.#inquiries.delete(key);
    for (const schedule of target?.schedules ?? [])
      if (schedule.kind === 'ScalingSchedule') this.#onSchedule(schedule.key);
    return { requeueAt: inquiry?.nextReadAt };
  }
}
