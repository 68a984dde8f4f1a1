import { expect, test } from 'vitest';
import { zoneNamed } from '../time.js';
import { Scale, SPANS, totalOf } from './scale.js';

test('the day on which the clocks go forward is an hour narrower', () => {
  const hoursShown = 168 + 168 / 40;
  const days = new Scale(SPANS[0], Date.parse('2027-03-25T12:00Z'), hoursShown).days(zoneNamed('Europe/Berlin'));
  expect(days.slice(1, -1).map(({ left, right }) => Math.round(right - left))).toEqual([24, 24, 23, 24, 24, 24]);
});

test('the total leaves out CronJobs, and counts a plan that is cut short at its present size', () => {
  const steps = (...sizes: number[]) => sizes.map((size, index) => [index * 10, size]);
  const rows: any = [
    { steps: steps(2, 5, 2) },
    { steps: steps(3, 0, 0) },
    { steps: steps(1, 0), isSwitch: true },
    { steps: steps(9, 1), cut: { at: 15 }, actual: 4 },
  ];
  expect(totalOf(rows).join(' ')).toBe('0,9 20,6');
});
