import fc from 'fast-check';
import { expect, test } from 'vitest';
import { DEFAULT_CALENDAR, MINUTE, nextRun, parseCron, parseWindowTime, parseZone, spansBetween } from './index.js';

const spans = (fields: any, from: string, to: string, zone = 'UTC') =>
  [...spansBetween(parseWindowTime(fields, parseZone(zone), DEFAULT_CALENDAR), Date.parse(from), Date.parse(to))].map(
    ({ start, end }) => [start, end].map((at) => new Date(at).toISOString().slice(5, 16)).join(' '),
  );

test('an opening is whole, and a second run of either expression changes nothing', () => {
  const fields = { opens: '0 19,22 * * FRI', closes: '0 7 * * MON-FRI' };
  expect(spans(fields, '2027-01-03T12:00Z', '2027-01-09T00:00Z')).toEqual([
    '01-01T19:00 01-04T07:00',
    '01-08T19:00 01-11T07:00',
  ]);
});

test('from and until bound it', () => {
  const fields = { opens: '@daily', closes: '0 6 * * *', from: '2027-01-04T03:00', until: '2027-01-05T02:00' };
  expect(spans(fields, '2027-01-01T00:00Z', '2027-02-01T00:00Z')).toEqual([
    '01-04T03:00 01-04T06:00',
    '01-05T00:00 01-05T02:00',
  ]);
});

test('a year of ties is passed over', () => {
  const fields = { opens: '* * * * *', closes: '* * * 1-11 *' };
  expect(spans(fields, '2027-01-01T00:00Z', '2028-06-01T00:00Z')).toEqual(['12-01T00:00 01-01T00:00']);
});

test.each([
  [{ opens: '0 9 * * *' }, /no closes/],
  [{ opens: '0 0 9 * * *', closes: '0 17 * * *' }, /does not have five fields/],
  [{ opens: '0 25 * * *', closes: '0 17 * * *' }, /In "0 25 \* \* \*"/],
  [{ opens: 'TZ=UTC 0 9 * * *', closes: '0 17 * * *' }, /timeZone/],
  [{ opens: '0 9 * * MON', closes: '0 * * * *' }, /never opens/],
  [{ opens: '0 9 30 2 *', closes: '0 17 * * *' }, /never runs/],
  [{ opens: '0 9 * * *', closes: '0 17 * * *', days: 'Mon' }, /Remove days/],
])('%j is refused', (fields, message) => {
  expect(() => spans(fields, '2027-01-01', '2027-01-02')).toThrow(message);
});

test('it is open exactly while the latest run of opens is later than that of closes, across clock changes', () => {
  const line = fc
    .tuple(
      fc.constantFrom('0', '30', '*/30'),
      fc.constantFrom('2', '3', '*', '*/3', '1-2', '9,17'),
      fc.constantFrom('*', 'SUN', 'MON-FRI'),
    )
    .map(([minute, hour, day]) => `${minute} ${hour} * * ${day}`);
  const zone = parseZone('Europe/Berlin');
  const runsOf = (text: string, from: number, to: number) => {
    const series = { cron: parseCron(`0 ${text}`), exclusions: [], zone };
    const runs = new Set<number>();
    for (let at = nextRun(series, from, to); at !== undefined; at = nextRun(series, at, to)) runs.add(at);
    return runs;
  };
  const days = fc.constantFrom('2027-03-26T00:00Z', '2027-10-29T00:00Z').map(Date.parse);
  const property = fc.property(line, line, days, (opens, closes, from) => {
    const [start, to] = [from - 8 * 1440 * MINUTE, from + 4 * 1440 * MINUTE];
    const [opened, closed] = [runsOf(opens, start - 1, to), runsOf(closes, start - 1, to)];
    const usualOnly = runsOf(opens, 0, 7 * 1440 * MINUTE);
    fc.pre([...usualOnly].some((at) => !runsOf(closes, at - 1, at).size));
    const found = [...spansBetween(parseWindowTime({ opens, closes }, zone, DEFAULT_CALENDAR), from, to)];
    let isOpen = false;
    for (let at = start; at < to; at += 30 * MINUTE) {
      isOpen = !closed.has(at) && (isOpen || opened.has(at));
      if (at >= from)
        expect(
          found.some((span) => span.start <= at && at < span.end),
          new Date(at).toISOString(),
        ).toBe(isOpen);
    }
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});
