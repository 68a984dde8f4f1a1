// npm run bench -- import [COUNT...]: times the executable, from its start to its exit, on a file of annotated workloads.
import { spawnSync } from 'node:child_process';
import { median, printSpread } from '../statistics.js';
import { workloads } from './workloads.js';

const ROUNDS = 5;
const COMMAND = ['dist/bin/tidewheel.js', 'import', '--from=kube-downscaler', '--filename=-'];

function timeImport(input: string): { schedules: number; ms: number } {
  const start = performance.now();
  const { status, stdout, stderr } = spawnSync(process.execPath, COMMAND, {
    input,
    encoding: 'utf8',
    maxBuffer: 2 ** 28,
  });
  if (status !== 0) throw new Error(`import failed: ${stderr}`);
  return { ms: performance.now() - start, schedules: stdout.match(/^kind: /gm)?.length ?? 0 };
}

// One workload shows what starting the process costs, which would otherwise flatter the ratio.
const counts = [1, ...(process.argv.length > 2 ? process.argv.slice(2).map(Number) : [1000, 10_000])];
const cases = counts.map((count) => ({ count, input: workloads(count), schedules: 0, times: [] as number[] }));
for (let round = 0; round < ROUNDS; round++) {
  for (const each of cases) {
    const { ms, schedules } = timeImport(each.input);
    each.times.push(ms);
    each.schedules = schedules;
  }
}

for (const { count, schedules, times } of cases)
  printSpread(`${count} workloads into ${schedules} schedules, ms`, times);
const [startUp = 0, first = 0, ...rest] = cases.map(({ times }) => median(times));
for (const [index, ms] of rest.entries()) {
  const ratios = `${(ms / first).toFixed(1)} ×, and ${((ms - startUp) / (first - startUp)).toFixed(1)} × without the start`;
  console.log(`  ${counts[index + 2]} against ${counts[1]}: ${ratios}`);
}
