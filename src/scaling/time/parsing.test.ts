import { describe, expect, test } from 'vitest';
import { dayOf, monthOf, weekdayOf } from './civil.js';
import * as time from './index.js';

const { DAY, DEFAULT_CALENDAR, parseCalendar, parseCron, parseDuration, parseExclusion, parseZone } = time;

function failure(read: () => unknown) {
  try {
    read();
  } catch (error) {
    expect(error).toBeInstanceOf(time.TimeError);
    return { field: error.field, message: error.message };
  }
  throw new Error('It was accepted.');
}

test('dates agree with Date across two century years', () => {
  const wrong = [];
  for (let day = -400; day < 50_000; day++) {
    const date = new Date(day * DAY);
    const number = date.getUTCMonth() + 1;
    const built = dayOf(date.getUTCFullYear(), number, date.getUTCDate());
    if (built !== day || monthOf(day).number !== number || weekdayOf(day) !== date.getUTCDay()) wrong.push(day);
  }
  expect(wrong).toEqual([]);
});

describe('cron', () => {
  test.each([
    ['3/15 * * * * ?', '3,18,33,48 * * * * *'],
    ['/20 * * * ?', '0,20,40 * * * * *'],
    ['0 /1 * * ?', '0 * * * * *'],
    ['01 00 09 ? jan-Mar,December mon', '1 0 9 * 1,2,3,12 1'],
    [' 0\t0  9, 12 * * MON - FRI ', '0 0 9,12 * * 1-5'],
    ['0 0 0 * * 7', '0 0 0 * * 0'],
    ['0 0 0 * * FRI-SUN', '0 0 0 * * 0,5,6'],
    ['0 0 0 * * 7-2', '0 0 0 * * 0,1,2'],
    ['0 0 0 * * 1/2', '0 0 0 * * 1,3,5'],
    ['0 0 0 */10 */6 *', '0 0 0 1,11,21,31 1,7 *'],
    ['0 0 0 */1 * MON', '0 0 0 * * MON'],
    ['@yearly', '0 0 0 1 1 *'],
    ['@annually', '0 0 0 1 1 *'],
    ['@monthly', '0 0 0 1 * *'],
    ['@weekly', '0 0 0 * * 0'],
    [' @Daily ', '0 0 0 * * *'],
    ['@midnight', '0 0 0 * * *'],
    ['@hourly', '0 0 * * * *'],
    ['@every 20s', '0,20,40 * * * * *'],
    ['@every 60s', '0 * * * * *'],
    ['@every 0h15m0s', '0 0,15,30,45 * * * *'],
    ['@every 360m', '0 0 */6 * * *'],
    ['@every 24h', '0 0 0 * * *'],
  ])('"%s" is "%s"', (text, plain) => {
    expect(parseCron(text)).toEqual(parseCron(plain));
  });

  test.each([
    ['0 9 * * 1', 'Write "0 0 9 * * 1" if it is a crontab line, or "0 9 * * 1 *" if'],
    ['*/5 * * * *', 'ambiguous'],
    ['', 'does not have six fields'],
    ['@reboot', 'is not a descriptor'],
    ['@daily 9', 'is not a descriptor'],
    ['@every', 'is not a descriptor'],
    ['@every often', '"often" is not a duration'],
    ['@every 0s', 'does not fit the clock'],
    ['@every 1.5s', 'does not fit the clock'],
    ['@every 7m', 'does not fit the clock'],
    ['@every 90m', 'does not fit the clock'],
    ['@every 48h', 'does not fit the clock'],
    ['CRON_TZ=UTC 0 0 9 * * *', 'Put the zone in timeZone'],
    ['0 0 24 * * *', '"24" is not an hour. Write 0 to 23.'],
    ['0 0 0 0 * *', '"0" is not a day of the month'],
    ['0 0 0 * * 8', '"8" is not a day of the week'],
    ['0 0 0 * MON *', '"MON" is not a month'],
    ['0 0 0 L * *', 'L, W and # are not supported'],
    ['0 1,,2 0 * * *', '"" is not a minute'],
    ['*/0 * * * * *', 'step of 1 or more'],
    ['0 0 22-2 * * *', '22-23,0-2'],
    ['0 0 0 30 2 *', 'never runs'],
    ['0 0 0 31 4,6 ?', 'never runs'],
  ])('"%s" is refused', (text, message) => {
    expect(failure(() => parseCron(text)).message).toContain(message);
  });

  test('the suggested fix for a five-field exclusion covers whole minutes', () => {
    expect(failure(() => parseExclusion('* * 15 11 *')).message).toContain('"* * * 15 11 *" if it is a crontab line');
  });
});

describe('zones', () => {
  test.each([
    [' europe/BERLIN ', 'Europe/Berlin'],
    ['America/New York', 'America/New_York'],
    ['Asia/Kolkata', 'Asia/Kolkata'],
    ['utc', 'UTC'],
  ])('"%s" is %s', (text, name) => {
    expect(parseZone(text).name).toBe(name);
  });

  test.each(['', 'Mars/Olympus', 'CST', 'BST', '+08:00', 'UTC+8', 'Local'])('"%s" is refused', (text) => {
    expect(failure(() => parseZone(text)).message).toContain(`"${text}" is not an IANA time zone`);
  });

  test('a city in the wrong region gets its name', () => {
    expect(failure(() => parseZone('China/shanghai')).message).toContain('Write Asia/Shanghai.');
  });
});

describe('durations', () => {
  test.each([
    ['90s', '1m30s'],
    ['1H 30M', '1h30m'],
    ['1.5 hours', '1h30m'],
    ['2d', '2d'],
    ['0', '0s'],
  ])('"%s" is %s', (text, plain) => {
    expect(time.formatDuration(parseDuration(text))).toBe(plain);
  });

  test.each(['', '5', '-5m', '5ms', '1h30', '1 month', '99999d'])('"%s" is refused', (text) => {
    expect(failure(() => parseDuration(text)).message).toContain(`"${text}"`);
  });
});

test.each([
  [{}, undefined, 'has no time'],
  [{ start: '9:00' }, 'end', 'Give both'],
  [{ start: '9:00', end: '09:00:00' }, 'end', 'same time'],
  [{ start: '24:00', end: '9:00' }, 'start', 'Write 00:00'],
  [{ start: '9am', end: '17:00' }, 'start', '"9am" is not a time'],
  [{ start: '9:00', end: '24:01' }, 'end', '"24:01" is not a time'],
  [{ start: 'Fri 9:00', end: '17:00' }, 'end', 'has a weekday'],
  [{ start: 'Fri 9:00', end: 'Mon 9:00', days: 'Fri' }, 'days', 'Remove days'],
  [{ days: 'Mon-Fry' }, 'days', '"Mon-Fry" is not a day'],
  [{ daysOfMonth: [1, 0] }, 'daysOfMonth[1]', '0 is not a day of the month'],
  [{ from: '2027-02-29' }, 'from', 'not a date or time that exists'],
  [{ from: '01/02/2027' }, 'from', 'Write 2027-11-10'],
  [{ from: '2027-01-02', until: '2027-01-02' }, 'until', 'write the day after'],
])('the window %j is refused', (fields, field, message) => {
  expect(failure(() => time.parseWindowTime(fields, parseZone('UTC'), DEFAULT_CALENDAR))).toEqual({
    field,
    message: expect.stringContaining(message),
  });
});

test.each([
  [{ weekend: 'Sa-So' }, 'weekend', '"Sa-So"'],
  [{ holidays: ['12-25', '25-12'] }, 'holidays[1]', 'the month and day'],
  [{ holidays: ['12-25..2027-12-26'] }, 'holidays[0]', 'a range of two'],
  [{ workdays: ['2027-10-07..2027-10-01'] }, 'workdays[0]', 'Write 2027-10-01..2027-10-07'],
  [{ validUntil: '12-31' }, 'validUntil', '2027-12-31'],
])('the calendar %j is refused', (fields, field, message) => {
  expect(failure(() => parseCalendar(fields))).toEqual({ field, message: expect.stringContaining(message) });
});

test('a calendar is valid to the end of its last day', () => {
  const expiry = time.calendarExpiry(parseCalendar({ validUntil: '2027-12-31' }), parseZone('Asia/Shanghai'));
  expect(expiry).toBe(Date.parse('2027-12-31T16:00Z'));
});
