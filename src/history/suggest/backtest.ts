import { planOf, type Step, snapshotOfManifests } from '../../inspect/index.js';
import { HOUR, type Instant } from '../../scaling/time/index.js';
import type { NamedCalendar } from './calendar.js';
import type { Need } from './load.js';
import { Tally } from './score.js';

/**
 * The sizes that the operator would set, from the very text that is printed. It goes the way of `plan -f`, so it also
 * throws if that would refuse the text.
 */
export function stepsUnder(manifest: string, from: Instant, to: Instant, calendar?: NamedCalendar): readonly Step[] {
  const snapshot = snapshotOfManifests([{ name: 'the suggested schedule', text: manifest }], {
    from,
    calendar: calendar && (() => calendar.days),
  });
  return planOf(snapshot, { from, to }).targets[0]?.steps ?? [];
}

/** Both are in time order, and the first step is no later than the first need. */
export function tallyUnder(steps: readonly Step[], needs: readonly Need[]): Tally {
  const tally = new Tally();
  let index = 0;
  for (const { from, to, replicas } of needs) {
    for (let at = from; at < to; ) {
      while ((steps[index + 1]?.at ?? Infinity) <= at) index++;
      const end = Math.min(to, steps[index + 1]?.at ?? Infinity);
      tally.add(replicas, steps[index]?.replicas ?? 0, (end - at) / HOUR);
      at = end;
    }
  }
  return tally;
}
