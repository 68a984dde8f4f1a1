// The simple schedule to beat: weekdays and weekends apart, and six steps a day.
import type { Load } from '../../src/history/suggest/index.js';
import type { Instant, Zone } from '../../src/scaling/time/index.js';
import { percentile } from '../statistics.js';

const STEPS = 6;

/** Each step is 1.05 times the highest hourly 90th percentile within it. */
export function fitReference({ times, values }: Load, perReplica: number, zone: Zone): (at: Instant) => number {
  const hourOf = (at: Instant): number => {
    const wall = new Date(zone.wallTimeAt(at));
    return wall.getUTCHours() + (wall.getUTCDay() % 6 === 0 ? 24 : 0);
  };
  const byHour = Array.from({ length: 48 }, (): number[] => []);
  for (const [index, at] of times.entries()) byHour[hourOf(at)]?.push(values[index] ?? 0);
  const hourly = byHour.map((each) => (each.length > 0 ? Math.ceil((1.05 * percentile(each, 90)) / perReplica) : 0));
  const sizes = [...cheapestSteps(hourly.slice(0, 24)), ...cheapestSteps(hourly.slice(24))];
  return (at) => sizes[hourOf(at)] ?? 0;
}

/** The steps are placed where they cost least. Equal steps of four hours would be an easier rival. */
function cheapestSteps(hourly: readonly number[]): number[] {
  const total = (sizes: readonly number[]): number => sizes.reduce((a, b) => a + b, 0);
  const step = (start: number, end: number): number[] =>
    new Array<number>(end - start).fill(Math.max(...hourly.slice(start, end)));
  // For each hour, the cheapest sizes up to and including it, in the steps that are allowed so far.
  let best = hourly.map((_, hour) => step(0, hour + 1));
  for (let steps = 1; steps < STEPS; steps++) {
    best = best.map((kept, hour) =>
      best
        .slice(0, hour)
        .map((before) => [...before, ...step(before.length, hour + 1)])
        .reduce((a, b) => (total(b) < total(a) ? b : a), kept),
    );
  }
  return best.at(-1) ?? [];
}
