import { expect, test } from 'vitest';
import { parseZone } from '../../../scaling/time/index.js';
import { readCsv } from './read.js';

const read = (text: string, options = {}) =>
  readCsv({ name: 'load.csv', text }, { zone: parseZone('Europe/Berlin'), ...options });
const utcTimes = (text: string) => read(text).load.times.map((at) => new Date(at).toISOString().slice(11, 16));

const CLEAN = { times: [Date.UTC(2027, 0, 13, 12), Date.UTC(2027, 0, 13, 23)], values: [1234.5, 20] };

test.each([
  ['clean', 'time,value\n2027-01-13T12:00:00Z,1234.5\n2027-01-13T23:00:00Z,20\n'],
  ['without a header', '2027-01-13T13:00+01:00,1234.5\r2027-01-13T18:00-0500,2e1'],
  [
    'from Grafana',
    'sep=,\r\n"Time","sum(x{a=""b""})"\r\n2027-01-13 13:00:00,1.2345K req/s\r\n2027-01-14 00:00:00,20 req/s',
  ],
  ['German', 'Bericht\n\nZeit;Wert\n13.01.2027 13:00;1.234,5\n;\n14.01.2027;20\nSumme;1254,5\n'],
  ['French', 'Date;Heure;Valeur\n13/01/2027;13:00;1\u202f234,5\n14/01/2027;00:00;20\n'],
  ['American', 'Time,Load\n1/13/27 1:00 PM,"1,234.50"\n1/14/27 12:00 AM,20\n'],
  ['with month names', 'v\tt\n1234.5\tJan 13, 2027 13:00\n20\tThu, 14 Jan 2027 00:00\n'],
  ['in epoch seconds, newest first', 'Exported,2027-02-01\nt,v\n1799881200,20\n1799841600,1234.5\n'],
  ['in epoch milliseconds', '1799841600000 1234.5\n1799881200000 20\n'],
  ['in serial days', 't;v\n46400,5416666667;1234,5\n46401;20\n'],
  ['in UTC by its header', 'Time (UTC),v\n2027-01-13 12:00,1234.5\n2027-01-13 23:00,20\n'],
  ['with an index and labels', ',t,app,v\n0,2027-01-13 13:00,"a\nb",1234.5\n1,2027-01-14 00:00,c,20\n'],
  ['of two exports', 't,v\n2027-01-13 13:00,1234.5\n# more\nt,v\n2027-01-13 13:00,1234.5\n2027-01-14 00:00,20\n'],
  ['with holes', 't,v\n2027-01-13 13:00,1234.5\n2027-01-13 14:00,\n2027-01-13 15:00,#DIV/0!\n2027-01-14 00:00,20\n'],
])('a file %s gives the same load', (_, text) => {
  expect(read(text).load).toEqual(CLEAN);
});

test('the hour that the clocks repeat is told apart by the order of the rows', () => {
  const file = (clocks: string[]) => clocks.map((clock, row) => `2027-10-31 ${clock},${row}`).join('\n');
  const asItWent = ['01:30', '02:00', '02:30', '02:00', '02:30', '03:00'];
  const instants = ['23:30', '00:00', '00:30', '01:00', '01:30', '02:00'];
  for (const clocks of [asItWent, asItWent.toReversed(), asItWent.toSorted()]) {
    expect(utcTimes(file(clocks))).toEqual(instants);
  }
  expect(read(file(asItWent)).load.values).toEqual([0, 1, 2, 3, 4, 5]);
  expect(read(file(asItWent.toReversed())).load.values).toEqual([5, 4, 3, 2, 1, 0]);
});

const SERIES = 't,eu,us\n2027-01-13 13:00,5,20\n2027-01-13 14:00,30,\n';

test.each([
  ['t,v\n\n01/02/2027 09:00,1\n', /:3: "01\/02\/2027 09:00" is ambiguous.*--date-order dmy.*--date-order mdy/],
  ['t;v\n2027-01-13;987\n2027-01-14;1.234\n', /:3: "1.234" is ambiguous.*--decimal-mark point.*--decimal-mark comma/],
  ['t;v\n2027-01-13;1,5\n2027-01-14;1.5\n', /:3: "1.5" is not a number with ","/],
  [SERIES, /:2: The value is ambiguous.* 2 \("eu"\) or 3 \("us"\).*--column/],
  ['t,v\n2027-03-28 02:30,1\n', /:2: The clocks in Europe\/Berlin skipped.*--file-time-zone/],
  ['t,v\n2027-01-13,1\n2027-01-13,2\n', /:3: "2027-01-13" has another value on line 2/],
  ['t,v\n2027-01-13,1,5\n2027-01-14,2,5\n', /:2: The row has 3 cells.*put it in quotes/],
  ['t,v\n2027-01-13,1\nsoon,2\n2027-01-14,1\n', /:3: "soon" is not a time/],
  ['t,v\n2027-01-13,1\n2027-02-30,1\n', /:3: "2027-02-30" is not a date that exists/],
  ['t,v\n2027-01-13,1\n2027-01-14,"2\n2027-01-15,1\n', /:3: A quote is not closed/],
  ['t,v\n2027-01-13,5 min\n2027-01-14,2 s\n', /:3: "2 s" is not in min/],
  ['t,v\n2027-01-13,-1\n', /:2: "-1" is below zero/],
  ['t,v\n2027-01-13,about 5\n', /:2: "about 5" is not a number/],
  ['t,v\n2027-01-13,\n', /No row has a value/],
  ['t,v\n', /has both a time and a value/],
  ['t\0,\0v\0', /Save it as UTF-8/],
  ['', /It is empty/],
])('%j is refused, with its line and the way out', (text, message) => {
  expect(() => read(text)).toThrow(message);
});

test('a line that would take too much memory is refused', () => {
  expect(() => read(`2027-01-13,1\n2027-01-14${','.repeat(100_000)}`)).toThrow(/:2: The line has more than 100000/);
});

test('the flags that a refusal names settle it', () => {
  const day = (dateOrder: string) => read('01/02/2027 00:00Z,1', { dateOrder }).load.times;
  expect([day('dmy'), day('mdy')]).toEqual([[Date.UTC(2027, 1, 1)], [Date.UTC(2027, 0, 2)]]);
  const value = (decimalMark: string) => read('2027-01-14;1.234', { decimalMark }).load.values;
  expect([value('.'), value(',')]).toEqual([[1.234], [1234]]);
  expect(read(SERIES, { columns: ['US'] }).load.values).toEqual([20]);
  expect(read(SERIES, { columns: ['eu', '3'] }).load.values).toEqual([25, 30]);
  expect(() => read(SERIES, { columns: ['asia'] })).toThrow('No column of values is named "asia"');
  expect(read('2027-03-28 02:30,1', { fileZone: parseZone('UTC') }).load.times).toEqual([Date.UTC(2027, 2, 28, 2, 30)]);
});

test.each([
  ['250m', 0.25],
  ['3 MiB/s', 3 * 2 ** 20],
  ['45%', 45],
  ['1.5 Mil', 1.5e6],
  ['7 min', 7],
  ["1'234.5", 1234.5],
  ['1.234.567', 1_234_567],
  ['９１６', 916],
])('%s is %d', (cell, value) => {
  expect(read(`1799841600000000000;${cell}`).load).toEqual({ times: CLEAN.times.slice(0, 1), values: [value] });
});

test('what was assumed or left out is noted', () => {
  const { load, notes } = read('t,v\n2027-01-13,1.500 KiB\n2027-01-14,NaN\nTotal,3\n');
  expect(load.values).toEqual([1536]);
  expect(notes).toMatchObject([
    { type: 'Footer', line: 4, count: 1 },
    { type: 'LocalTimes', zone: { name: 'Europe/Berlin' } },
    { type: 'Unit', unit: 'B' },
    { type: 'DecimalAssumed', cell: '1.500 KiB' },
    { type: 'NoValue', count: 1 },
  ]);
});

const withValues = (...cells: string[]) => cells.map((cell, row) => `2027-01-13 0${row}:00;${cell}`).join('\n');

test.each([
  [
    ['308', '1,72 Tsd.', '1,5 Mio.'],
    [308, 1720, 1.5e6],
  ],
  [
    ['0', '5 req/s'],
    [0, 5],
  ],
  [
    ['250m', '2'],
    [0.25, 2],
  ],
])('the values %j are on one scale', (cells, values) => {
  expect(read(withValues(...cells)).load.values).toEqual(values);
});

test.each([
  [['308M', '1.72B'], /:2: "1.72B" ends in "B" and "308M" does not/],
  [['2 mil', '900'], /:1: "2 mil" ends in "mil"/],
  [['308k', '1.7m'], /:2: "1.7m" is ambiguous/],
  [['1731', '03. Mai'], /:2: "03. Mai" is a date/],
])('the values %j are refused', (cells, message) => {
  expect(() => read(withValues(...cells))).toThrow(message);
});

const withDates = (...dates: string[]) => dates.map((date) => `${date} 00:00Z,1`).join('\n');

test.each([
  [['11.11.2026', '11.12.2026', '11.13.2026'], undefined],
  [['11.11.2026', '11.12.2026', '11/13/2026'], 'mdy'],
  [['11.11.2026', '12.11.2026', '11/13/2026'], undefined],
  [['26.11.11', '26.11.12', '26.11.13'], 'ymd'],
  [['26/11/11', '26/11/12', '26/11/13'], undefined],
  [['11/11/26', '12/11/26', '13/11/26'], undefined],
  [['26-Nov-11', '26-Nov-12', '26-Nov-13'], undefined],
])('%j with the order %s are days that follow each other', (dates, dateOrder) => {
  const times = [11, 12, 13].map((date) => Date.UTC(2026, 10, date));
  expect(read(withDates(...dates), { dateOrder }).load.times).toEqual(times);
});

test.each([
  [['26/11/02'], /:1: .* is ambiguous.*--date-order dmy.*--date-order ymd/],
  [['11.02.2026', '11.03.2026', '11/13/2026'], /:1: .* is ambiguous.*--date-order mdy/],
  [['2026-11-11', '2026-12-11', '11/13/2026'], /:2: The dates have several forms.*swapped/],
])('the dates %j are refused', (dates, message) => {
  expect(() => read(withDates(...dates))).toThrow(message);
});

test('a column whose numbers begin late is not passed over', () => {
  const rows = Array.from({ length: 300 }, (_, row) => `${1799841600 + row * 60},3,${row < 200 ? 'no value' : 300}`);
  expect(() => read(['t,old,new', ...rows].join('\n'))).toThrow(/ambiguous.* 2 \("old"\) or 3 \("new"\)/);
});

test.each([
  't (UTC+02:00),v\n2027-01-13 14:00,1234.5\n2027-01-14 01:00,20',
  't (PST),v\n2027-01-13 04:00,1234.5\n2027-01-13 15:00,20',
  'd,t [Asia/Tokyo],v\n2027-01-13,21:00,1234.5\n2027-01-14,08:00,20',
  't,x,v\n2027-01-13 04:00,-08:00,1234.5\n2027-01-13 16:00,-07:00,20',
  't,tz,v\n2027-01-13 21:00,Asia/Tokyo,1234.5\n2027-01-13 23:00,UTC,20',
  't,zone,v\n2027-01-13 13:00,eu-west-1a,1234.5\n2027-01-14 00:00,eu-west-1a,20',
  't,v\n2027-01-13 13:00:00 CET,1234.5\n2027-01-13 6:00 PM EST,20',
])('%j is read in the zone that it states', (text) => {
  expect(read(text).load).toEqual(CLEAN);
});

test.each([
  ['t,v\n2027-07-13 13:00 CST,1', /:2: "CST" does not name one time zone.*--file-time-zone/],
  ['t (IST),v\n2027-07-13 13:00,1', /"IST" does not name one time zone/],
  ['t (CET),v\n2027-07-13 13:00,1', /:2: The header says CET.*--file-time-zone/],
])('%j needs the flag for its zone', (text, message) => {
  expect(() => read(text)).toThrow(message);
  expect(read(text, { fileZone: parseZone('UTC') }).load.times).toEqual([Date.UTC(2027, 6, 13, 13)]);
});

test.each([
  'Aika;v\n13.1.2027 13.00;1234,5\n14.1.2027 klo 0.00.00;20',
  '2027-02-01 09:15,2 rows\nt,v\n2027-01-13 13:00,1234.5\n2027-01-14 00:00,20',
  't,v\n2027-01-13 13:00,1234.5\n2027-01-14 00:00,20\nAverage 28 days,800',
])('%j gives the clean load', (text) => {
  expect(read(text).load).toEqual(CLEAN);
});

test.each([
  ['Mär', 2],
  ['Mai', 4],
  ['Okt', 9],
  ['Dez', 11],
])('%s is a month', (name, month) => {
  expect(read(`13. ${name} 2027 00:00Z;1`).load.times).toEqual([Date.UTC(2027, month, 13)]);
});

test('values as large as an epoch are not taken for the times', () => {
  const { load } = read('t;v\n46400,25;462000000\n46400,5;504000000\n46400,75;471000000');
  expect(load.values).toEqual([462e6, 504e6, 471e6]);
  expect(load.times[0]).toBe(Date.UTC(2027, 0, 13, 5));
});

test('a mistyped year is named', () => {
  expect(() => read(withDates('2027-01-13', '2072-01-14', '2027-01-15'))).toThrow(
    /:2: "2072-01-14.* days after the rest/,
  );
});

test('a sum that lacks one of its columns is noted', () => {
  const { notes } = read('t,a,b\n2027-01-13,1,2\n2027-01-14,1,#N/A\n2027-01-15,,', { columns: ['a', 'b'] });
  expect(notes).toContainEqual({ type: 'PartialSum', line: 3, count: 1 });
});

test('thousands of a unit may stand beside plain numbers', () => {
  expect(read(withValues('331', '1.5 kreq')).load.values).toEqual([331, 1500]);
});

test('a column of numbers with remarks is not passed over', () => {
  const text = 't,status,v\n2027-01-13,200,302 (est. 2)\n2027-01-14,200,318 (est. 2)';
  expect(() => read(text)).toThrow(/ambiguous.* 2 \("status"\) or 3 \("v"\)/);
});
