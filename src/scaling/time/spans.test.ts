import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { CLOCK_CHANGES, readings } from '../../../test/inspect/brute-clock.js';
import { DEFAULT_CALENDAR, parseCalendar } from './calendar.js';
import { DAY, MINUTE } from './civil.js';
import { spansBetween } from './spans.js';
import { parseWindowTime } from './window.js';
import { parseZone } from './zone.js';

function spans(fields, from: string, to: string, calendar = DEFAULT_CALENDAR, zone = 'UTC') {
  const time = parseWindowTime(fields, parseZone(zone), calendar);
  const short = (at) => (Number.isFinite(at) ? new Date(at).toISOString().slice(5, 16) : at);
  return [...spansBetween(time, Date.parse(from), Date.parse(to))].map((s) => `${short(s.start)} ${short(s.end)}`);
}
const dates = (fields, from, to, calendar?) => spans(fields, from, to, calendar).map((span) => span.slice(0, 5));

test('Friday’s night ends on Saturday, and none opens on Saturday', () => {
  expect(spans({ start: '20:00', end: '7:00', days: 'Mon-Fri' }, '2027-01-09', '2027-01-11')).toEqual([
    '01-08T20:00 01-09T07:00',
  ]);
});

test.each([
  ['Sun-Fri', 6],
  ['Fri-Mon', 4],
  [' mon , WEDNESDAY', 2],
  ['Tue – Thurs', 3],
  ['rest days', 2],
  ['WORKDAYS, sat', 6],
])('days "%s" are %i a week', (days, count) => {
  expect(dates({ start: '9:00', end: '24:00', days }, '2027-01-04', '2027-01-11')).toHaveLength(count);
});

test.each([
  ['Fri 19:00', 'Mon 07:00', '01-08T19:00 01-11T07:00'],
  ['sat 00:00', 'SUN 24:00', '01-09T00:00 01-11T00:00'],
  ['Fri 19:00', 'Fri 07:00', '01-08T19:00 01-15T07:00'],
  ['Sun 00:00', 'Sat 24:00', '01-10T00:00 01-17T00:00'],
])('%s to %s is found whole from inside', (start, end, span) => {
  expect(spans({ start, end }, '2027-01-10T12:00Z', '2027-01-10T13:00Z')).toEqual([span]);
});

test('daysOfMonth counts among the days that match', () => {
  const calendar = parseCalendar({ holidays: ['2027-10-01..2027-10-07'], workdays: ['2027-10-31'] });
  expect(dates({ daysOfMonth: [-2, -1] }, '2028-02-01', '2028-03-01')).toEqual(['02-28', '02-29']);
  expect(dates({ days: 'Workdays', daysOfMonth: [1, -1] }, '2027-10-01', '2027-11-01', calendar)).toEqual([
    '10-08',
    '10-31',
  ]);
});

test('yearly holidays may wrap round New Year, and 02-29 is no day of a common year', () => {
  const calendar = parseCalendar({ weekend: 'None', holidays: ['12-31 .. 01-02', '02-29'], workdays: ['2028-01-02'] });
  expect(dates({ days: 'RestDays' }, '2027-01-01', '2028-04-01', calendar).join(' ')).toBe(
    '01-01 01-02 12-31 01-01 02-29',
  );
});

test('from and until stand alone, or cut a recurring window', () => {
  const week = ['2027-01-01', '2027-01-08', DEFAULT_CALENDAR, 'Asia/Shanghai'] as const;
  expect(spans({ from: '2027-01-02', until: '2027-01-03T01:00:00-05:00' }, ...week)).toEqual([
    '01-01T16:00 01-03T06:00',
  ]);
  expect(spans({ until: '2027-01-02 08:00' }, ...week)).toEqual(['-Infinity 01-02T00:00']);
  expect(spans({ start: '9:00', end: '19:00', from: '2027-01-02T10:00', until: '2027-01-03T12:00' }, ...week)).toEqual([
    '01-02T02:00 01-02T11:00',
    '01-03T01:00 01-03T04:00',
  ]);
});

test('the search for a window that never opens ends', () => {
  const time = parseWindowTime({ days: 'Mon', daysOfMonth: [6] }, parseZone('Europe/Berlin'), DEFAULT_CALENDAR);
  expect([...spansBetween(time, Date.parse('2027-01-01'), Infinity)]).toEqual([]);
});

describe('against a clock that is read every quarter of an hour', () => {
  const STEP = 15 * MINUTE;
  const NAMES = ['Sun', 'Mon', 'Tue', 'Wed', 'Thu', 'Fri', 'Sat'];
  const clock = (quarter: number) => `${Math.floor(quarter / 4)}:${String((quarter % 4) * 15).padStart(2, '0')}`;
  const dateOf = (wall: number) => new Date(wall).toISOString().slice(0, 10);
  const quarter = fc.oneof(fc.nat(14), fc.nat(95));
  const weekday = fc.nat(6);

  /** Walks the clock with a switch that each opening turns on and each closing turns off. */
  function check(zone: string, change: string, windows: fc.Arbitrary<any>) {
    const middle = Date.parse(change);
    const ticks = readings(zone, middle - 12 * DAY, middle + 12 * DAY, STEP);
    const offset = fc.oneof(fc.integer({ min: -8, max: 8 }), fc.integer({ min: -300, max: 300 }));
    const property = fc.property(windows, offset, fc.nat(300), (window, shift, length) => {
      const all = [];
      let start: number | undefined;
      for (const { at, passed } of ticks) {
        for (const reading of passed) {
          if (start !== undefined && window.closes(reading)) {
            if (at > start) all.push({ start, end: at });
            start = undefined;
          }
          if (window.opens(reading)) start = at;
        }
      }
      const [from, to] = [middle + shift * STEP, middle + (shift + length + 1) * STEP];
      const time = parseWindowTime(window.fields, parseZone(zone), parseCalendar(window.calendar ?? {}));
      expect([...spansBetween(time, from, to)]).toEqual(all.filter((span) => span.end > from && span.start < to));
    });
    fc.assert(property, { seed: 2027, numRuns: 60 });
  }
  const at = (reading, quarters: number) => reading.hour * 4 + reading.minute / 15 === quarters % 96;

  test.each(CLOCK_CHANGES)('weekly, in %s around %s', (zone, change) => {
    const windows = fc
      .tuple(weekday, quarter, weekday, quarter)
      .filter(([a, b, c, d]) => a !== c || b !== d)
      .map(([startDay, start, endDay, end]) => ({
        fields: { start: `${NAMES[startDay]} ${clock(start)}`, end: `${NAMES[endDay]} ${clock(end)}` },
        opens: (reading) => reading.weekday === startDay && at(reading, start),
        closes: (reading) => reading.weekday === endDay && at(reading, end),
      }));
    check(zone, change, windows);
  });

  test.each(CLOCK_CHANGES)('daily, with a calendar, in %s around %s', (zone, change) => {
    const nearby = fc.array(fc.integer({ min: -4, max: 4 }).map((days) => dateOf(Date.parse(change) + days * DAY)));
    const position = fc.constantFrom(1, 2, 3, 5, 7, 8, -1, -2, -3, -4);
    const windows = fc
      .record({
        start: quarter,
        end: fc.oneof(quarter, fc.constant(96)),
        days: fc.subarray([...NAMES, 'Workdays', 'RestDays'], { minLength: 1 }),
        daysOfMonth: fc.option(fc.array(position, { minLength: 1 }), { nil: undefined, freq: 2 }),
        holidays: nearby,
        workdays: nearby,
      })
      .filter(({ start, end }) => start !== end)
      .map(({ start, end, days, daysOfMonth, holidays, workdays }) => {
        const counts = (wall: number) => {
          const name = NAMES[new Date(wall).getUTCDay()];
          const works = workdays.includes(dateOf(wall)) || !(holidays.includes(dateOf(wall)) || name[0] === 'S');
          return days.includes(name) || days.includes(works ? 'Workdays' : 'RestDays');
        };
        const chosen = ({ wall, date }) => {
          const month = Array.from({ length: 31 }, (_, index) => wall + (index + 1 - date) * DAY).filter(
            (other) => dateOf(other).slice(0, 7) === dateOf(wall).slice(0, 7) && counts(other),
          );
          return daysOfMonth.some((n) => month[n > 0 ? n - 1 : month.length + n] === wall);
        };
        return {
          fields: { start: clock(start), end: clock(end), days: days.join(','), daysOfMonth },
          calendar: { holidays, workdays },
          opens: (reading) => at(reading, start) && (daysOfMonth ? chosen(reading) : counts(reading.wall)),
          closes: (reading) => at(reading, end),
        };
      });
    check(zone, change, windows);
  });
});
