import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { CLOCK_CHANGES, readings } from '../../../test/inspect/brute-clock.js';
import { DAY, HOUR } from './civil.js';
import { parseCron, parseExclusion } from './cron.js';
import { latestRun, nextRun } from './cron-runs.js';
import { parseZone } from './zone.js';

const series = (cron: string, zone = 'UTC', exclusions: string[] = []) => ({
  cron: parseCron(cron),
  zone: parseZone(zone),
  exclusions: exclusions.map(parseExclusion),
});
const iso = (instant?: number) => instant && new Date(instant).toISOString().replace('.000', '');

function cronRuns(of, after: string, count: number) {
  let at = Date.parse(after);
  return Array.from({ length: count }, () => {
    at = nextRun(of, at)!;
    return iso(at);
  });
}

describe('clock changes', () => {
  test('a time in the gap runs once, when the gap ends', () => {
    expect(cronRuns(series('0 15,30 2 * * *', 'Europe/Berlin'), '2027-03-27T12:00Z', 2)).toEqual([
      '2027-03-28T01:00:00Z',
      '2027-03-29T00:15:00Z',
    ]);
  });

  test('a repeated time runs the first time only, wherever the search starts', () => {
    const rule = series('0 30 2 * * *', 'Europe/Berlin');
    expect(cronRuns(rule, '2027-10-30T12:00Z', 2)).toEqual(['2027-10-31T00:30:00Z', '2027-11-01T01:30:00Z']);
    expect(cronRuns(rule, '2027-10-31T01:10Z', 1)).toEqual(['2027-11-01T01:30:00Z']);
    expect(iso(latestRun(rule, 0, Date.parse('2027-10-31T01:10Z')))).toBe('2027-10-31T00:30:00Z');
  });

  test.each(['0 0 * * * *', '@hourly', '@every 1h', '0 0 0-23 * * *'])('%s runs in both repeated hours', (text) => {
    const rule = series(text, 'Europe/Berlin');
    expect(cronRuns(rule, '2027-10-30T23:30Z', 3)).toEqual([0, 1, 2].map((hour) => `2027-10-31T0${hour}:00:00Z`));
    expect(iso(latestRun(rule, 0, Date.parse('2027-10-31T01:59Z')))).toBe('2027-10-31T01:00:00Z');
  });

  test('a repeated run is the latest one months later, and an exclusion skips both runs', () => {
    const spring = Date.parse('2028-04-01T00:00Z');
    const rule = (exclusion: string) => series('0 30 * 31 10 *', 'Europe/Berlin', [exclusion]);
    expect(iso(latestRun(rule('* * 3-23 * * *'), 0, spring))).toBe('2027-10-31T01:30:00Z');
    expect(iso(latestRun(rule('* * 2-23 * * *'), 0, spring))).toBe('2027-10-30T23:30:00Z');
  });

  test.each(['* * 2 28 3 *', '* * 3 28 3 *'])('a run that the gap moves is skipped by %s', (exclusion) => {
    const rule = series('0 30 2 * * *', 'Europe/Berlin', [exclusion]);
    expect(cronRuns(rule, '2027-03-27T12:00Z', 1)).toEqual(['2027-03-29T00:30:00Z']);
  });
});

describe('exclusions', () => {
  const now = Date.parse('2027-01-01T00:00Z');

  test('a day is excluded from its first second to its last', () => {
    expect(cronRuns(series('* * * * * *', 'Asia/Shanghai', ['* * * 15 11 *']), '2027-11-14T15:59:58Z', 2)).toEqual([
      '2027-11-14T15:59:59Z',
      '2027-11-15T16:00:00Z',
    ]);
  });

  test('a rule that only several exclusions together cover never runs', () => {
    const rule = series('* * * * * *', 'Europe/Berlin', ['0-29 * * * * *', '30-59 * * * * 1-5', '30/1 * * * * 0,6']);
    expect(nextRun(rule, now)).toBeUndefined();
    expect(latestRun(rule, 0, now)).toBeUndefined();
  });

  test('what one rule has cached about a shared list hides no run from another', () => {
    const { exclusions, zone } = series('* * * * * *', 'UTC', [
      '0-29 * * * * *',
      '30-58 * * * * 0-6',
      '59 * 0-22 * * *',
    ]);
    const next = (cron: string) => iso(nextRun({ cron: parseCron(cron), exclusions, zone }, now));
    expect(['0-58 * * * * *', '5 * * * * *', '* * 4 * * *', '* 40 * * * *'].map(next)).toEqual([
      undefined,
      undefined,
      undefined,
      '2027-01-01T23:40:59Z',
    ]);
  });

  test('a month that is searched only in part is not taken for empty when it comes round again', () => {
    const rule = series('0 0 12 * * *', 'UTC', ['* * * * 2-12 *', '* * * 1-12,14-31 * *', '* * * * * 0-4,6']);
    expect(iso(nextRun(rule, Date.parse('2023-01-20T00:00Z')))).toBe('2034-01-13T12:00:00Z');
    expect(iso(latestRun(rule, 0, Date.parse('2034-01-10T00:00Z')))).toBe('2023-01-13T12:00:00Z');
  });

  test('the one second that is left in decades is found, in both directions', () => {
    const allBut = ['1-59 * * * * *', '* 1-59 * * * *', '* * 1-23 * * *', '* * * 1-28 * *', '* * * * 1,3-12 *'];
    const rule = series('* * * * * *', 'UTC', [...allBut, '* * * * * 1-6']);
    expect(cronRuns(rule, '2027-01-01T00:00Z', 4).map((at) => at.slice(0, 19))).toEqual(
      [2032, 2060, 2088, 2128].map((year) => `${year}-02-29T00:00:00`),
    );
    expect(iso(latestRun(rule, 0, now))).toBe('2004-02-29T00:00:00Z');
  });
});

describe('against a clock that is read every second', () => {
  const field = (min: number, max: number, stars: number) => {
    const all = Array.from({ length: max - min + 1 }, (_, index) => min + index);
    const value = fc.integer({ min, max });
    return fc.oneof(
      { weight: stars, arbitrary: fc.constant({ text: '*', values: all }) },
      fc.constant({ text: '*/2', values: all.filter((v) => (v - min) % 2 === 0) }),
      fc.subarray(all, { minLength: 1 }).map((values) => ({ text: values.join(','), values })),
      fc.tuple(value, value, fc.integer({ min: 1, max: 4 })).map(([a, b, step]) => {
        const [low, high] = [Math.min(a, b), Math.max(a, b)];
        const values = all.filter((v) => v >= low && v <= high && (v - low) % step === 0);
        return { text: `${low}-${high}/${step}`, values };
      }),
    );
  };
  const expression = fc
    .tuple(field(0, 59, 1), field(0, 59, 1), field(0, 23, 2), field(1, 31, 5), field(1, 12, 12), field(0, 6, 5))
    .map((fields) => {
      const [second, minute, hour, date, month, weekday] = fields.map(({ values }) => new Set(values));
      const [anyDate, anyWeekday] = [fields[3].text === '*', fields[5].text === '*'];
      const onDay = (r) =>
        anyDate ? weekday.has(r.weekday) : date.has(r.date) || (!anyWeekday && weekday.has(r.weekday));
      const matches = (r) =>
        second.has(r.second) && minute.has(r.minute) && hour.has(r.hour) && month.has(r.month) && onDay(r);
      return {
        text: fields.map(({ text }) => text).join(' '),
        matches,
        repeats: fields[2].text.startsWith('*') || hour.size === 24,
      };
    });

  test.each(CLOCK_CHANGES)('%s around %s', (zone, change) => {
    const start = Date.parse(change) - DAY / 2;
    const ticks = readings(zone, start, start + DAY + 2 * HOUR, 1000);
    const near = fc.integer({ min: -2 * HOUR, max: 2 * HOUR }).map((shift) => Date.parse(change) + shift);
    const instant = fc.oneof(near, fc.constant(Date.parse(change)), fc.integer({ min: start, max: start + DAY }));
    const limits = fc.array(fc.tuple(instant, instant), { minLength: 10 });

    const property = fc.property(expression, fc.array(expression, { maxLength: 4 }), limits, (rule, skips, pairs) => {
      const allowed = (reading) => !skips.some((skip) => skip.matches(reading));
      const due = (tick) => (rule.repeats ? [...tick.passed, tick.shown] : tick.passed);
      const expected = ticks
        .filter((tick) => due(tick).some((r) => rule.matches(r) && allowed(r)) && allowed(tick.shown))
        .map((tick) => tick.at);
      const texts = skips.map((skip) => skip.text);
      const subject = series(rule.text, zone, texts);
      for (const [after, upTo] of pairs) {
        const inside = (at) => at > after && at <= upTo;
        expect(nextRun(subject, after, upTo)).toBe(expected.find(inside));
        expect(latestRun(subject, after, upTo)).toBe(expected.findLast(inside));
      }
    });
    fc.assert(property, { seed: 2027, numRuns: 12 });
  });
});
