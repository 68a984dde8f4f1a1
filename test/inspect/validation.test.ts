import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { snapshotOfManifests } from '../../src/inspect/index.js';
import { Calendar, SCHEDULE_KINDS, scalingCrds } from '../../src/scaling/schedules/index.js';
import { useClient, useControlPlane } from '../support/index.js';
import { calendar, cronHpa, NIGHT, scaler, schedule, yamlOf } from './manifests.js';

const plane = await useControlPlane();
await plane.apply(scalingCrds());
const client = await useClient(plane);
const KINDS: any = { ...SCHEDULE_KINDS, Calendar };

const night = (fields: object) => schedule({ windows: [{ ...NIGHT, ...fields }] });
const target = (fields: object) => schedule({ targets: [{ kind: 'Deployment', ...fields }] });
const cronRule = (fields: object) => cronHpa([{ name: 'up', schedule: '0 0 9 * * *', targetSize: 3, ...fields }]);
/** A night whose field is written as people type it, with no quotes. */
const typed = (field: string, text: string) => yamlOf(night({ [field]: 'HERE' })).replace('HERE', text);

const GOOD = [
  schedule(),
  scaler(),
  scaler({ start: 0, end: 24 }),
  cronRule({}),
  cronRule({ schedule: '@daily' }),
  cronRule({ schedule: '/5 * * * ?' }),
  cronRule({ schedule: '0\u00a00 9 * * *' }),
  scaler({ deployments: [{ name: 'web', namespace: '' }] }),
  night({ leadTime: null }),
  target({ selector: { matchLabels: {} }, namespaceSelector: { matchExpressions: [] } }),
  target({ selector: { matchLabels: { app: 'web' }, matchExpressions: [] } }),
  target({ kind: 'Rollout', apiVersion: 'argoproj.io/v1alpha1', name: 'web' }),
  cronRule({ schedule: ' 0 0 9, 12 ? * mon - FRI ' }),
  calendar({ weekend: 'fri, SAT', holidays: ['12-25', '2027/10/1 .. 2027/10/7'], validUntil: '2027-12-31' }),
  schedule({ windows: undefined, otherwise: { minReplicas: 0 } }),
  schedule({ otherwise: null }),
  schedule({ windows: [] }),
  schedule({ windows: undefined, fallback: true }),
  schedule({}, { labels: { 'example.com/team': 'a_b' }, annotations: { note: 'any text' } }),
  night({ start: 'friday, 19:00', end: 'MON 7:00:30' }),
  night({ leadTime: '1H 30 min', rampUp: '0' }),
  night({ start: undefined, end: undefined, days: 'RestDays' }),
  target({ selector: {}, namespaceSelector: { matchExpressions: [{ key: 'a', operator: 'Exists' }] } }),
  typed('start', '9:00'),
  typed('start', '19:00:30'),
  typed('until', '2030-01-01'),
  typed('until', '2030-01-01T09:00:00Z'),
  typed('replicas', '08'),
  typed('replicas', '2.0'),
  typed('name', 'e2'),
  yamlOf(schedule({ suspend: 'HERE' })).replace('HERE', 'yes'),
];

const BAD = [
  scaler({ start: 24 }),
  scaler({ end: 9 }),
  scaler({ replicas: -1 }),
  scaler({ replicas: '3' }),
  scaler({ replicas: undefined }),
  scaler({ deployments: [{ name: 'web', namespace: 'Shop' }] }),
  scaler({ deployments: Array(501).fill({ name: 'web' }) }),
  cronRule({ schedule: '0 9 * * 1' }),
  cronRule({ schedule: '@dayly' }),
  cronRule({ targetsize: 3 }),
  cronHpa([...cronRule({}).spec.crons, ...cronRule({}).spec.crons]),
  calendar({ holidays: ['25.12.2027'] }),
  calendar({ holidays: '12-25' }),
  { ...calendar({}), status: { valid: true } },
  { ...schedule(), spec: undefined },
  { ...schedule(), specs: {} },
  schedule({}, { label: { a: 'b' } }),
  schedule({}, { labels: { team: 'a b' } }),
  schedule({}, { name: 'Upper' }),
  schedule({ timeZone: undefined }),
  schedule({ targets: [] }),
  schedule({ fallback: 'yes' }),
  schedule({ windows: [NIGHT, NIGHT] }),
  schedule({ otherwise: {} }),
  night({ end: '20:00' }),
  night({ end: undefined }),
  night({ end: '7pm' }),
  night({ start: undefined, end: undefined }),
  night({ minReplicas: 1 }),
  night({ replicas: undefined, minReplicas: 5, maxReplicas: 4 }),
  night({ replicas: 1.5 }),
  night({ daysOfMonth: [32] }),
  night({ days: ['Mon'] }),
  night({ leadTime: '5' }),
  target({}),
  target({ name: 'web', selector: {} }),
  target({ name: 'web', namespace: 'a', namespaceSelector: {} }),
  target({ selector: { env: 'preview' } }),
  target({ selector: { matchLabels: { preview: true } } }),
  target({ selector: { matchExpressions: [{ key: 'a', operator: 'In' }] } }),
  typed('name', 'off'),
  typed('name', 'y'),
  typed('name', '2027'),
  schedule({ timeZone: 'Mars/Olympus' }),
  schedule({ timeZone: 'Europe/Berlinn' }),
  scaler({ timeZone: 'CST' }),
  cronHpa([], { timeZone: '+08:00' }),
  cronHpa([], { scaleTargetRef: { kind: 'Deploymnet', name: 'web' } }),
  target({ kind: 'Deploymnet', name: 'web' }),
  target({ kind: 'Deploymnet', apiVersion: 'apps/v1', name: 'web' }),
  night({ days: 'Mon-Fry' }),
  night({ days: 'weekdays' }),
  night({ start: 'Fry 19:00', end: 'Mon 07:00' }),
  night({ daysOfMonth: [0] }),
  night({ until: '2027-02-29' }),
  night({ from: '01/02/2027' }),
  calendar({ holidays: ['04-31'] }),
  calendar({ weekend: 'Sat-Son' }),
  calendar({ validUntil: '2027-13-01' }),
];

/** What no CEL rule can know. The operator reports these, and a check of the files finds them first. */
const BAD_PAST_THE_SERVER = [
  night({ from: '2027-02-02', until: '2027-02-01' }),
  target({ apiVersion: 'app/v1', name: 'web' }),
  cronRule({ schedule: '0 0 0 30 2 *' }),
];

/** One kubectl judges a whole table: each manifest has its own name and file, and it goes on after a refusal. */
async function verdicts(table: (object | string)[]) {
  const cases = table.map((manifest, index) => {
    const yaml = typeof manifest === 'string' ? manifest : yamlOf(manifest);
    const text = yaml.replace(/^ {2}name: (\w+)/m, `  name: $1-${index}-case`);
    const name = join(plane.directory, `case-${index}.yaml`);
    writeFileSync(name, text);
    return { name, text, index };
  });
  const args = ['apply', '--dry-run=server', ...cases.map(({ name }) => `--filename=${name}`)];
  const refusals = await plane.kubectl(args).then(
    () => '',
    (error) => error.message.slice(args.join(' ').length),
  );
  return cases.map(({ name, text, index }) => {
    const server = !refusals.includes(`"${name}"`) && !refusals.includes(`-${index}-case"`);
    try {
      snapshotOfManifests([{ name, text }], { from: 0 });
      return { text, server, files: true };
    } catch (error) {
      expect(error.name).toBe('InputError');
      return { text, server, files: false };
    }
  });
}

test('both accept the good manifests', async () => {
  expect((await verdicts(GOOD)).filter(({ server, files }) => !server || !files)).toEqual([]);
});

test('both refuse the bad manifests', async () => {
  expect((await verdicts(BAD)).filter(({ server, files }) => server || files)).toEqual([]);
});

test('files are also refused for what only the operator would find', async () => {
  expect((await verdicts(BAD_PAST_THE_SERVER)).filter(({ server, files }) => !server || files)).toEqual([]);
});

/** A client that asks for no strictness, as Helm 3 and `--validate=false` do. */
const store = (manifest: any) =>
  client.with({ dryRun: true }).create(KINDS[manifest.kind], {
    ...manifest,
    metadata: { ...manifest.metadata, ...(manifest.kind !== 'Calendar' && { namespace: 'default' }) },
  });

function faultsIn(manifest: object): string[] {
  try {
    snapshotOfManifests([{ name: 'file', text: JSON.stringify(manifest) }], { from: 0 });
    return [];
  } catch (error) {
    return error.problems.map(({ field }: any) => field);
  }
}

test.each([
  ['spec.targets[0].selector.sleep', target({ selector: { sleep: 'nightly' } })],
  ['spec.targets[0].selector.matchLabels', target({ selector: { matchLabels: null } })],
  ['spec.targets[0].selector.matchExpressions', target({ selector: { matchExpressions: null } })],
  ['spec.targets[0].namespaceSelector.env', target({ name: 'web', namespaceSelector: { env: 'preview' } })],
  ['spec.targets[0].namespaceSelector.matchLabels', target({ name: 'web', namespaceSelector: { matchLabels: null } })],
  ['spec.targets[0].namespaceSelector', target({ name: 'web', namespaceSelector: null })],
  ['spec.targets[0].namespace', target({ name: 'web', namespace: null })],
  ['spec.targets[0].namespace', target({ name: 'web', namespace: '' })],
  ['spec.targets[0].matchLabels', target({ selector: {}, matchLabels: { a: 'b' } })],
  ['spec.windows[0].day', night({ day: 'Sat-Sun' })],
  ['spec.windows[0].Wed', night({ days: 'Mon', Wed: null })],
  ['spec.windows[0].days', night({ days: null })],
  ['spec.windows[0].days', night({ days: '' })],
  ['spec.windows[0].daysOfMonth', night({ daysOfMonth: [] })],
  ['spec.windows[0].until', night({ until: null })],
  ['spec.windows[0].until', night({ until: '' })],
  ['spec.windows', schedule({ windows: null, otherwise: { replicas: 0 } })],
  ['spec.otherwise.minReplica', schedule({ otherwise: { minReplica: 2, maxReplicas: 3 } })],
  ['spec.calender', schedule({ calender: 'works' })],
  ['spec.calendar', schedule({ calendar: null })],
  ['spec.calendar', schedule({ calendar: '' })],
  ['spec.suspended', schedule({ suspended: true })],
  ['suspend', { ...schedule(), suspend: true }],
  ['spec.timezone', scaler({ timezone: 'Asia/Tokyo' })],
  ['spec.timeZone', scaler({ timeZone: null })],
  ['spec.deployments[0].namspace', scaler({ deployments: [{ name: 'web', namspace: 'shop' }] })],
  ['spec.excludeDate', cronHpa([], { excludeDate: ['* * * 1 1 *'] })],
  ['spec.excludeDates', cronHpa([], { excludeDates: null })],
  ['spec.crons[0].runonce', cronRule({ runonce: true })],
  ['spec.holiday', calendar({ holiday: ['12-25'] })],
  ['spec.holidays', calendar({ holidays: null })],
  ['spec.weekend', calendar({ weekend: '' })],
])(
  'a misspelt or blank %s is refused by the server under a lax client, and named in a file',
  async (field, manifest) => {
    await expect(store(manifest)).rejects.toThrow(/is invalid/);
    expect(faultsIn(manifest)).toEqual([field]);
  },
);

test('the server refuses nothing that the translation accepts', async () => {
  const oneOf = (...texts: string[]) => fc.constantFrom(...texts);
  const joined = (...parts: fc.Arbitrary<string>[]) => fc.tuple(...parts).map((each) => each.join(''));
  const maybe = (...parts: fc.Arbitrary<string>[]) => fc.oneof(oneOf(''), joined(...parts));
  const space = oneOf('', '', '', ' ', '\t', '\v', '\u00a0', '\u3000', '\ufeff', '\u2028');
  const loosely = (text: fc.Arbitrary<string>) => joined(space, fc.mixedCase(text), space);
  const number = (max: number) => joined(oneOf('', '0'), fc.nat(max).map(String));
  const dayName = fc
    .tuple(oneOf(...'sunday monday tuesday wednesday thursday friday saturday'.split(' ')), fc.nat(6))
    .map(([name, more]) => name.slice(0, 3 + more));
  const dayRange = joined(dayName, maybe(space, oneOf('-', '–'), space, dayName));
  const dayWord = joined(oneOf('work', 'rest'), space, oneOf('days'));
  const listOf = (item: fc.Arbitrary<string>) => fc.array(loosely(item), { minLength: 1, maxLength: 3 }).map(String);
  const clock = joined(number(24), oneOf(':00', ':59'), oneOf('', ':00', ':30', ':00.0', ':30.25'));
  const monthAndDay = (dash: fc.Arbitrary<string>) => joined(number(12), dash, number(31));
  const dash = oneOf('-', '/', '.');
  const year = fc.oneof(oneOf('2000', '2100', '2400'), fc.integer({ min: 2020, max: 2099 }).map(String));
  const date = joined(year, dash, fc.oneof(monthAndDay(dash), oneOf('02-29')));
  const offset = oneOf('', 'Z', '+08', '-0330', '+23:59');
  const instant = loosely(joined(date, maybe(fc.oneof(oneOf('T'), space), clock, space, offset)));
  const range = (day: fc.Arbitrary<string>) => loosely(joined(day, maybe(space, oneOf('..'), space, day)));
  const length = joined(oneOf('1', '02', '1.5'), space, oneOf('s', 'secs', 'min', 'hr', 'hours', 'day'), space);
  const aliases = ['UTC', 'Etc/GMT+5', 'US/Pacific', 'Asia/Kolkata', 'Europe/Kyiv', 'PRC', 'EST5EDT', 'GB-Eire'];
  const zones = [...Intl.supportedValuesOf('timeZone'), ...aliases];
  const kind = fc.mixedCase(oneOf('Deployment', 'StatefulSet', 'hpa', 'CronJob', 'DaemonSet', 'Rollout'));
  const apiVersion = fc.option(oneOf('v1', 'apps/v1', 'Apps/v1', 'extensions/v1beta1', 'a.io/v1'), { nil: undefined });

  const manifests = [
    listOf(fc.oneof(dayRange, dayWord)).map((days) => night({ days })),
    loosely(clock).map((end) => night({ end })),
    loosely(joined(dayName, oneOf('', ','), space, clock)).map((start) => night({ start, end: 'Mon 07:01' })),
    instant.map((from) => night({ from })),
    loosely(joined(length, maybe(length))).map((leadTime) => night({ leadTime })),
    listOf(dayRange).map((weekend) => calendar({ weekend })),
    loosely(date).map((validUntil) => calendar({ validUntil })),
    fc.oneof(range(date), range(monthAndDay(oneOf('-')))).map((day) => calendar({ holidays: [day] })),
    fc.record({ kind, apiVersion }).map((type) => target({ ...type, name: 'web' })),
    fc
      .tuple(fc.oneof(fc.mixedCase(oneOf(...zones)), loosely(oneOf(...zones))), oneOf('_', ' '))
      .map(([zone, gap]) => scaler({ timeZone: zone.replaceAll('_', gap) })),
    joined(space, oneOf('0'), space, oneOf(' 0'), space, oneOf('9 * * *', ' * * *'), space).map((text) =>
      cronRule({ schedule: text }),
    ),
  ].flatMap((arbitrary) => {
    const accepted = fc.sample(arbitrary, { seed: 1, numRuns: 60 }).filter((each) => faultsIn(each).length === 0);
    expect(accepted.length).toBeGreaterThan(5);
    return accepted;
  });

  const refused = await Promise.all(
    [...manifests, ...zones.map((timeZone) => scaler({ timeZone }))].map((manifest) =>
      store(manifest).then(
        () => [],
        (error) => [`${JSON.stringify(manifest.spec)}: ${error.message}`],
      ),
    ),
  );
  expect(refused.flat()).toEqual([]);
});

test('the largest objects fit the budget that the server gives to rules', async () => {
  const many = (count: number, make: (index: number) => unknown) => Array.from({ length: count }, (_, i) => make(i));
  const range = '2027-10-01..2027-10-07'.padEnd(40);
  const times = { days: 'Mon'.padEnd(100), from: '2027-01-01'.padEnd(40), until: '2028-01-01'.padEnd(40) };
  const selector = { matchExpressions: many(10, () => ({ key: 'a', operator: 'Exists' })) };
  const largest = [
    calendar({ holidays: many(3000, () => range), workdays: many(3000, () => range) }),
    schedule({
      windows: many(200, (index) => ({ ...NIGHT, ...times, name: `w${index}`, daysOfMonth: many(62, () => 1) })),
      targets: many(500, () => ({
        apiVersion: 'a.io/v1',
        kind: 'K'.repeat(63),
        selector,
        namespaceSelector: selector,
      })),
    }),
  ];
  for (const manifest of largest) await expect(store(manifest)).resolves.toMatchObject({ spec: manifest.spec });
});
