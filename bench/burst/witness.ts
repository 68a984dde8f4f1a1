import { setTimeout as sleep } from 'node:timers/promises';
import { Child } from './child.js';
import type { SeenChange, WitnessRequest } from './witness-process.js';

const GIVE_UP_MS = 600_000;

/** Starts witness-process.ts, and checks what it sees. */
export class Witness {
  readonly #child: Child;

  constructor(kubeconfig: string) {
    this.#child = new Child('witness-process.js', [kubeconfig]);
  }

  /** Resolves once the watch has caught up: `count` Deployments exist, and each has yet to be changed to `size`. */
  async reset(count: number, size: number): Promise<void> {
    await this.#child.ask({ type: 'reset', count, size } satisfies WitnessRequest);
  }

  /** The first `count` changes since the reset, in order. */
  async changes(count: number): Promise<SeenChange[]> {
    const answer = this.#child.ask<SeenChange[]>({ type: 'collect', count } satisfies WitnessRequest);
    const changes = await Promise.race([answer, sleep(GIVE_UP_MS, undefined, { ref: false })]);
    if (!changes) throw new Error(`The witness gave up waiting for ${count} changes.`);
    return changes;
  }

  /** The milliseconds after `instant` at which each Deployment got `size`, in order. */
  async lateness(instant: number, count: number, size: number): Promise<number[]> {
    const changes = await this.changes(count);
    const wrong = changes.find((change) => change.size !== size);
    if (wrong) throw new Error(`A Deployment was scaled to ${wrong.size}, and not to ${size}.`);
    return refuseEarly(changes.map(({ at }) => at - instant));
  }

  stop(): void {
    this.#child.stop();
  }
}

export function refuseEarly(lateness: number[]): number[] {
  const early = lateness.filter((ms) => ms < 0);
  if (early.length > 0) throw new Error(`${early.length} changes landed EARLY, by up to ${-Math.min(...early)} ms.`);
  return lateness;
}
