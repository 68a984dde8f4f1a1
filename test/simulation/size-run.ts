import { Harness, JUST_BEFORE_MS } from './harness.js';
import { beginIncident } from './incidents.js';
import { labelled } from './ledger.js';
import { Operator, type Parts } from './operator.js';
import { ACTIONS, addOrEditSchedule, allowOrForbid, removeEverySchedule, SCALE, scale } from './people.js';
import { isSwitch, keyOf } from './server.js';
import { MINUTE, NAMESPACE, randomAutoscaler, randomWorkload, SCHEDULE_KINDS } from './specs.js';
import type { World } from './world.js';

const ROUNDS = 4;

/** A run about sizes: many schedules and many writers, and neither pods nor stages. */
export class SizeRun {
  readonly #world: World;
  readonly #harness: Harness;

  constructor(world: World, parts: Parts) {
    this.#world = world;
    this.#harness = new Harness(world, () => new Operator(world, parts));
  }

  async play(): Promise<void> {
    const world = this.#world;
    const { random } = world;
    world.create({ kind: 'Namespace', metadata: { name: NAMESPACE } });
    allowOrForbid(world);
    for (const ref of world.cast) {
      world.create(randomWorkload(random, ref));
      if (!isSwitch(ref) && random.sometimes('autoscaled', 35)) world.create(randomAutoscaler(random, ref));
    }
    random.several(1, 3, () => addOrEditSchedule(world));
    this.#harness.restart();
    for (let round = 0; round < ROUNDS; round++) {
      for (let left = random.int(1, 40); left > 0; left--) await this.#anything();
      await this.#rest();
      if (random.percent(30)) await this.#crossBoundary();
      if (random.percent(50)) await this.#incident();
      if (random.percent(4)) await this.#contend();
    }
    removeEverySchedule(world);
    for (let left = random.int(0, 20); left > 0; left--) {
      if (random.percent(15)) this.#harness.restart();
      else await this.#harness.workBriefly();
    }
    await this.#rest();
    const stuck = world.server.all(...SCHEDULE_KINDS);
    if (stuck.length > 0) throw new Error(`finalizer stuck: ${stuck.map(keyOf)}`);
  }

  async #anything(): Promise<void> {
    const world = this.#world;
    const { random } = world;
    const roll = random.int(0, 99);
    if (roll < 12) this.#someoneActs();
    else if (roll < 20) {
      // Boundaries lie on quarter hours: land on one, or just beside it.
      const quarter = 15 * MINUTE;
      const beside = random.pick([0, 0, -1, 1000, -JUST_BEFORE_MS]);
      world.now = (Math.ceil(world.now / quarter) + random.int(1, 16)) * quarter + beside;
    } else if (roll < 23) this.#harness.restart();
    else if (roll < 25) this.#harness.deliverStraggler();
    else await this.#harness.workBriefly();
  }

  #someoneActs(): void {
    const { random } = this.#world;
    (random.sometimes('scaled by hand', 0) ? scale : random.pick(ACTIONS))(this.#world);
  }

  /** Stops the clock just before a target is due. The operator prepares its decisions, and edits then outdate some. */
  async #crossBoundary(): Promise<void> {
    const world = this.#world;
    const { random } = world;
    // Boundaries lie on whole minutes, and a timer that is late must not move this one.
    const boundary = Math.floor(this.#harness.operator.queues.nextRequeue('target') / MINUTE) * MINUTE;
    if (boundary === Infinity || boundary - JUST_BEFORE_MS <= world.now) return;
    world.now = boundary - JUST_BEFORE_MS;
    for (let left = random.int(1, 10); left > 0; left--) {
      if (random.percent(20)) this.#someoneActs();
      else await this.#harness.workBriefly();
    }
    if (random.percent(40)) await this.#rest();
    if (random.percent(40)) {
      // The operator hears of these edits in time, but reconciles only after the boundary.
      random.several(1, 3, () => random.pick(ACTIONS)(world));
      const { watches } = this.#harness.operator;
      while (watches.behind().length > 0) watches.deliver(random.pick(watches.behind()));
    }
    world.now = Math.max(world.now, boundary);
    for (let left = random.int(0, 4); left > 0; left--) await this.#harness.workBriefly();
    await this.#rest();
  }

  async #incident(): Promise<void> {
    const world = this.#world;
    const check = beginIncident(world);
    if (!check) return;
    const began = world.now;
    if (world.random.percent(30)) this.#harness.restart();
    await this.#rest();
    // If a contended target has made the clock move on, the window may have closed.
    if (world.now !== began) return;
    world.counts.incidents++;
    check();
  }

  /** Another tool scales a held workload down again and again, until the operator backs off. */
  async #contend(): Promise<void> {
    const world = this.#world;
    const raised = world.workloads().find((each) => labelled(each, 'original') && each.spec.replicas > 0);
    for (let left = raised ? 7 : 0; left > 0; left--) {
      world.edit(world.server.get(keyOf(raised)), { spec: { replicas: 0 } }, SCALE);
      await this.#rest();
    }
  }

  async #rest(): Promise<void> {
    await this.#harness.workUntilIdle();
    // After five corrections of one target, the operator waits up to a minute with the next.
    if (this.#harness.operator.contended().length > 0) {
      this.#world.counts.contended++;
      this.#world.now += MINUTE;
      await this.#harness.workUntilIdle();
    }
    this.#world.checkAtRest();
  }
}
