// suggest against a real Prometheus. It needs `prometheus` and `promtool` on the PATH, where .ci/run puts them.
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { office, sampled } from '../../../bench/suggest/synthetic.js';
import { desiredReplicasQuery, endpointOf, readPrometheus } from '../../../src/history/suggest/index.js';
import { DAY, formatInstant, MINUTE } from '../../../src/scaling/time/index.js';
import { freeAddress, Running, succeed, tidewheel } from '../../support/index.js';

const START = Date.UTC(2024, 0, 1);
const END = START + 15 * DAY;
const LOAD = sampled(() => office, { days: 15, step: 5 * MINUTE, start: START });
const DESIRED = 'kube_horizontalpodautoscaler_status_desired_replicas';
const ODD_NAME = 'we"b\\"} or vector(1) #';

const folder = mkdtempSync(join(tmpdir(), 'tidewheel-test-'));
const address = await freeAddress();
const url = `http://${address}`;
let prometheus: Running | undefined;

beforeAll(async () => {
  const series = (name: string, factor: number) =>
    LOAD.times.map((at, row) => `${name} ${LOAD.values[row]! * factor} ${at / 1000}\n`).join('');
  const desired = (hpa: string, factor: number) =>
    series(`${DESIRED}{namespace="shop",horizontalpodautoscaler=${JSON.stringify(hpa)}}`, factor);
  const text = series('load{pod="a"}', 20) + series('load{pod="b"}', 30) + desired('web', 1) + desired(ODD_NAME, 2);
  writeFileSync(join(folder, 'load.om'), `${text}# EOF\n`);
  writeFileSync(join(folder, 'prometheus.yml'), '');
  const fill = 'tsdb create-blocks-from openmetrics --max-block-duration=744h load.om data';
  await succeed('promtool', fill.split(' '), { cwd: folder });
  const flags = ['--config.file=prometheus.yml', '--storage.tsdb.path=data', '--storage.tsdb.retention.time=100y'];
  prometheus = new Running('prometheus', [...flags, `--web.listen-address=${address}`], { cwd: folder, keep: true });
  await prometheus.waitUntil('became ready', async () => (await fetch(`${url}/-/ready`).catch(() => undefined))?.ok);
});

afterAll(async () => {
  await prometheus?.stop();
  rmSync(folder, { recursive: true });
});

const read = async (query: string, step = 5 * MINUTE) =>
  readPrometheus(await endpointOf({ url }, {}), { query, from: START, to: END, step });

test('the command prints a schedule that plan -f takes, and says that the history is short', async () => {
  const flags = `--query sum(load) --per-replica 50 --time-zone UTC --to ${formatInstant(END)}`;
  const { code, stdout, stderr } = await tidewheel(`suggest deploy/web --prometheus ${url} ${flags}`.split(' '));
  expect(code, stderr).toBe(0);
  expect(stdout).toContain('days: Mon-Fri, start: "08:00", end: "18:00", replicas: 30 }\n  otherwise: { replicas: 6 }');
  expect(stderr).toContain('The history is 15d long, and 35d was asked for.');
  expect(await tidewheel(['plan', '-f', '-'], { input: stdout })).toMatchObject({ code: 0 });
});

test('a range that is too long for one request comes whole, with each sample once', async () => {
  const { load } = await read('sum(load) / 50', MINUTE);
  expect(load).toEqual(sampled(() => office, { days: 15, step: MINUTE, start: START }));
});

test('a query that is too long for a URL is posted', async () => {
  expect((await read(`sum(load{pod!="${'x'.repeat(9000)}"}) / 50`)).load).toEqual(LOAD);
});

test('the default query finds one HPA, whose name stays text', async () => {
  expect((await read(desiredReplicasQuery('shop', 'web'))).load).toEqual(LOAD);
  expect((await read(desiredReplicasQuery('shop', ODD_NAME))).load.values).toEqual(LOAD.values.map((each) => 2 * each));
  expect((await read(desiredReplicasQuery('other', 'web'))).load.values).toEqual([]);
});

test.each(['0', '1'])('%s divided by zero is left out and counted', async (dividend) => {
  const { load, notes } = await read(`(sum(load) > 300) or vector(${dividend}) / 0`);
  expect(new Set(load.values)).toEqual(new Set([1500]));
  expect(notes).toEqual([{ type: 'NotANumber', count: LOAD.values.filter((value) => value === 6).length }]);
});

test.each([
  ['load', /2 series.*load\{pod="a"\}, load\{pod="b"\}.*sum/],
  ['sum(load', /did not run the query: bad_data: .*parse error/],
  ['load[5m]', /did not run the query: bad_data/],
  ['-sum(load)', /gives -300 at 2024-01-01T00:00:00Z/],
])('%s is refused', async (query, message) => {
  await expect(read(query)).rejects.toThrow(message);
});
