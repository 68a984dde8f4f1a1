import { type Decision, type Problem, type TargetRef, targetKey, type WindowSize } from '../engine/index.js';
import type { Instant } from '../time/index.js';
import type { Contention } from './contention.js';

/** A scale-up that a ScalingSchedule has made. */
export interface Starting {
  readonly scheduleKey: string;
  readonly plannedAt: Instant | undefined;
  /** When it was first decided, which is before any wait for a stage. */
  readonly decidedAt: Instant;
  readonly writtenAt: Instant;
}

/** What one reconcile of a target leaves for the next, and for the status. All of it is safe to lose in a restart. */
export interface TargetState {
  /** Of the last decision that was carried out. Absent before the first. */
  readonly decided?: Decision['state'] | undefined;
  readonly overridden: boolean;
  readonly requeueAt: Instant;
  /** The desired size that we last had in place. A write of the same size again undoes someone else's change. */
  readonly lastDesiredSize?: WindowSize | undefined;
  readonly contention?: Contention | undefined;
  readonly problem?: Problem | undefined;
  /** Set while its writes fail. `dueAt` is the planned instant that they belong to. */
  readonly failing?: { readonly dueAt: Instant | undefined } | undefined;
  /** Set while its change waits for a stage. */
  readonly waiting?: { readonly dueAt: Instant | undefined; readonly since: Instant } | undefined;
  /** Its latest change, if that was a scale-up. */
  readonly starting?: Starting | undefined;
  /** The problem of the last Warning on the workload itself, while it lasts. */
  readonly warned?: Problem | undefined;
}

const NEW: TargetState = { overridden: false, requeueAt: Infinity };

interface Entry {
  ref: TargetRef;
  state: TargetState;
  /** Something has changed since the last reconcile began. */
  queued: boolean;
  /** A reconcile is under way, or has found that its kind is not yet listed. */
  running: boolean;
  /** When someone first found it waiting for the reconcile that has yet to finish. */
  waitingSince: Instant | undefined;
}

interface Threshold {
  readonly size: number;
  /** Called the first time that there are so many targets. */
  readonly onReached: (() => void) | undefined;
}

export type ReadonlyTargetStates = Pick<TargetStates, 'size' | 'get' | 'refOf' | 'entries' | 'waitingSince'>;

/** The state of each target that concerns us, by `targetKey`. Only the target controller changes it. */
export class TargetStates {
  readonly #entries = new Map<string, Entry>();
  #threshold: Threshold | undefined;

  constructor(threshold?: Threshold) {
    this.#threshold = threshold;
  }

  get size(): number {
    return this.#entries.size;
  }

  get(ref: TargetRef): TargetState | undefined {
    return this.#entries.get(targetKey(ref))?.state;
  }

  refOf(key: string): TargetRef | undefined {
    return this.#entries.get(key)?.ref;
  }

  entries(): Iterable<Readonly<Pick<Entry, 'ref' | 'state'>>> {
    return this.#entries.values();
  }

  /** Undefined if the target's state is current. Otherwise a reconcile is due, and this is when that was first seen. */
  waitingSince(ref: TargetRef, now: Instant): Instant | undefined {
    const entry = this.#entries.get(targetKey(ref));
    if (!entry || !(entry.queued || entry.running || entry.state.requeueAt <= now)) return undefined;
    entry.waitingSince ??= now;
    return entry.waitingSince;
  }

  markQueued(key: string, ref: TargetRef): void {
    const entry = this.#entries.get(key) ?? { ref, state: NEW, queued: true, running: false, waitingSince: undefined };
    entry.ref = ref;
    entry.queued = true;
    this.#entries.set(key, entry);
    if (this.#entries.size !== this.#threshold?.size) return;
    this.#threshold.onReached?.();
    this.#threshold = undefined;
  }

  begin(key: string): Readonly<Pick<Entry, 'ref' | 'state'>> | undefined {
    const entry = this.#entries.get(key);
    if (!entry) return undefined;
    entry.queued = false;
    entry.running = true;
    return entry;
  }

  /** Without a state, the target no longer concerns us, and is forgotten. */
  finish(key: string, state: TargetState | undefined): void {
    const entry = this.#entries.get(key);
    if (!entry) return;
    entry.state = state ?? NEW;
    entry.running = false;
    entry.waitingSince = undefined;
    if (!state && !entry.queued) this.#entries.delete(key);
  }
}
