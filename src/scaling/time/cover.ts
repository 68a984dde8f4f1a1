import { has, membersOf } from './bits.js';
import { type Cron, hasOfSixty } from './cron.js';

/** A day is worked on in slots of half a minute, so that the seconds of one fit a small integer. */
export const SLOT_SECONDS = 30;
export const SLOTS_AN_HOUR = 120;
const SLOTS_A_DAY = 24 * SLOTS_AN_HOUR;

const FULL_SLOT = 2 ** SLOT_SECONDS - 1;
const EVERY_HOUR = 2 ** 24 - 1;

export function matchesTime(cron: Cron, secondOfDay: number): boolean {
  return (
    has(cron.hours, Math.floor(secondOfDay / 3600)) &&
    hasOfSixty(cron.minutes, Math.floor(secondOfDay / 60) % 60) &&
    hasOfSixty(cron.seconds, secondOfDay % 60)
  );
}

/** Adds a cron's times of day to a bit map of slots. */
export function paint(cron: Cron, slots: Int32Array = new Int32Array(SLOTS_A_DAY)): Int32Array {
  const [early, late] = cron.seconds;
  const minutes = [...membersOf(cron.minutes[0]), ...membersOf(cron.minutes[1]).map((minute) => minute + 30)];
  for (const hour of membersOf(cron.hours)) {
    for (const minute of minutes) {
      const slot = hour * SLOTS_AN_HOUR + minute * 2;
      slots[slot] = (slots[slot] ?? 0) | early;
      slots[slot + 1] = (slots[slot + 1] ?? 0) | late;
    }
  }
  return slots;
}

const BLANK = new Int32Array(SLOTS_A_DAY);

/**
 * The times of day that some exclusions cover. An exclusion is painted onto the day's bit map only when a search
 * runs into it, so one that no rule meets, or that adds nothing to the others, costs neither time nor memory.
 */
export class Cover {
  readonly isWholeDay: boolean;
  readonly #unpainted: Cron[];
  #painted: Int32Array = BLANK;

  constructor(exclusions: Cron[]) {
    this.#unpainted = exclusions;
    this.isWholeDay = exclusions.some(
      ({ seconds, minutes, hours }) =>
        hours === EVERY_HOUR && (seconds[0] & seconds[1] & minutes[0] & minutes[1]) === FULL_SLOT,
    );
  }

  /** The seconds of each slot that are so far known to be covered. */
  get painted(): Int32Array {
    return this.#painted;
  }

  /** Paints an exclusion that covers this second, and says whether there was one. */
  paintOver(secondOfDay: number): boolean {
    const index = this.#unpainted.findIndex((exclusion) => matchesTime(exclusion, secondOfDay));
    const exclusion = index < 0 ? undefined : this.#unpainted.splice(index, 1)[0];
    if (exclusion) this.#painted = paint(exclusion, this.#painted === BLANK ? undefined : this.#painted);
    return exclusion !== undefined;
  }
}

export const NO_COVER: Cover = new Cover([]);

/**
 * An exclusion matches a day by its month and date, or by its month and weekday. So a day has two covers, and a
 * list of exclusions has at most 12 × (31 + 7), fewer where the same exclusions apply.
 */
export class Covers {
  readonly #exclusions: readonly Cron[];
  readonly #byDay = new Map<number, Cover>();
  readonly #byMembers = new Map<string, Cover>([['', NO_COVER]]);

  constructor(exclusions: readonly Cron[]) {
    // The exclusions that cover the most seconds come first, so that few of the others ever need painting.
    this.#exclusions = exclusions
      .map((cron) => ({ cron, size: secondsADay(cron) }))
      .sort((one, other) => other.size - one.size)
      .map(({ cron }) => cron);
  }

  onDate(month: number, date: number): Cover {
    const key = month * 64 + date;
    return this.#byDay.get(key) ?? this.#add(key, (cron) => has(cron.months, month) && has(cron.dates, date));
  }

  onWeekday(month: number, weekday: number): Cover {
    const key = month * 64 + 32 + weekday;
    return this.#byDay.get(key) ?? this.#add(key, (cron) => has(cron.months, month) && has(cron.weekdays, weekday));
  }

  #add(key: number, applies: (exclusion: Cron) => boolean): Cover {
    const indices: number[] = [];
    const members = this.#exclusions.filter((exclusion, index) => applies(exclusion) && indices.push(index));
    const name = String.fromCharCode(...indices);
    const cover = this.#byMembers.get(name) ?? new Cover(members);
    this.#byMembers.set(name, cover);
    this.#byDay.set(key, cover);
    return cover;
  }
}

function secondsADay({ seconds, minutes, hours }: Cron): number {
  return seconds.flatMap(membersOf).length * minutes.flatMap(membersOf).length * membersOf(hours).length;
}

const coversByList = new WeakMap<readonly Cron[], Covers>();

/** The result is cached for the array itself, so that all the cron rules of one CronHPA share the work. */
export function coversOf(exclusions: readonly Cron[]): Covers {
  let covers = coversByList.get(exclusions);
  if (!covers) {
    covers = new Covers(exclusions);
    coversByList.set(exclusions, covers);
  }
  return covers;
}
