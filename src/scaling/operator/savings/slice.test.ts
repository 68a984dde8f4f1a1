import { expect, test } from 'vitest';
import { emptyRow, parseRow } from '../../schedules/index.js';
import { HOUR, MINUTE } from '../../time/index.js';
import { gapSlice, mergeSlices, statusWith } from './slice.js';

function slice(from: number, until: number, names = ['shop'], labels = {}, replicaHoursSaved = 1) {
  const rows = new Map(names.map((name) => [name, { ...emptyRow(name, labels), replicaHoursSaved }]));
  return { from, until, rows, gaps: [], holding: 'a' };
}
const rowsOf = (status: any) => status.rows.map((line: string) => parseRow(line, status.labelKeys));

test.each([
  [0, 2],
  [HOUR, 1],
  [1.75 * HOUR, 0.25],
  [2 * HOUR, undefined],
])('of two hours, a record that ends at %d ms takes %s', (recordedUntil, hours) => {
  const merged = mergeSlices([slice(0, HOUR), slice(HOUR, 2 * HOUR)], recordedUntil);
  expect(merged?.rows.get('shop')?.replicaHoursSaved).toBe(hours);
});

test('a day’s writes lose nothing to rounding', () => {
  let status: any;
  for (let at = 0; at < 288; at++) status = statusWith(status, slice(at, at + 1, ['shop'], {}, 0.001 / 12), []);
  expect(rowsOf(status)[0].replicaHoursSaved / 0.024).toBeCloseTo(1, 3);
});

test('a record stays small whatever its namespaces, and keeps its total', () => {
  const keys = Array.from({ length: 8 }, (_, index) => `key-${index}`);
  const labels = Object.fromEntries(keys.map((key) => [key, 'x'.repeat(63)]));
  const names = Array.from({ length: 2000 }, (_, index) => `${index}`.padStart(63, 'n'));
  const first = statusWith(undefined, slice(0, HOUR, names, labels), keys);
  const second = statusWith(first, slice(HOUR, 2 * HOUR, names.toReversed(), labels), keys);
  const rows = rowsOf(second);
  expect(JSON.stringify(second).length).toBeLessThan(512 * 1024);
  expect(rows[0]).toMatchObject({ namespace: names[0], replicaHoursSaved: 2, labels });
  expect(rows.at(-1)).toMatchObject({ namespace: '(other)', replicaHoursSaved: 2 * (2001 - rows.length) });
});

test('a label stays in the day’s record after the operator is told of another', () => {
  const first = statusWith(undefined, slice(0, HOUR, ['gone'], { team: 'qa' }), ['team']);
  const second = statusWith(first, slice(HOUR, 2 * HOUR), ['constructor']);
  expect(second.rows).toEqual(['gone,1,0,0,0,0,,,,qa', 'shop,1,0,0,0,0,,,,']);
});

test('too many gaps become one longer gap', () => {
  let status: any;
  for (let at = 0; at < 120; at += 2)
    status = statusWith(status, gapSlice({ from: at * MINUTE, until: (at + 1) * MINUTE }), []);
  expect(status.gaps).toHaveLength(48);
  expect(status.gaps.at(-1)).toEqual({ from: '1970-01-01T01:34:00Z', until: '1970-01-01T01:59:00Z' });
});
