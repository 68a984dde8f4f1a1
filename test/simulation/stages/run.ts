import { Harness, JUST_BEFORE_MS } from '../harness.js';
import { Operator, type Parts } from '../operator.js';
import { HOUR } from '../specs.js';
import { ACTIONS, endOverrides } from './people.js';
import { checkCapacityReady, ProgressOracle } from './progress-oracle.js';
import { SCHEDULE, SECOND } from './specs.js';
import type { StageWorld } from './world.js';

const ROUNDS = 3;

/** A run about stages. In turn, anything may lag or fail, and then time passes only while the operator is idle. */
export class StageRun {
  readonly #world: StageWorld;
  readonly #harness: Harness;

  constructor(world: StageWorld, parts: Parts) {
    this.#world = world;
    // The operator does not wait for a custom kind's first list before it starts.
    const unlisted = () => (world.server.all('Warehouse').length > 0 && world.random.percent(50) ? ['Warehouse'] : []);
    this.#harness = new Harness(world, () => world.follow(new Operator(world, parts, unlisted())));
  }

  async play(): Promise<void> {
    const world = this.#world;
    const { random, server } = world;
    this.#harness.restart();
    for (let round = 0; round < ROUNDS; round++) {
      await this.#disorder();
      const ending = random.int(0, 99);
      // A wait may also be left unfinished, for the next edge or the next person to cut short.
      await this.#settle(ending < 25 ? random.int(0, (2 * world.timeout) / SECOND) * SECOND : Infinity);
      if (ending < 5) this.#outage();
      else if (random.percent(70)) await this.#toNextEdge();
      else random.pick(ACTIONS)(world);
    }
    world.delete(server.get(SCHEDULE));
    await this.#disorder();
    endOverrides(world);
    await this.#settle();
    if (server.get(SCHEDULE)) throw new Error(`finalizer stuck: ${SCHEDULE}`);
  }

  async #disorder(): Promise<void> {
    const world = this.#world;
    const { random } = world;
    for (let left = random.percent(30) ? 0 : random.int(1, 40); left > 0; left--) {
      const roll = random.int(0, 99);
      if (roll < 4) random.pick(ACTIONS)(world);
      else if (roll < 14) world.now += random.int(1, world.timeout / SECOND / 2) * SECOND;
      else if (roll < 17) this.#harness.restart();
      else if (roll < 19) this.#harness.deliverStraggler();
      else if (roll < 35) world.movePods();
      else await this.#harness.workBriefly();
    }
  }

  /** Lets time pass until no target waits any more, or for `most` milliseconds. The operator may crash again and again. */
  async #settle(most = Infinity): Promise<void> {
    const world = this.#world;
    const harness = this.#harness;
    const { random, members } = world;
    const progress = new ProgressOracle(world);
    const end = world.now + most;
    const crashes = random.percent(25);
    for (;;) {
      do {
        while (world.movePods()) if (random.percent(50)) await harness.work(false);
        await harness.workUntilIdle();
      } while (members.some(({ pods }) => pods.nextAt() <= world.now));
      world.order.statusIsCurrent();
      const checkAt = progress.check();
      if (checkAt === undefined && !members.some(({ pods }) => pods.awaitsKeda)) break;
      if (world.now >= end) return;
      const timers = ['stage', 'target'].map((controller) => harness.operator.queues.nextRequeue(controller));
      const crashAt = crashes ? world.now + random.int(3, 9) * SECOND : Infinity;
      world.now = Math.min(end, checkAt ?? Infinity, crashAt, ...timers, ...members.map(({ pods }) => pods.nextAt()));
      if (world.now < crashAt) continue;
      do {
        for (let left = random.int(0, 12); left > 0; left--) await harness.work(false);
        harness.restart();
      } while (random.percent(30));
    }
    world.checkAtRest();
    checkCapacityReady(world);
  }

  /** The schedule's edges, and the ends of overrides, all lie on whole hours. */
  async #toNextEdge(): Promise<void> {
    const world = this.#world;
    const edge = Math.ceil(this.#harness.operator.queues.nextRequeue('target') / HOUR) * HOUR;
    if (edge === Infinity || edge - JUST_BEFORE_MS <= world.now) return;
    if (world.random.percent(40)) {
      world.now = edge - JUST_BEFORE_MS;
      await this.#harness.workUntilIdle();
    }
    world.now = edge;
  }

  /** The operator is down for a whole day, and the status keeps the waits of yesterday. */
  #outage(): void {
    const world = this.#world;
    endOverrides(world);
    world.now += 24 * HOUR;
    world.order.forgetWaits();
    this.#harness.restart();
  }
}
