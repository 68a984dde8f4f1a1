import { deletesVolumes, isActive, lastRun, overrideOn, runsAt, schedulesFor } from './clock-oracle.js';
import { keyOf, type Server } from './server.js';

export interface AppliedRun {
  /** The CronHPA as the operator knew it. */
  schedule: any;
  rule: string;
  at: number;
}

const iso = (at: number) => new Date(at).toISOString();

/** No cron run is invented, none that was recorded comes again, and the latest is never lost. */
export class CronRunOracle {
  /** For each CronHPA, since when the operator must have known its present spec. */
  readonly #knownSince = new Map<string, number>();
  readonly #recorded = new Set<string>();
  readonly #latest = new Map<string, { at: number; size: number }>();

  edited(schedule: any): void {
    this.#knownSince.delete(schedule.metadata.uid);
  }

  statusWritten({ metadata, status }: any): void {
    for (const { name, lastFiredAt } of status.jobs ?? [])
      this.#recorded.add(`${metadata.uid} ${name} ${Date.parse(lastFiredAt)}`);
  }

  begun({ schedule, rule: name, at }: AppliedRun, now: number): void {
    const { metadata, spec } = schedule;
    const rule = spec.crons.find((each) => each.name === name);
    const what = `${keyOf(schedule)} ${name} of ${iso(at)}`;
    const due = at <= now && at > Date.parse(metadata.creationTimestamp) && runsAt(spec, rule, at);
    if (!due || !isActive(schedule)) throw new Error(`cron run invented: ${what}`);
    if (this.#recorded.has(`${metadata.uid} ${name} ${at}`)) throw new Error(`cron run repeated: ${what}`);
  }

  finished({ schedule, rule, at }: AppliedRun, workloadKey: string): void {
    const size = schedule.spec.crons.find(({ name }) => name === rule).targetSize;
    this.#latest.set(workloadKey, { at, size });
  }

  /** Call it when the operator has nothing left to do. */
  checkAtRest(server: Server, workloads: any[], now: number): void {
    for (const workload of workloads) {
      // These hold back every cron run, or those that would lower the workload, until they no longer apply.
      if (['frozen', 'original', 'awake'].includes(overrideOn(server, workload, now)!) || deletesVolumes(workload))
        continue;
      const latest = this.#latest.get(keyOf(workload)) ?? { at: 0, size: 0 };
      for (const schedule of schedulesFor(server, workload).filter(isActive)) {
        const since = this.#knownSince.get(schedule.metadata.uid) ?? now;
        for (const rule of schedule.spec.crons?.filter(({ runOnce }) => !runOnce) ?? []) {
          const at = lastRun(schedule.spec, rule, since, now) ?? -1;
          if (at < latest.at || (at === latest.at && rule.targetSize <= latest.size)) continue;
          throw new Error(`cron run lost: ${keyOf(schedule)} ${rule.name} of ${iso(at)} never took effect`);
        }
      }
    }
    for (const { metadata } of server.all('CronHPA')) {
      if (!this.#knownSince.has(metadata.uid)) this.#knownSince.set(metadata.uid, now);
    }
  }
}
