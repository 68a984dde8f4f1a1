// The oracle for waits that last too long. It judges only while nothing lags or fails, and imports nothing of the product.
import { isOpen, windowsOf } from '../clock-oracle.js';
import { NAMESPACE } from '../specs.js';
import { type Direction, isAtZero, isReady, type Member, ownOverride } from './member.js';
import { isBefore } from './order-oracle.js';
import { SCHEDULE, SECOND } from './specs.js';
import type { StageWorld } from './world.js';

/** The operator lists the pods this often while some are shutting down. */
const POLL_MS = 2 * SECOND;

export class ProgressOracle {
  readonly #world: StageWorld;
  /** For each member that is due to cross zero: since when, and since when nothing has been in its way. */
  readonly #due = new Map<Member, { direction: Direction; since: number; freeSince: number }>();

  constructor(world: StageWorld) {
    this.#world = world;
  }

  /** Call it whenever the operator is idle. Returns when to call it again at the latest, or undefined if none waits. */
  check(): number | undefined {
    const { members, server, now, timeout } = this.#world;
    let next: number | undefined;
    for (const member of members) {
      const direction = member.directionIn(member.state, server, now);
      const known = this.#due.get(member);
      if (known?.direction !== direction) this.#due.delete(member);
      if (!direction) continue;
      const wait = this.#due.get(member) ?? { direction, since: now, freeSince: Infinity };
      this.#due.set(member, wait);

      const earlier = members.filter(({ stage }) => isBefore(stage, member.stage, direction));
      // Each stage before its own may take the whole timeout.
      const longest = new Set(earlier.map(({ stage }) => stage)).size * timeout;
      // A crash lengthens a wait only if the status has yet to show it, and here no time passes before it does.
      const deadline = wait.since + longest + SECOND;
      if (now > deadline) throw new Error(`endless wait: ${member.key} still waits to ${direction}`);

      const override = ownOverride(member.state, now);
      const shared = server.get(`Namespace/${NAMESPACE}`).metadata.labels['tidewheel.dev/override'];
      const counts = (other: Member) =>
        !override || (override.startsWith('awake') && (ownOverride(other.state, now) ?? shared) === override);
      const isBlocked = earlier.some((other) => counts(other) && mayBlock(other, direction, this.#world));
      wait.freeSince = isBlocked ? Infinity : Math.min(wait.freeSince, now);
      const lateAt = wait.freeSince + (direction === 'sleep' ? POLL_MS : 0);
      if (now >= lateAt) throw new Error(`needless wait: nothing is in the way of ${member.key}`);
      next = Math.min(next ?? Infinity, deadline + SECOND, lateAt);
    }
    return next;
  }
}

/** A status that describes an earlier spec is no proof that a workload has stopped, nor that it has its autoscaler's min. */
function mayBlock(member: Member, direction: Direction, { server, now }: StageWorld): boolean {
  const { metadata, status } = member.state.object;
  if (member.blocks(direction, member.state, server, now) || member.pods.awaitsKeda) return true;
  // One that is about to wake would be in the way a moment later.
  if (member.directionIn(member.state, server, now) === 'wake') return true;
  return direction === 'sleep' && status.observedGeneration < metadata.generation;
}

/** At rest in an open window, the condition tells whether every target that runs has a ready pod for each replica. */
export function checkCapacityReady({ members, server, now }: StageWorld): void {
  const schedule = server.get(SCHEDULE);
  if (!schedule || !windowsOf(schedule).some((window) => window.priority === 0 && isOpen(window, now))) return;
  const running = members.map(({ state }) => state).filter((state) => !isAtZero(state));
  const { status } = schedule.status.conditions.find(({ type }) => type === 'CapacityReady');
  const hasNone = ({ object: { status } }) => status.readyReplicas === 0 || status.phase === 'Changing';
  if (status === 'True' ? running.some(hasNone) : running.every(({ object }) => isReady(object)))
    throw new Error(`wrong condition: CapacityReady is ${status}`);
}
