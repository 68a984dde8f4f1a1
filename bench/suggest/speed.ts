// Times the executable on files of one-minute samples, from its start to its exit.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { formatInstant, MINUTE } from '../../src/scaling/time/index.js';
import { median, printSpread } from '../statistics.js';
import { SHAPES, sampled } from './synthetic.js';

const RUNS = 3;
const COMMAND = 'dist/bin/tidewheel.js suggest deploy/web --per-replica 1 --time-zone Europe/Berlin -f'.split(' ');

export function timeSuggest(): void {
  const folder = mkdtempSync(join(tmpdir(), 'tidewheel-bench-'));
  const path = join(folder, 'load.csv');
  try {
    const [year = 0, decade = 0] = [365, 3650].map((days) => {
      const { times, values } = sampled(SHAPES.wave, { days, step: MINUTE });
      const rows = times.map((at, index) => `${formatInstant(at)},${values[index]?.toFixed(2)}\n`);
      writeFileSync(path, `time,value\n${rows.join('')}`);
      const seconds = Array.from({ length: RUNS }, () => {
        const start = performance.now();
        execFileSync(process.execPath, [...COMMAND, path], { stdio: 'pipe' });
        return (performance.now() - start) / 1000;
      });
      printSpread(`${times.length} samples (${days} days), seconds`, seconds, 2);
      return median(seconds);
    });
    console.log(`  Ten times the samples take ${(decade / year).toFixed(1)} times as long.`);
  } finally {
    rmSync(folder, { recursive: true });
  }
}
