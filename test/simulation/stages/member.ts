// One target of a run about stages, with its past. It imports nothing of the product.
import { isInLeadTime, isOpen, overrideOf, overrideOn, windowsOn } from '../clock-oracle.js';
import { keyOf, type Objects, sizeOf } from '../server.js';
import { askOf, asksForSleep, sizesUnder } from '../size-oracle.js';
import type { Pods } from './pods.js';
import { SCHEDULE } from './specs.js';

export type Direction = 'wake' | 'sleep';

/** A version of the workload, and whether it had pods at some time while that was the latest. */
export interface State {
  readonly object: any;
  readonly hasPods: boolean;
}

export const versionOf = (object: any): number => Number(object.metadata.resourceVersion);
export const isAtZero = ({ object }: State): boolean => sizeOf(object)[0] === 0;

export class Member {
  readonly key: string;
  readonly stage: number;
  readonly pods: Pods;
  /** Its size at first. People change that, but never to zero or from it. */
  readonly own: number;
  readonly #states: State[] = [];

  constructor(pods: Pods, stage: number) {
    this.key = keyOf(pods.workload);
    this.stage = stage;
    this.pods = pods;
    [this.own] = sizeOf(pods.workload);
    this.record();
  }

  get state(): State {
    return this.#states.at(-1)!;
  }

  /** Call it after anything that may have changed the workload or its pods. */
  record(): void {
    const { workload: object, live, terminating } = this.pods;
    const hasPods = live + terminating > 0;
    if (object !== this.state?.object || hasPods !== this.state.hasPods) this.#states.push({ object, hasPods });
  }

  statesSince(version: number): State[] {
    return this.#states.slice(this.#states.findLastIndex(({ object }) => versionOf(object) < version) + 1);
  }

  /** Which way the schedule and the overrides in `objects` would take it across zero, if any. */
  directionIn(state: State, objects: Objects, now: number): Direction | undefined {
    const { object: workload } = state;
    const override = overrideOn(objects, workload, now);
    if (override === 'frozen') return undefined;
    // A schedule holds nothing until it has its finalizer.
    const counts = ({ priority }) => priority === Infinity || objects.get(SCHEDULE)?.metadata.finalizers;
    const open = windowsOn(objects, workload, now).filter(
      (window) => counts(window) && (isOpen(window, now) || isInLeadTime(window, now)),
    );
    const target = { workload, own: this.own };
    const ask = askOf(open, target);
    const runs = sizesUnder(override === 'awake' && ask && asksForSleep(ask) ? undefined : ask, target)[0] > 0;
    if (isAtZero(state)) return runs ? 'wake' : undefined;
    return runs ? undefined : 'sleep';
  }

  /** Whether it keeps the stages after its own from going that way. */
  blocks(direction: Direction, state: State, objects: Objects, now: number): boolean {
    if (direction === 'sleep') return state.hasPods || !isAtZero(state);
    return isAtZero(state) ? this.directionIn(state, objects, now) === 'wake' : !isReady(state.object);
  }
}

/** By its status. Nothing waits for a CronJob to be ready. */
export function isReady({ kind, metadata, spec, status }: any): boolean {
  if (kind === 'CronJob') return true;
  const hasAll = kind === 'Warehouse' ? status.phase === 'Up' : status.readyReplicas >= spec.replicas;
  return hasAll && status.observedGeneration === metadata.generation;
}

/** Its own override, with the end, while that is in force. */
export function ownOverride({ object }: State, now: number): string | undefined {
  return overrideOf(object, now) && object.metadata.labels['tidewheel.dev/override'];
}
