// The oracle for the order of stages. It imports nothing of the product. Of the operator it learns only which objects
// the watches have shown it, and when it turns to a target.
import { overrideOn } from '../clock-oracle.js';
import type { Objects } from '../server.js';
import { HOUR } from '../specs.js';
import { type Direction, isAtZero, type Member, ownOverride, type State, versionOf } from './member.js';
import { isWorker, SCHEDULE } from './specs.js';

const DAY = 24 * HOUR;
const DIRECTIONS: Direction[] = ['wake', 'sleep'];

/** What one process knows. It may also have read any later version of a workload, but no later schedule or Namespace. */
export interface View {
  readonly shown: Objects;
  readonly unlisted: Set<string>;
}

/** For each direction, why the target may not cross zero. */
export type Objections = Partial<Record<Direction, string>>;

export const isBefore = (stage: number, other: number, direction: Direction): boolean =>
  direction === 'wake' ? stage < other : stage > other;

export class OrderOracle {
  #view!: View;
  readonly #members: Member[];
  readonly #stages: number[];
  readonly #timeout: number;
  readonly #clock: { now: number };
  /** The members that may have been due to cross zero when the operator last turned to them. */
  readonly #waiting = { wake: new Set<Member>(), sleep: new Set<Member>() };
  /** For each stage, the earliest instant at which the present wait for it can have begun. */
  readonly #since = { wake: new Map<number, number>(), sleep: new Map<number, number>() };
  /** The same for the waits that the status may show. It keeps one that has ended until the operator has written it. */
  readonly #stored = { wake: new Map<number, number>(), sleep: new Map<number, number>() };
  /** What this process may have read from there. */
  readonly #inherited = { wake: new Map<number, number>(), sleep: new Map<number, number>() };
  /** Since when someone may have been waiting for a kind to be listed. */
  readonly #forKinds = { wake: Infinity, sleep: Infinity };

  constructor(members: Member[], timeout: number, clock: { now: number }) {
    this.#members = members;
    this.#stages = [...new Set(members.map(({ stage }) => stage))].sort((a, b) => a - b);
    this.#timeout = timeout;
    this.#clock = clock;
  }

  restarted(view: View): void {
    this.#view = view;
    for (const direction of DIRECTIONS) this.#inherited[direction] = new Map(this.#stored[direction]);
  }

  /** The operator is idle, so the status shows only this process's waits. */
  statusIsCurrent(): void {
    for (const direction of DIRECTIONS) {
      const [since, inherited] = [this.#since[direction], this.#inherited[direction]];
      for (const stage of since.keys()) since.set(stage, this.#sinceOf(direction, stage));
      for (const [stage, at] of inherited) if (at !== since.get(stage)) inherited.delete(stage);
      this.#stored[direction] = new Map(this.#since[direction]);
    }
  }

  /** The operator decides about a member. Returns what speaks against its crossing zero now. */
  decided(member: Member): Objections {
    const { now } = this.#clock;
    const due = this.#known(member).map((state) => member.directionIn(state, this.#view.shown, now));
    for (const direction of DIRECTIONS) {
      if (due.includes(direction)) this.#waiting[direction].add(member);
      // Otherwise it waits until a reconcile succeeds, or makes it wait to go the other way.
      else if (due.every(Boolean) && !this.#isExempt(member)) this.#waiting[direction].delete(member);
    }
    this.startClocks();
    const directions = DIRECTIONS.filter((direction) => due.includes(direction));
    return Object.fromEntries(directions.map((direction) => [direction, this.#objection(member, direction)]));
  }

  /** The operator has carried out its decision about a member. */
  finished(member: Member): void {
    for (const direction of DIRECTIONS) this.#waiting[direction].delete(member);
    this.startClocks();
  }

  /** No wait outlasts a whole night or day for which the operator was down. */
  forgetWaits(): void {
    for (const member of this.#members) this.finished(member);
  }

  /** Call it whenever the operator may look at the stages. A wait for one begins once those before it are passed. */
  startClocks(): void {
    const { now } = this.#clock;
    for (const direction of DIRECTIONS) {
      const [waiting, since] = [[...this.#waiting[direction]], this.#since[direction]];
      this.#forKinds[direction] = waiting.length > 0 ? Math.min(now, this.#forKinds[direction]) : Infinity;
      for (const stage of direction === 'wake' ? this.#stages : this.#stages.toReversed()) {
        const behind = waiting.filter((member) => isBefore(stage, member.stage, direction));
        if (behind.length === 0) since.delete(stage);
        else if (!since.has(stage) && behind.some((member) => !this.#blocker(member, direction, stage)))
          since.set(stage, now);
        if (since.has(stage) && !this.#stored[direction].has(stage))
          this.#stored[direction].set(stage, since.get(stage)!);
      }
    }
  }

  #objection(member: Member, direction: Direction): string | undefined {
    const blocker = this.#blocker(member, direction, member.stage);
    if (!blocker) return this.#blocker(member, direction, member.stage, Infinity) && TIMED_OUT;
    const waited = (this.#clock.now - this.#sinceOf(direction, blocker.stage)) / 1000;
    return `order broken: ${member.key} does not wait to ${direction} for ${blocker.key}, after ${waited} s`;
  }

  /** A member before `stage` that is in the way by all that the operator can know, and whose time is not up. */
  #blocker(member: Member, direction: Direction, stage: number, timeout = this.#timeout): Member | undefined {
    const { now } = this.#clock;
    const { shown, unlisted } = this.#view;
    if (this.#isExempt(member)) return undefined;
    // `wake` may label several workloads, all with the same end, and those wait only for each other.
    const overrides = this.#known(member).map((state) => ownOverride(state, now));
    const counts = (state: State) => overrides.every((each) => !each || each === ownOverride(state, now));
    return this.#members.find((other) => {
      if (!isBefore(other.stage, stage, direction)) return false;
      const isUnlisted = unlisted.has(other.state.object.kind);
      const since = isUnlisted ? this.#forKinds[direction] : this.#sinceOf(direction, other.stage);
      if (now - since >= timeout) return false;
      const blocks = (state: State) => other.blocks(direction, state, shown, now) && !mayDo(direction, state);
      return this.#known(other).every((state) => counts(state) && blocks(state));
    });
  }

  /** The clock tells that yesterday's wait was cut short, unless an override or a deletion has taken its place. */
  #sinceOf(direction: Direction, stage: number): number {
    const { now } = this.#clock;
    const { shown } = this.#view;
    const since = this.#since[direction].get(stage);
    const inherited = this.#inherited[direction].get(stage);
    if (since === undefined || inherited === undefined) return since ?? now;
    const isOverridden = (member: Member) => this.#known(member).some(({ object }) => overrideOn(shown, object, now));
    const counts =
      now - inherited < DAY || shown.get(SCHEDULE)?.metadata.deletionTimestamp || this.#members.some(isOverridden);
    return counts ? Math.min(since, inherited) : since;
  }

  /** A schedule that is gone has no order. An override on one workload does not wait, nor its end in a deletion. */
  #isExempt(member: Member): boolean {
    const schedule = this.#view.shown.get(SCHEDULE);
    if (!schedule) return true;
    const { finalizers, deletionTimestamp } = schedule.metadata;
    const isInForce = finalizers && !deletionTimestamp;
    const isOverridden = (state: State) => ownOverride(state, this.#clock.now)?.startsWith('awake') === false;
    return this.#known(member).some((state) => isOverridden(state) || (isHeldByOverride(state) && !isInForce));
  }

  #known(member: Member): State[] {
    return member.statesSince(versionOf(this.#view.shown.get(member.key) ?? member.state.object));
  }
}

/** In place of an objection: it may cross, but only because a wait has timed out. */
export const TIMED_OUT = 'timed out';

const isHeldByOverride = ({ object }: State) => object.metadata.labels['tidewheel.dev/held-by'] === 'override';

/** Under an autoscaler, only the pods up to its min have to be ready. */
function mayDo(direction: Direction, state: State): boolean {
  const { object } = state;
  return direction === 'wake' && isWorker(object) && !isAtZero(state) && object.status.readyReplicas > 0;
}
