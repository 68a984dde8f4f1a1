import type { WriteRequest } from '../client.js';
import type { Operator } from '../operator.js';
import type { Plan } from '../plan.js';
import { type Patch, SCALED_OBJECT, sizeOf, type Writer } from '../server.js';
import { NAMESPACE } from '../specs.js';
import { World } from '../world.js';
import { KedaOracle } from './keda-oracle.js';
import { type Direction, Member } from './member.js';
import { type Objections, OrderOracle, TIMED_OUT } from './order-oracle.js';
import { Pods } from './pods.js';
import { isWorker, PAUSE, randomMembers, randomScaledObject, randomSchedule, stageOf, timeoutOf } from './specs.js';

/** One schedule whose targets have stages and pods. The oracles for sizes and originals apply here too. */
export class StageWorld extends World {
  readonly members: Member[];
  readonly timeout: number;
  readonly order: OrderOracle;
  /** What the oracle said of each plan when it was made. Its writes may arrive much later. */
  readonly #verdicts = new WeakMap<Plan, { objections: Objections; hasWarned: () => boolean }>();
  #keda: KedaOracle | undefined;

  constructor(seed: number) {
    super(seed);
    const { random } = this;
    const drafts = randomMembers(random);
    const schedule = randomSchedule(random, drafts);
    this.timeout = timeoutOf(schedule);
    for (const draft of [{ kind: 'Namespace', metadata: { name: NAMESPACE } }, ...drafts, schedule]) this.create(draft);
    const worker = drafts.find(isWorker);
    if (worker) {
      const scaledObject = randomScaledObject(random, worker);
      this.create(scaledObject);
      this.#keda = new KedaOracle(worker, scaledObject);
    }
    this.members = drafts.map((draft) => new Member(new Pods(this, draft, this.timeout), stageOf(draft, schedule)));
    this.order = new OrderOracle(this.members, this.timeout, this);
  }

  /** Those that the ledger follows. KEDA sizes the worker, which has an oracle of its own. */
  override workloads(): any[] {
    return super.workloads().filter((each) => !isWorker(each));
  }

  /** Lets the oracle follow a new process. */
  follow(operator: Operator): Operator {
    const { order } = this;
    const { shown, unlisted } = operator.watches;
    const hasWarned = () => operator.warnings.has('StageTimedOut');
    order.restarted({ shown, unlisted });
    operator.onStep = (controller) => controller === 'stage' && order.startClocks();
    operator.onDecided = (plan) =>
      this.#verdicts.set(plan, { objections: order.decided(this.#memberOf(plan)), hasWarned });
    return operator;
  }

  /** Lets one thing happen to some pods, if anything is due. */
  movePods(): boolean {
    const member = this.random.pick(this.members.filter(({ pods }) => pods.nextAt() <= this.now));
    member?.pods.act();
    member?.record();
    return member !== undefined;
  }

  override edit(before: any, patch: Patch, writer: Writer): void {
    super.edit(before, patch, writer);
    for (const member of this.members) member.record();
  }

  override receive(request: WriteRequest, options?: { late?: boolean }): any {
    const answer = super.receive(request, options);
    for (const member of this.members) member.record();
    return answer;
  }

  override planFinished(plan: Plan): void {
    this.order.finished(this.#memberOf(plan));
  }

  override checkAtRest(): void {
    super.checkAtRest();
    this.#keda?.checkAtRest(this.server, this.now);
  }

  protected override audit(before: any, object: any, request: WriteRequest): void {
    if (isWorker(object)) this.#keda!.operatorWrote(object);
    else super.audit(before, object, request);
    const direction = crossing(before, object);
    if (!direction) return;
    const { objections, hasWarned } = this.#verdicts.get(request.step!.plan)!;
    const objection = objections[direction];
    this.counts.crossings++;
    if (object.kind === SCALED_OBJECT) this.counts.pausesChanged++;
    if (objection === undefined) return;
    if (objection !== TIMED_OUT) throw new Error(objection);
    if (!hasWarned()) throw new Error(`timeout unreported: ${request.key} goes ahead without a Warning`);
    this.counts.timeouts++;
  }

  #memberOf({ target }: Plan): Member {
    return this.members.find(({ key }) => key.endsWith(`/${target.ref.name}`))!;
  }
}

/** A pause takes the worker to zero, and its end takes it away. */
function crossing(before: any, after: any): Direction | undefined {
  const [ran, runs] = [before, after].map((object) =>
    object.kind === SCALED_OBJECT ? !object.metadata.annotations?.[PAUSE] : sizeOf(object)[0] > 0,
  );
  if (ran === runs) return undefined;
  return runs ? 'wake' : 'sleep';
}
