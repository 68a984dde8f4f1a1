import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { MONDAY, NOISES, office, SHAPES, sampled } from '../../../bench/suggest/synthetic.js';
import { DAY, HOUR, MINUTE, parseCalendar, parseZone } from '../../scaling/time/index.js';
import { loadBetween, suggest, targetNamed } from './index.js';

const BERLIN = parseZone('Europe/Berlin');
const WEB = { kind: 'Deployment', name: 'web' };
const DEFAULTS = { coverage: 0.95, maxWindows: 12, minReplicas: 1, perReplica: 1, zone: parseZone('UTC'), target: WEB };
const OFFICE = { name: 'weekday-daytime', days: 'Mon-Fri', start: '08:00', end: '18:00', replicas: 30 };

const exactly = (need: (moment: any) => number, sampling = {}) =>
  sampled(() => need, { days: 35, step: 30 * MINUTE, ...sampling });

function run(load, options = {}) {
  const { outcome, warnings } = suggest(load, { ...DEFAULTS, ...options }) as any;
  const { manifest = '{}', backtest, lastWeek } = outcome.candidate ?? {};
  return { ...outcome, warnings, backtest, lastWeek, spec: parse(manifest).spec };
}

describe('the schedule', () => {
  test.each([
    [8, MINUTE],
    [15, HOUR],
    [35, 30 * MINUTE],
  ])('for office hours is one window, from %i days with a step of %i ms', (days, step) => {
    const { type, spec } = run(exactly(office, { days, step }));
    expect(type).toBe('Schedule');
    expect(spec).toEqual({ timeZone: 'UTC', targets: [WEB], windows: [OFFICE], otherwise: { replicas: 6 } });
  });

  test('needs only a week', () => {
    const { type, backtest, warnings } = run(exactly(office, { days: 7, start: MONDAY + 5 * DAY }));
    expect([type, backtest.schedule.coverage]).toEqual(['Schedule', 1]);
    expect(warnings).toEqual([{ type: 'FewWeeks', fitted: 7 * DAY }]);
  });

  test('has one window over midnight for a brief job, although coverage alone would let it go', () => {
    const { type, spec, backtest } = run(exactly(({ hour }) => (hour >= 23.5 || hour < 0.5 ? 40 : 5)));
    expect([type, spec.windows]).toEqual(['Schedule', [{ name: 'night', start: '23:30', end: '00:30', replicas: 40 }]]);
    expect(backtest.schedule).toEqual({ coverage: 1, replicaHours: 7 * (23 * 5 + 40), shortHours: 0 });
  });

  test('groups the days that behave alike', () => {
    const { spec } = run(exactly((moment) => office({ ...moment, weekday: (moment.weekday + 1) % 7 })));
    expect(spec.windows).toEqual([{ ...OFFICE, name: 'mon-thu-sun-daytime', days: 'Mon-Thu, Sun' }]);
  });

  test('does not set a day apart for its noise', () => {
    const { spec } = run(sampled(SHAPES['office hours'], { days: 35 }));
    expect(spec.windows).toEqual([{ ...OFFICE, replicas: expect.any(Number) }]);
  });

  test('gives an incident no window', () => {
    const { spec } = run(exactly((moment) => (moment.day >= 12.5 && moment.day < 12.6 ? 900 : office(moment))));
    expect(spec.windows).toEqual([OFFICE]);
  });

  test('learns holidays as rest days, and is scored with them', () => {
    const holidays = [2, 10, 30];
    const load = exactly((moment) => (holidays.includes(Math.floor(moment.day)) ? 6 : office(moment)));
    const days = parseCalendar({ holidays: ['2027-01-06', '2027-01-14', '2027-02-03'] });
    const { spec, backtest } = run(load, { calendar: { name: 'works', days } });
    expect(spec).toMatchObject({
      calendar: 'works',
      windows: [{ ...OFFICE, name: 'workday-daytime', days: 'Workdays' }],
    });
    expect(backtest.schedule.replicaHours).toBe(168 * 6 + 4 * 10 * 24);
  });

  test.each([1, 3, 12])('has at most %i windows, and covers a noisy week that it has not seen', (maxWindows) => {
    const { spec, backtest } = run(sampled(SHAPES.wave, { days: 35, step: 30 * MINUTE }), { maxWindows });
    expect(spec.windows.length).toSatisfy((count) => count >= 1 && count <= maxWindows);
    expect(backtest.schedule.coverage).toBeGreaterThan(0.93);
    expect(backtest.schedule.replicaHours).toBeLessThan(backtest.sameCoverage.replicaHours);
  });

  test.each(['tiny counts', 'huge counts', 'spikes', 'growth of 5% a week'])('fits a load with %s', (shape) => {
    const { type, backtest } = run(sampled(SHAPES[shape], { days: 35, step: HOUR }));
    expect(type).toBe('Schedule');
    expect(backtest.schedule.coverage).toBeGreaterThan(0.9);
  });

  test('is larger for a higher coverage', () => {
    const load = sampled(SHAPES.wave, { days: 22, step: HOUR });
    const [low, high] = [0.7, 1].map((coverage) => run(load, { coverage }).backtest.schedule);
    expect(low.coverage).toSatisfy((coverage) => coverage > 0.65 && coverage < 0.92);
    expect(high.coverage).toBeGreaterThan(0.98);
    expect(high.replicaHours).toBeGreaterThan(low.replicaHours);
  });

  test('goes to zero only if that is allowed, and rounds a need up but not for an error of division', () => {
    const load = exactly((moment) => (office(moment) === 30 ? 2.1 : 0));
    expect(run(load, { perReplica: 0.7 }).spec).toMatchObject({
      windows: [{ replicas: 3 }],
      otherwise: { replicas: 1 },
    });
    const { spec } = run(load, { perReplica: 1, minReplicas: 0 });
    expect(spec).toMatchObject({ windows: [{ replicas: 3 }], otherwise: { replicas: 0 } });
  });

  test('under an HPA has floors that are no lower than its min, and says where the need passes its max', () => {
    const { spec, warnings } = run(exactly(office), { target: { ...WEB, autoscaler: { min: 8, max: 20 } } });
    expect([spec.windows[0].atLeast, spec.otherwise]).toEqual([30, { atLeast: 8 }]);
    expect(warnings).toEqual([
      { type: 'AboveMax', max: 20, peak: 30, length: 250 * HOUR },
      { type: 'RaisesMax', max: 20, size: 30 },
    ]);
  });
});

describe('the backtest', () => {
  test('follows the wall clock over a clock change, and counts the lead time', () => {
    const load = exactly(office, { zone: BERLIN, start: Date.UTC(2027, 1, 25) });
    const { spec, backtest, lastWeek } = run(load, { zone: BERLIN, leadTime: 15 * MINUTE });
    expect(spec.windows).toEqual([{ ...OFFICE, leadTime: '15m' }]);
    const openings = lastWeek.steps
      .filter(({ replicas }) => replicas === 30)
      .map(({ at }) => new Date(at).toISOString());
    expect(openings.slice(1, 3)).toEqual(['2027-03-26T06:45:00.000Z', '2027-03-29T05:45:00.000Z']);
    expect(backtest.schedule).toEqual({ coverage: 1, replicaHours: 168 * 6 + 5 * 10.25 * 24, shortHours: 0 });
    expect(backtest.sameCoverage).toMatchObject({ replicas: 30, replicaHours: 168 * 30 });
  });

  test('leaves the last week out, although the printed schedule learns from it', () => {
    const { spec, backtest, warnings } = run(exactly((moment) => office(moment) + (moment.day >= 28 ? 4 : 0)));
    expect(spec.windows[0].replicas).toBeGreaterThan(OFFICE.replicas);
    expect(backtest).toMatchObject({ from: MONDAY + 28 * DAY, schedule: { coverage: 0, shortHours: 4 * 168 } });
    expect(warnings).toContainEqual({ type: 'CoverageMissed', coverage: 0, asked: 0.95 });
  });
});

describe('there is no schedule', () => {
  test.each(Object.keys(NOISES))('for noise: %s', (noise) => {
    const sampling = fc.record({
      seed: fc.nat(),
      days: fc.integer({ min: 7, max: 35 }),
      step: fc.constantFrom(HOUR / 2, HOUR),
    });
    const getsNone = fc.property(
      sampling,
      (each) => void expect(run(sampled(NOISES[noise], each)).type).not.toBe('Schedule'),
    );
    fc.assert(getsNone, { seed: 1, numRuns: 10 });
  });

  test.each([
    ['NoPattern', exactly(() => 7)],
    ['NoPattern', exactly(() => 0)],
    ['NoPattern', exactly(({ day }) => 10 + 1.37 * day)],
    ['SmallSaving', exactly(({ hour }) => (hour < 6 ? 97 : 100))],
    ['NotLately', exactly((moment) => (moment.day >= 28 ? 6 : office(moment)))],
    ['TooLittleData', exactly(office, { days: 6.9 })],
    ['TooLittleData', { times: [MONDAY], values: [1] }],
    ['TooLittleData', { times: [], values: [] }],
    ['TooCoarse', exactly(office, { step: DAY })],
    ['TooLarge', exactly(() => 1e12)],
  ])('with the outcome %s (%#)', (type, load) => {
    expect(run(load).type).toBe(type);
  });
});

test('it warns of gaps, of a short or stale history, and of a trend', () => {
  const whole = exactly(office, { days: 28 });
  const [before, after] = [loadBetween(whole, 0, MONDAY + 8 * DAY), loadBetween(whole, MONDAY + 10 * DAY, Infinity)];
  const load = { times: [...before.times, ...after.times], values: [...before.values, ...after.values] };
  const { spec, warnings } = run(load, { asked: { length: 35 * DAY, until: MONDAY + 30 * DAY } });
  expect(spec.windows).toEqual([OFFICE]);
  expect(warnings).toEqual([
    { type: 'ShortHistory', length: 28 * DAY, asked: 35 * DAY },
    { type: 'Stale', since: MONDAY + 28 * DAY },
    { type: 'Gaps', count: 1, length: 2 * DAY, longest: { from: MONDAY + 8 * DAY, to: MONDAY + 10 * DAY } },
  ]);
  const growing = run(exactly((moment) => 10 * office(moment) * 1.05 ** (moment.day / 7), { step: HOUR }));
  expect(growing.warnings).toContainEqual({ type: 'Trend', weeklyFactor: expect.closeTo(1.05, 2) });
});

test('a target is named without a cluster as kubectl or a plan names it', () => {
  expect(targetNamed('sts/db', 'shop')).toEqual({ kind: 'StatefulSet', name: 'db', namespace: 'shop' });
  expect(targetNamed('ops/deployments.apps/web', 'shop')).toEqual({ ...WEB, namespace: 'ops' });
  expect(targetNamed('Widget.example.com/w', undefined)).toEqual({
    kind: 'Widget',
    apiVersion: 'example.com/v1',
    name: 'w',
  });
  expect(() => targetNamed('cronjob/report', undefined)).toThrow('only runs or sleeps');
  expect(() => targetNamed('deplyo/web', undefined)).toThrow('"deplyo" is not a kind');
  for (const text of ['web', 'deploy/a"b', 'deploy/']) expect(() => targetNamed(text, undefined)).toThrow('KIND/NAME');
});
