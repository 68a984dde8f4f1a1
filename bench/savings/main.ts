// npm run bench -- savings [NAMESPACES] [DAYS]: stores that many full days, and times the executable over them.
import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { statusWith } from '../../src/scaling/operator/savings/slice.js';
import { emptyRow, formatDay, recordName, SavingsRecord, type SavingsRow } from '../../src/scaling/schedules/index.js';
import { DAY } from '../../src/scaling/time/index.js';
import { onStage } from '../burst/stage.js';

const [namespaces = 2000, days = 400] = process.argv.slice(2).map(Number);
const END = Date.parse('2027-01-01');

/** No figure is round, so each takes all its digits. */
function rowOf(index: number, day: number): [string, SavingsRow] {
  const name = `preview-checkout-${String(index).padStart(5, '0')}`;
  const hours = 30 + 20 * Math.sin(index + day);
  const amounts = { replicaHoursSaved: hours, cpuHoursSaved: hours * 0.37, memoryGiBHoursSaved: hours * 1.13 };
  return [name, { ...emptyRow(name, { team: `payments-${index % 40}` }), ...amounts }];
}

await onStage(async ({ plane, client }) => {
  let bytes = 0;
  for (let from = END - days * DAY; from < END; from += DAY) {
    const rows = new Map(Array.from({ length: namespaces }, (_, index) => rowOf(index, from / DAY)));
    const status = statusWith(undefined, { from, until: from + DAY, rows, gaps: [], holding: undefined }, ['team']);
    const metadata = { name: recordName(from, undefined) };
    bytes = JSON.stringify(await client.create(SavingsRecord, { metadata, spec: undefined, status })).length;
  }
  console.log(`A day of ${namespaces} namespaces: ${Math.round(bytes / 1024)} KiB`);

  for (const count of [Math.min(30, days), days]) {
    const period = [`--from=${formatDay(END - count * DAY)}`, `--to=${formatDay(END)}`];
    const args = ['dist/bin/tidewheel.js', 'savings', `--kubeconfig=${plane.kubeconfig}`, ...period, '--output=json'];
    const start = performance.now();
    const { stdout } = await promisify(execFile)(process.execPath, args, { maxBuffer: 2 ** 28 });
    const seconds = (performance.now() - start) / 1000;
    console.log(`savings over ${count} days: ${JSON.parse(stdout).length} rows in ${seconds.toFixed(1)} s`);
  }
});
