import { type Call, NO_REPLY, REFUSED, type WriteRequest } from './client.js';
import type { Operator } from './operator.js';
import type { World } from './world.js';

const STATUS_CONTROLLER = 'source';
const MAX_STEPS_TO_REST = 4000;
/** The operator prepares its decisions 2.5 s before their instant. */
export const JUST_BEFORE_MS = 2000;

/** Takes the operator forward in random steps, fails its requests, and crashes it. */
export class Harness {
  operator!: Operator;
  readonly #world: World;
  readonly #start: () => Operator;
  /** The last writes of a process that is gone, or frozen. They may still arrive. */
  #stragglers: WriteRequest[] = [];

  constructor(world: World, start: () => Operator) {
    this.#world = world;
    this.#start = start;
  }

  restart(): void {
    this.#world.note(() => 'the operator starts afresh');
    this.#world.counts.crashes++;
    const unanswered = [...(this.operator?.calls.keys() ?? [])].filter(({ answer }) => !answer);
    this.#stragglers = unanswered.flatMap(({ write }) => write ?? []);
    this.operator = this.#start();
  }

  deliverStraggler(): void {
    if (this.#stragglers.length === 0) return;
    const [write] = this.#stragglers.splice(this.#world.random.int(0, this.#stragglers.length - 1), 1);
    this.#world.receive(write, { late: true });
  }

  async workBriefly(): Promise<void> {
    for (let left = this.#world.random.int(1, 3); left > 0; left--) await this.work(true);
  }

  /** Delivers one event, or begins one reconcile, or takes one request further. False if there is nothing to do. */
  work(faulty: boolean): boolean | Promise<unknown> {
    const { random } = this.#world;
    const operator = this.operator;
    const behind = operator.watches.behind();
    const calls = [...operator.calls.keys()].filter((call) => !call.isBlocked?.());
    let due = operator.queues.due();
    // A status usually waits until the sizes are written. It is also the slowest part of a run.
    if (!faulty && !random.sometimes('status first', 0)) {
      const others = due.filter(({ controller }) => controller !== STATUS_CONTROLLER);
      if (behind.length + calls.length + others.length > 0) due = others;
    }
    const choices = due.length + calls.length;
    if (behind.length > 0 && (choices === 0 || random.percent(35))) {
      operator.watches.deliver(random.pick(behind));
      return true;
    }
    if (choices === 0) return false;
    const choice = random.int(0, choices - 1);
    return choice < due.length ? operator.begin(due[choice]) : this.#advance(calls[choice - due.length], faulty);
  }

  #advance(call: Call, faulty: boolean): true | Promise<unknown> {
    const world = this.#world;
    const { random } = world;
    const { write, read } = call;
    if (!call.answer) {
      if (faulty && random.percent(10)) {
        const error = random.pick([REFUSED, NO_REPLY]);
        if (write) world.failed(write, error);
        return this.operator.reply(call, error);
      }
      call.answer = { value: write ? world.receive(write) : read!(world.server) };
      // Other steps may come before the reply, and so may the write's own watch event.
      if (random.percent(25)) return true;
    }
    const lost = faulty && write && random.sometimes('replies lost', 10);
    if (lost && write.step) world.note(() => `  the reply about ${write.key} is lost`);
    return this.operator.reply(call, lost ? NO_REPLY : call.answer.value);
  }

  async workUntilIdle(): Promise<void> {
    for (let steps = 0; (await this.work(false)) !== false; steps++) {
      if (steps > MAX_STEPS_TO_REST) throw new Error('no rest: the operator keeps working');
    }
  }
}
