import type { Change } from './subscription.js';
import { isNewer } from './versions.js';

/** A change, with the versions that it led from and to. An add comes from the empty version. */
export interface Step<T> {
  change: Change<T>;
  from: string;
  to: string;
}

/**
 * Sets `echo` on the changes that our own writes made. A watch event can arrive before the reply to its write, so it is
 * held back until that reply comes.
 */
export class Echoes<T> {
  readonly #publish: (change: Change<T>) => void;
  /** Maps the version that one of our writes created to the version that it replaced. */
  readonly #ours = new Map<string, string>();
  readonly #held = new Map<string, Step<T>[]>();

  constructor(publish: (change: Change<T>) => void) {
    this.#publish = publish;
  }

  pass(step: Step<T>): void {
    const held = this.#held.get(step.change.key);
    if (held) {
      held.push(step);
      return;
    }
    step.change.echo = step.change.type !== 'delete' && this.#ours.get(step.to) === step.from;
    this.#ours.delete(step.to);
    this.#publish(step.change);
  }

  hold(key: string): void {
    if (!this.#held.has(key)) this.#held.set(key, []);
  }

  /** For each key with changes held back, the first of them. */
  firstHeld(): Map<string, Change<T>> {
    return new Map([...this.#held].flatMap(([key, [first]]) => (first ? [[key, first.change] as const] : [])));
  }

  expect(from: string, to: string): void {
    if (from !== to) this.#ours.set(to, from);
  }

  /**
   * If two writes to a key are in flight, the first reply releases the events of both. An echo may then be reported as
   * an ordinary change, but never the reverse.
   */
  release(key: string): void {
    const held = this.#held.get(key) ?? [];
    this.#held.delete(key);
    for (const step of held) this.pass(step);
  }

  /** Drops the writes whose events will not come, such as those to objects outside the selector. */
  forgetUpTo(position: string): void {
    for (const version of this.#ours.keys()) if (!isNewer(version, position)) this.#ours.delete(version);
  }
}
