// npm run bench -- suggest [FOLDER] [--zone TRACE=ZONE]... [--only traces|shapes|noise|speed]
import { readdirSync } from 'node:fs';
import { basename, join } from 'node:path';
import { parseArgs } from 'node:util';
import { type Load, MAX_CSV_MEBIBYTES, readCsv, suggest } from '../../src/history/suggest/index.js';
import { readInput } from '../../src/inspect/index.js';
import { HOUR, MINUTE, parseZone, type Zone } from '../../src/scaling/time/index.js';
import { percentile } from '../statistics.js';
import { timeSuggest } from './speed.js';
import { DEFAULTS, scoreSplits } from './splits.js';
import { NOISES, SHAPES, sampled } from './synthetic.js';

const { values: flags, positionals } = parseArgs({
  options: { zone: { type: 'string', multiple: true }, only: { type: 'string' } },
  allowPositionals: true,
});
const UTC = parseZone('UTC');
/** Each trace is scaled so that its 99th percentile needs this many replicas. */
const REPLICAS = 40;
const NOISE_SEEDS = 100;

function printSplits(name: string, load: Load, zone: Zone, perReplica: number): void {
  const { splits, results } = scoreSplits(load, zone, perReplica);
  console.log(`${name} (${zone.name}), ${splits} splits`);
  for (const [method, { coverage, replicaHours, declined }] of splits > 0 ? results : []) {
    const figures = `coverage ${coverage.toFixed(3)}   replica-hours ${replicaHours.toFixed(3)}`;
    console.log(`  ${method.padEnd(26)}${figures}${declined > 0 ? `   no schedule in ${declined}` : ''}`);
  }
}

async function traces(): Promise<void> {
  const [folder] = positionals;
  if (folder === undefined) return console.log('No folder of traces was given.');
  const names = readdirSync(folder).flatMap((file) => (file.endsWith('.csv') ? basename(file, '.csv') : []));
  const zones = new Map(flags.zone?.map((pair) => [pair.split('=')[0] ?? '', parseZone(pair.split('=')[1] ?? '')]));
  for (const name of zones.keys()) if (!names.includes(name)) throw new Error(`--zone: ${folder} has no ${name}.csv.`);
  for (const name of names) {
    const zone = zones.get(name) ?? UTC;
    const { load } = readCsv(await readInput(join(folder, `${name}.csv`), MAX_CSV_MEBIBYTES), { zone });
    printSplits(name, load, zone, percentile(load.values, 99) / REPLICAS);
  }
}

function shapes(): void {
  for (const [name, shape] of Object.entries(SHAPES)) printSplits(name, sampled(shape, { days: 70 }), UTC, 1);
}

function noise(): void {
  for (const [name, shape] of Object.entries(NOISES)) {
    let [runs, schedules] = [0, 0];
    for (const days of [8, 15, 22, 35]) {
      for (let seed = 0; seed < NOISE_SEEDS; seed++, runs++) {
        const load = sampled(shape, { days, seed: runs, step: seed % 2 ? HOUR : 5 * MINUTE });
        if (suggest(load, { ...DEFAULTS, zone: UTC, perReplica: 1 }).outcome.type === 'Schedule') schedules++;
      }
    }
    console.log(`${name}: a schedule in ${schedules} of ${runs}`);
  }
}

const parts = { traces, shapes, noise, speed: timeSuggest };
if (flags.only && !(flags.only in parts)) throw new Error(`--only takes one of ${Object.keys(parts).join(', ')}.`);
for (const [name, run] of Object.entries(parts)) {
  if (flags.only && flags.only !== name) continue;
  console.log(`\n== ${name} ==`);
  await run();
}
