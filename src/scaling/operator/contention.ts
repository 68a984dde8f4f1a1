import {
  type Decision,
  fieldsOf,
  fieldValue,
  type ObservedTarget,
  sameWindowSize,
  type WindowSize,
} from '../engine/index.js';
import { type Instant, MINUTE } from '../time/index.js';

// If another tool keeps changing the size back, Tidewheel corrects it five times. After that it tries once a minute,
// and reports `Contended`.

const FREE_CORRECTIONS = 5;
const SHORTEST_MEMORY = 3 * MINUTE;
/** A GitOps tool may come back as seldom as once an hour. */
const LONGEST_MEMORY = 65 * MINUTE;

/** The corrections of one target, since it was last calm. */
export interface Contention {
  readonly corrections: number;
  readonly lastAt: Instant;
  /** Between the last two corrections. */
  readonly interval: number;
  readonly contended: boolean;
  readonly writer: string | undefined;
  /** The checksum of the pod template when the size was last changed. */
  readonly template: number | undefined;
}

/** When it is forgotten, if the other writer has not come back. A reported writer has gone once it has not written for three of its usual intervals. */
export function contentionExpiresAt({ contended, lastAt, interval }: Contention): Instant {
  return lastAt + Math.min(contended ? Math.max(3 * interval, SHORTEST_MEMORY) : Infinity, LONGEST_MEMORY);
}

export interface Correction {
  readonly contention: Contention | undefined;
  /** Set if the decision's writes must wait until then. */
  readonly waitUntil?: Instant | undefined;
}

/** Whether the decision undoes another writer's change, and if so whether it may yet. A planned change always may. */
export function rateLimitCorrection(
  target: ObservedTarget,
  { desired, cronRun, writes }: Decision,
  lastDesiredSize: WindowSize | undefined,
  before: Contention | undefined,
  now: Instant,
): Correction {
  const write = writes.find(({ role, size }) => size && role !== 'extraAutoscaler');
  const object = write && target[write.role];
  if (!object || !desired || cronRun || !sameWindowSize(desired.size, lastDesiredSize)) {
    return { contention: before && desired && now < contentionExpiresAt(before) ? before : undefined };
  }
  const field = fieldsOf(object.size).find((each) => fieldValue(object.size, each) !== fieldValue(write.size, each));
  const writer = field && object.ownership[field]?.other?.manager;
  const { contention, correctAt } = countCorrection(before, { writer, template: target.workload?.template }, now);
  return { contention, waitUntil: correctAt > now ? correctAt : undefined };
}

function countCorrection(
  earlier: Contention | undefined,
  { writer: newWriter, template }: Pick<Contention, 'writer' | 'template'>,
  now: Instant,
): { contention: Contention; correctAt: Instant } {
  const before = earlier && now < contentionExpiresAt(earlier) ? earlier : undefined;
  // A deploy resets the size once, and is no fight over it.
  if (before && before.template !== template) return { contention: { ...before, template }, correctAt: now };
  const { corrections = 0, lastAt = now, interval = 0 } = before ?? {};
  const contended = corrections >= FREE_CORRECTIONS;
  const writer = newWriter ?? before?.writer;
  if (contended && now < lastAt + MINUTE) {
    return { contention: { corrections, lastAt, interval, contended, writer, template }, correctAt: lastAt + MINUTE };
  }
  const contention = { corrections: corrections + 1, lastAt: now, interval: now - lastAt, contended, writer, template };
  return { contention, correctAt: now };
}
