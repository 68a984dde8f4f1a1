import { DAY, type Instant, SECOND, type WallTime } from './civil.js';
import { TimeError } from './error.js';
import { firstChange, type OffsetAt, offsetsOf } from './offsets.js';
import { sharedByText } from './shared.js';

export class Zone {
  readonly name: string;
  readonly #offsetAt: OffsetAt;

  constructor(name: string, offsetAt: OffsetAt) {
    this.name = name;
    this.#offsetAt = offsetAt;
  }

  wallTimeAt(instant: Instant): WallTime {
    return instant + this.#offsetAt(instant);
  }

  /** A wall time that the clocks skip happens when the gap ends; one that they repeat happens the first time. */
  instantOf(wall: WallTime): Instant {
    const before = this.#offsetAt(wall - DAY);
    if (this.#offsetAt(wall - before) === before) return wall - before;
    const after = this.#offsetAt(wall + DAY);
    if (this.#offsetAt(wall - after) === after) return wall - after;
    return firstChange(this.#offsetAt, wall - after, wall - before);
  }

  /** The latest wall time that has happened by `instant`. It stands still while the clocks repeat themselves. */
  reachedBy(instant: Instant): WallTime {
    const wall = this.wallTimeAt(instant);
    const firstTime = this.instantOf(wall);
    return firstTime === instant ? wall : this.wallTimeAt(firstChange(this.#offsetAt, firstTime, instant) - SECOND);
  }

  /** If the clocks go back within a day of `instant`, the time from `start` until `end` in which they repeat. */
  repeatNear(instant: Instant): { start: Instant; end: Instant } | undefined {
    const shift = this.#offsetAt(instant - DAY) - this.#offsetAt(instant + DAY);
    if (shift <= 0) return undefined;
    const start = firstChange(this.#offsetAt, instant - DAY, instant + DAY);
    return { start, end: start + shift };
  }
}

// Intl also takes offsets and Java's abbreviations, in which CST is Chicago and BST is Dhaka.
const NOT_IANA = /^(?:[+\-−]|SystemV\/|(?!CET|EET|EST|GMT|HST|MET|MST|PRC|ROC|ROK|UCT|UTC|WET)[a-z]{3}$)/i;

export const parseZone: (name: string) => Zone = sharedByText((text) => {
  const name = text
    .trim()
    .replace(/\s*\/\s*/g, '/')
    .replace(/\s+/g, '_');
  const offsets = NOT_IANA.test(name) ? undefined : offsetsOf(name);
  if (!offsets) throw new TimeError(`"${text}" is not an IANA time zone. ${suggestZone(name)}`);
  // Intl corrects the letter case, but it also turns Asia/Kolkata into Asia/Calcutta.
  return new Zone(offsets.id.toLowerCase() === name.toLowerCase() ? offsets.id : name, offsets.at);
});

function suggestZone(name: string): string {
  const city = `/${name.split('/').at(-1)}`.toLowerCase();
  const match = Intl.supportedValuesOf('timeZone').find((zone) => zone.toLowerCase().endsWith(city));
  return match ? `Write ${match}.` : 'Write a name such as Europe/Berlin, Asia/Shanghai or UTC.';
}
