import { readFileSync, writeFileSync } from 'node:fs';
import type { Profiler } from 'node:inspector';
import { join } from 'node:path';
import { startLocalOperator } from './local-operator.js';
import type { Operator } from './operator.js';
import { QUIET_BEFORE_MS } from './rounds.js';
import type { Settings } from './settings.js';

/** The operator of one burst. With `--profile`, it leaves a CPU profile from 3 s before the instant to the last change. */
export async function startBurstOperator(kubeconfig: string, { nodeOptions, profile }: Settings): Promise<Operator> {
  if (!profile) return startLocalOperator({ kubeconfig, nodeOptions });
  const name = `${new Date().toISOString().replace(/\W/g, '')}.cpuprofile`;
  const profiling = ['--cpu-prof', `--cpu-prof-dir=${profile}`, `--cpu-prof-name=${name}`];
  const operator = await startLocalOperator({ kubeconfig, nodeOptions: [...nodeOptions, ...profiling] });
  let span: [number, number] | undefined;
  return {
    ...operator,
    afterBurst(instant): Record<string, number> {
      // A profile's times are microseconds of the monotonic clock, which all processes share.
      const now = Number(process.hrtime.bigint() / 1000n);
      span = [now - 1000 * (Date.now() - instant + QUIET_BEFORE_MS), now];
      return {};
    },
    async stop(): Promise<void> {
      await operator.stop();
      if (!span) return;
      cut(join(profile, name), ...span);
      console.log(`  Wrote ${join(profile, name)}`);
    },
  };
}

function cut(path: string, startTime: number, endTime: number): void {
  const whole: Required<Profiler.Profile> = JSON.parse(readFileSync(path, 'utf8'));
  let time = whole.startTime;
  const kept = whole.samples.flatMap((node, index) => {
    time += whole.timeDeltas[index] ?? 0;
    return time >= startTime && time <= endTime ? { node, time } : [];
  });
  const part: Profiler.Profile = {
    nodes: whole.nodes.map(({ id, callFrame, children }) => ({ id, callFrame, children })),
    startTime,
    endTime,
    samples: kept.map(({ node }) => node),
    timeDeltas: kept.map((sample, index) => sample.time - (kept[index - 1]?.time ?? startTime)),
  };
  writeFileSync(path, JSON.stringify(part));
}
