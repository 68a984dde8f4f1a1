import { type Bits, lowest } from './bits.js';
import { type Cover, NO_COVER, paint, SLOT_SECONDS, SLOTS_AN_HOUR } from './cover.js';
import type { Cron } from './cron.js';

/** Every hour, minute and second in which something may be left uncovered. */
type Outline = Pick<Cron, 'hours' | 'minutes' | 'seconds'>;

/** All cron rules share this cache, so the bit maps of a pair of covers are scanned only once. */
const outlines = new WeakMap<Cover, Map<Cover, Outline>>();

/** Tells whether two covers hide all of a day's runs, examining each cover, and each pair, only once. */
export function hiddenDays(cron: Cron): (one: Cover, other: Cover) => boolean {
  const times = paint(cron);
  const verdicts = new Map<Cover, Map<Cover, boolean>>();

  const examine = (one: Cover, other: Cover): boolean => {
    const outline = outlines.get(one)?.get(other);
    if (outline && !overlaps(cron, outline)) return true;
    if (!coversAll(times, one, other)) return false;
    if (!outline) outlines.set(one, (outlines.get(one) ?? new Map()).set(other, outlineOf(one, other)));
    return true;
  };
  const hides = (one: Cover, other: Cover): boolean => {
    let verdict = verdicts.get(one)?.get(other);
    if (verdict === undefined) {
      verdict = one !== NO_COVER && examine(one, other);
      verdicts.set(one, (verdicts.get(one) ?? new Map()).set(other, verdict));
    }
    return verdict;
  };
  // Covers are far fewer than their pairs, so each is tried alone first.
  return (one, other) =>
    one.isWholeDay || other.isWholeDay || hides(one, NO_COVER) || hides(other, NO_COVER) || hides(one, other);
}

export function unpainted(seconds: Bits, one: Cover, other: Cover, slot: number): Bits {
  return seconds & ~((one.painted[slot] as Bits) | (other.painted[slot] as Bits));
}

function coversAll(times: Int32Array, one: Cover, other: Cover): boolean {
  for (let slot = 0; slot < times.length; ) {
    const seconds = unpainted(times[slot] as Bits, one, other, slot);
    if (seconds === 0) {
      slot++;
    } else {
      const time = slot * SLOT_SECONDS + lowest(seconds);
      if (!one.paintOver(time) && !other.paintOver(time)) return false;
    }
  }
  return true;
}

function outlineOf(one: Cover, other: Cover): Outline {
  const seconds: [Bits, Bits] = [0, 0];
  const minutes: [Bits, Bits] = [0, 0];
  let hours = 0;
  for (let slot = 0; slot < one.painted.length; slot++) {
    const left = unpainted(2 ** SLOT_SECONDS - 1, one, other, slot);
    if (left === 0) continue;
    const minute = (slot % SLOTS_AN_HOUR) >> 1;
    seconds[slot & 1 ? 1 : 0] |= left;
    minutes[minute < 30 ? 0 : 1] |= 1 << (minute % 30);
    hours |= 1 << Math.floor(slot / SLOTS_AN_HOUR);
  }
  return { seconds, minutes, hours };
}

function overlaps(cron: Cron, { hours, minutes, seconds }: Outline): boolean {
  return (
    (cron.hours & hours) !== 0 &&
    ((cron.minutes[0] & minutes[0]) | (cron.minutes[1] & minutes[1])) !== 0 &&
    ((cron.seconds[0] & seconds[0]) | (cron.seconds[1] & seconds[1])) !== 0
  );
}
