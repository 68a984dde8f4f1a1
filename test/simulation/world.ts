import type { Decision, ObservedObject, TargetRef } from '../../src/scaling/engine/index.js';
import { CONFLICT, NOT_FOUND, REFUSED, type WriteRequest } from './client.js';
import { autoscalerOf, deletesVolumes, describe, overrideOf } from './clock-oracle.js';
import { CronRunOracle } from './cron-run-oracle.js';
import { expectOriginal, Ledger, labelled, ownAfterCronRun, type Version } from './ledger.js';
import type { Plan, Step } from './plan.js';
import { Random } from './random.js';
import { checkAtRest } from './rest.js';
import { HPA, keyOf, type Patch, Server, sizeOf, type Writer } from './server.js';
import { HOUR, SCHEDULE_KINDS, WORKLOADS } from './specs.js';
import { SwitchOracle } from './switch-oracle.js';

const isTarget = ({ kind }: any) => kind !== 'Namespace' && !SCHEDULE_KINDS.includes(kind);
const keyOfRef = ({ type, name }: TargetRef) => `${type.kind}/${name}`;
const replicasIn = (observed: any) => observed?.size.replicas;
const iso = (at: number) => new Date(at).toISOString();

/** The server, the time and the oracles. Every write passes through here. */
export class World {
  now: number;
  readonly random: Random;
  /** The workloads of this run. Few of them make for more collisions. */
  readonly cast: any[];
  readonly server = new Server();
  readonly counts = {
    writes: 0,
    conflicts: 0,
    cronRuns: 0,
    crashes: 0,
    switchesRestored: 0,
    incidents: 0,
    checks: 0,
    preparedUsed: 0,
    preparedDropped: 0,
    contended: 0,
    crossings: 0,
    timeouts: 0,
    pausesChanged: 0,
  };
  readonly #story: { at: number; line: () => string }[] = [];
  readonly #ledger = new Ledger();
  readonly #switches = new SwitchOracle();
  readonly #cronRuns = new CronRunOracle();
  /** Each target's earlier versions by their resourceVersion, with the server's version before they were replaced. */
  readonly #replaced = new Map<string, Version & { currentAt: number }>();
  /** Each schedule's specs, by its UID and generation. */
  readonly #specs = new Map<string, any>();

  constructor(seed: number) {
    this.random = new Random(seed);
    this.now = Date.UTC(2027, 0, 4) + this.random.int(0, 7 * 24) * HOUR;
    this.cast = [...new Set(this.random.several(1, 4, () => this.random.pick(WORKLOADS)))];
  }

  workloads(): any[] {
    return this.server.all('Deployment', 'StatefulSet', 'Widget', 'CronJob', 'Warehouse');
  }

  note(line: () => string): void {
    this.#story.push({ at: this.now, line });
  }

  story(): string {
    return this.#story.map(({ at, line }) => `${iso(at).slice(5, 19)} ${line()}`).join('\n');
  }

  create(draft: any): void {
    const object = this.server.create(draft, this.now);
    this.note(() => `create ${describe(object)}`);
    if (isTarget(object)) this.#ledger.opened(object);
    this.#remember(object);
  }

  edit(before: any, patch: Patch, writer: Writer): void {
    this.note(() => `${writer.through} ${keyOf(before)} ${JSON.stringify(patch)}`);
    this.#remember(before);
    const after = this.server.patch(keyOf(before), patch, writer);
    if (!patch.spec) return;
    if (isTarget(before)) this.#ledger.outsiderWrote(before, after, writer, this.#beneathHeldAutoscaler(after));
    else {
      this.#cronRuns.edited(after);
      this.#remember(after);
    }
  }

  delete(object: any): void {
    this.note(() => `delete ${keyOf(object)}`);
    this.#remember(this.server.get(keyOf(object)) ?? object);
    this.server.delete(keyOf(object), this.now);
  }

  /**
   * One of the operator's writes reaches the server, which answers with the object or an error. A status that comes
   * late, from a process that is gone, binds no successor.
   */
  receive(request: WriteRequest, { late = false } = {}): any {
    const { key, patch, writer, step } = request;
    const before = this.server.get(key);
    if (before && isTarget(before)) this.#remember(before);
    const object = this.server.patch(key, patch, writer);
    if (!object) {
      this.counts.conflicts++;
      if (step) this.note(() => `  operator meets a conflict on ${key}`);
      return before ? CONFLICT : NOT_FOUND;
    }
    if (patch.status && !late) this.#cronRuns.statusWritten(object);
    if (patch.metadata?.managedFields) this.note(() => `  operator releases field ownership of ${key}`);
    if (!step) return object;
    this.counts.writes++;
    this.note(() => `  operator leaves ${describe(object)}${late ? ' (late)' : ''}`);
    this.audit(before, object, request);
    return object;
  }

  /** Checks a write of a size or of hold labels. */
  protected audit(before: any, object: any, { key, patch, writer, step }: WriteRequest): void {
    if (overrideOf(object, this.now) === 'frozen') throw new Error(`freeze broken: ${key} was written`);
    if (deletesVolumes(before) && sizeOf(object)[0] < sizeOf(before)[0]) throw new Error(`volumes deleted: ${key}`);
    // Our own write through /scale may leave no trace, and after a crash then passes for somebody's scale-up.
    if (writer.through === 'scale' && object.kind === 'Widget') this.#ledger.scaled(object);
    this.#auditWrite(before, object, step!);
    if (object.kind === 'Warehouse' && this.#switches.operatorWrote(before, object)) this.counts.switchesRestored++;
    if (object.kind !== HPA && patch.spec) step!.plan.resizedTo = sizeOf(object)[0] ?? 1;
  }

  /** One of the operator's writes has no effect, because it is refused or never arrives. */
  failed({ key, step }: WriteRequest, error: Error): void {
    if (!step) return;
    this.note(() => `  operator cannot write ${key}: ${error.message}`);
    step.plan.refused ||= error === REFUSED;
  }

  /** No guard spans two objects, so what happened to the other one unseen may count as before the write or after it. */
  #auditWrite(before: any, object: any, { plan, index }: Step): void {
    const { target, decision, resizedTo } = plan;
    const ledger = this.#ledger;
    const role = object.kind !== HPA ? 'workload' : target.autoscaler ? 'autoscaler' : 'extraAutoscaler';
    const workload = this.server.get(keyOfRef(target.ref));
    const afterRun = plan.cronRun?.own;
    const [seen, actual] =
      role === 'workload' ? [target.autoscaler, autoscalerOf(this.server, object)] : [target.workload, workload];
    const outdated = seen?.resourceVersion !== actual?.metadata.resourceVersion;
    if (role === 'workload' && outdated && target.autoscaler?.holdLabels) {
      ledger.zeroMayBeInside(before);
      ledger.wakeMayBeInside(before);
    }
    const unfinished = decision.writes.slice(index + 1).some((write) => write.role === role);
    // A CronHPA that has become invalid wakes what it had put to sleep.
    const wakeTo = target.schedules.find((schedule) => schedule.wakeTo)?.wakeTo;
    const woken = role === 'workload' && wakeTo && `${ledger.own(object)[0]}` === '0' ? [[0], [wakeTo]] : undefined;
    const own = !afterRun ? woken : afterRun[role] && [...afterRun[role], ...(unfinished ? ledger.own(object) : [])];
    ledger.operatorWrote(object, { own, ...leftToAutoscaler(decision, role) });
    if (role !== 'autoscaler' || !workload) return;
    const [[replicas], [min, max]] = [sizeOf(workload), sizeOf(object)];
    const pushed = replicas > 0 && (replicas < min || replicas > max) && `${sizeOf(before)}` !== `${[min, max]}`;
    const corrected = `${labelled(before, 'held')}` === `${[min, max]}`;
    const onlyAutoscalerLabelled = labelled(object, 'original') && !labelled(workload, 'original');
    // If the server refuses the workload's labels, its HPA is patched all the same, so that no peak is missed.
    if (pushed && !corrected && !outdated && !afterRun && !plan.refused && onlyAutoscalerLabelled) {
      throw new Error(`original lost: the HPA will move ${keyOf(workload)}, which does not keep its own size`);
    }
    const seenRunning = (resizedTo ?? replicasIn(target.workload)) !== 0;
    // A cron run that has reached the HPA may go on to wake the workload, even if its rule is gone by then.
    if (seenRunning || afterRun?.workload.some(([size]) => size > 0)) ledger.zeroMayBeInside(workload);
  }

  /** The operator sends a plan's first write, or finds that it needs none. Its reconcile began at the version `since`. */
  planBegun(plan: Plan, since: number): void {
    const { target, decision } = plan;
    if (plan.at > this.now)
      throw new Error(`written early: the decision for ${iso(plan.at)} on ${keyOfRef(target.ref)}`);
    const { cronRun } = decision;
    if (!cronRun || cronRun.superseded) return;
    const { uid, generation } = target.schedules.find(({ key }) => key === cronRun.schedule.key)!;
    const run = { schedule: this.#specs.get(`${uid} ${generation}`), rule: cronRun.rule.name, at: cronRun.at };
    this.note(() => `  operator runs ${keyOf(run.schedule)} ${run.rule} of ${iso(run.at)}`);
    this.#cronRuns.begun(run, this.now);

    const seen = { workload: this.#seen(target.workload)!, autoscaler: this.#seen(target.autoscaler) };
    const { targetSize } = run.schedule.spec.crons.find(({ name }) => name === run.rule);
    const own = ownAfterCronRun(targetSize, seen.workload, seen.autoscaler);
    plan.cronRun = { ...run, own };
    for (const [role, version] of Object.entries(seen)) {
      if (!version || decision.writes.some((write) => write.role === role)) continue;
      const expected = { own: own[role], ...leftToAutoscaler(decision, role) };
      if (!version.mixed) {
        if (version.currentAt === Infinity) this.#ledger.audit(version.object, expected);
        else expectOriginal(version.object, expected);
      }
      // Without a write, no conflict could show that the cache was behind.
      if (decision.writes.length === 0 && version.currentAt < since) {
        throw new Error(`cron run lost: it was weighed against an old version of ${keyOf(version.object)}`);
      }
    }
  }

  planFinished({ cronRun, target }: Plan): void {
    if (!cronRun) return;
    this.counts.cronRuns++;
    this.#cronRuns.finished(cronRun, keyOfRef(target.ref));
  }

  checkAtRest(): void {
    this.note(() => 'at rest');
    this.counts.checks++;
    for (const workload of this.workloads()) checkAtRest(this.server, this.#ledger, workload, this.now);
    this.#cronRuns.checkAtRest(this.server, this.workloads(), this.now);
  }

  /** Keeps a version that the operator may still act on after the server has replaced it. */
  #remember(object: any): void {
    const { uid, generation, resourceVersion } = object.metadata;
    if (!isTarget(object)) this.#specs.set(`${uid} ${generation}`, object);
    else
      this.#replaced.set(resourceVersion, {
        object,
        own: [...this.#ledger.own(object)],
        currentAt: this.server.version,
      });
  }

  /** The version of an object that the operator has observed. A custom kind's size is from a later read of `/scale`. */
  #seen(observed: ObservedObject | undefined): (Version & { currentAt: number; mixed?: boolean }) | undefined {
    if (!observed) return undefined;
    const object = this.server.get(keyOfRef(observed));
    const current = object && { object, own: this.#ledger.own(object), currentAt: Infinity };
    const isCurrent = (each: any) => each.metadata.resourceVersion === object?.metadata.resourceVersion;
    const seen = [...this.#replaced.values(), current].find(
      (each) =>
        keyOf(each.object) === keyOfRef(observed) &&
        Number(each.object.metadata.resourceVersion) >= Number(observed.resourceVersion) &&
        (!observed.scaleOnly || sizeOf(each.object)[0] === replicasIn(observed)),
    );
    const version = isCurrent(seen.object) ? current : seen;
    if (seen.object.metadata.resourceVersion === observed.resourceVersion) return version;
    // The write that came between the two reads may count as before the cron run or after it.
    return { ...version, own: [...this.#replaced.get(observed.resourceVersion)!.own, ...version.own], mixed: true };
  }

  #beneathHeldAutoscaler(object: any): boolean {
    const autoscaler = object.kind !== HPA && autoscalerOf(this.server, object);
    return Boolean(autoscaler && labelled(autoscaler, 'original'));
  }
}

/** A running workload's size is its HPA's to keep. So is a zero, if the HPA's own min allows it. */
function leftToAutoscaler({ originals: { bounds } }: Decision, role: string) {
  return { anyRunningSize: role === 'workload' && bounds !== undefined, idleAtZero: bounds?.min === 0 };
}
