// `node scripts/simulate.js [RUNS] [FIRST_SEED] [THREADS]` runs the seeded simulation, and tells the shortest story of
// each kind of failure.
import { once } from 'node:events';
import { availableParallelism } from 'node:os';
import { isMainThread, parentPort, Worker, workerData } from 'node:worker_threads';
import { build } from 'esbuild';
import { nodeBundle } from './node-bundle.js';

async function main() {
  const [runs = 100_000, first = 1, threads = availableParallelism()] = process.argv.slice(2).map(Number);
  if (![runs, first, threads].every(Number.isInteger) || runs < 1 || threads < 1) {
    console.error('Give whole numbers: node scripts/simulate.js [RUNS] [FIRST_SEED] [THREADS]');
    process.exit(2);
  }

  await build({ ...nodeBundle, entryPoints: ['test/simulation/simulate.ts'], outdir: '.bench/simulation' });
  const firstOf = (thread) => first + Math.floor((runs * thread) / threads);
  const reports = await Promise.all(
    Array.from({ length: threads }, async (_, thread) => {
      const share = [firstOf(thread), firstOf(thread + 1) - firstOf(thread)];
      const resourceLimits = { maxYoungGenerationSizeMb: 192 };
      const [report] = await once(
        new Worker(new URL(import.meta.url), { workerData: share, resourceLimits }),
        'message',
      );
      return report;
    }),
  );

  const failures = reports.flatMap((report) => report.failures);
  const kindOf = ({ message }) => message.split(':')[0];
  for (const kind of new Set(failures.map(kindOf))) {
    const alike = failures
      .filter((failure) => kindOf(failure) === kind)
      .sort((a, b) => a.story.length - b.story.length);
    console.log(`${alike[0].story}\nSeed ${alike[0].seed}: ${alike[0].message}`);
    console.log(`Seeds that fail in this way: ${alike.map(({ seed }) => seed).join(', ')}\n`);
  }
  const counts = {};
  for (const [name, count] of reports.flatMap((report) => Object.entries(report.counts))) {
    counts[name] = (counts[name] ?? 0) + count;
  }
  console.log({ runs, failures: failures.length, ...counts });
  process.exitCode = failures.length > 0 ? 1 : 0;
}

if (isMainThread) await main();
else {
  const { simulate } = await import('../.bench/simulation/simulate.js');
  parentPort.postMessage(await simulate(...workerData));
}
