import { Multimap } from '../../common/multimap.js';
import { DAY, type Instant } from '../../scaling/time/index.js';
import type { Input } from '../input.js';
import { type CalendarEvent, readEvents, type Written } from './events.js';
import { dateText, isEndless, isOnSameDateYearly, repetitions } from './repetition.js';

interface ConversionOptions {
  readonly now: Instant;
  /** Midnight UTC of the last valid day. */
  readonly validUntil?: Instant;
  /** Events with any of these in their title or description are left out. */
  readonly exclude: readonly string[];
  /** Events with any of these in their title are make-up workdays. */
  readonly workdays: readonly string[];
}

/** Dates as a Calendar spells them, each with the titles of its events. */
export type DateList = Multimap<string, string>;

export interface Conversion {
  readonly holidays: DateList;
  readonly workdays: DateList;
  readonly validUntil: string | undefined;
  readonly leftOut: { readonly date: string; readonly title: string; readonly reason: string }[];
}

const YEARS_AHEAD = 5;
const MAKE_UP_DAY =
  /[补補]班|[补補]行上班|(?<!不)上班|[(（]班[)）]|\b(special|make-?up|compensat\w+) work(ing)? ?day\b/i;

export function convertIcs(input: Input, options: ConversionOptions): Conversion {
  const events = readEvents(input);
  const thisYear = new Date(options.now).getUTCFullYear();
  const newYear = Date.UTC(thisYear, 0, 1);
  const horizon = options.validUntil ?? Date.UTC(thisYear + YEARS_AHEAD, 11, 31);
  const replaced = new Multimap<string, Written>();
  for (const { uid, replaces } of events) {
    if (replaces !== undefined) replaced.add(uid, replaces);
  }

  const holidays: DateList = new Multimap();
  const workdays: DateList = new Multimap();
  const leftOut: Conversion['leftOut'] = [];
  let lastListed = -Infinity;
  let hasEndlessRule = false;
  let hasWrittenOutRule = false;
  for (const event of events) {
    const isWorkday = MAKE_UP_DAY.test(event.title) || mentions(event.title, options.workdays);
    const list = isWorkday ? workdays : holidays;
    const add = (dates: string): void => list.add(dates, event.title);
    const leaveOut = (reason: string): unknown =>
      leftOut.push({ date: dateText(event.start), title: event.title, reason });
    const skipped = new Set([...event.skippedStarts, ...(event.rule ? replaced.get(event.uid) : [])]);

    const reason = reasonToLeaveOut(event, isWorkday, options.exclude);
    if (reason) {
      leaveOut(reason);
    } else if (isOnSameDateYearly(event) && skipped.size + event.extraStarts.length === 0) {
      add(spell(event.start, event.days, 'MM-DD'));
      hasEndlessRule = true;
    } else {
      const starts = repetitions(event, horizon);
      if (!starts) {
        leaveOut(`its rule, ${event.rule}, cannot be followed`);
        continue;
      }
      const endless = isEndless(event);
      for (const start of [...starts, ...event.extraStarts]) {
        const end = start + event.days * DAY;
        if (skipped.has(start) || (endless && end <= newYear)) continue;
        add(spell(start, event.days, 'YYYY-MM-DD'));
        if (!endless && event.replaces === undefined) lastListed = Math.max(lastListed, start);
      }
      hasEndlessRule ||= endless;
      hasWrittenOutRule ||= endless;
    }
  }

  // Publishers list whole years. A few old dates beside endless rules say nothing of when the file runs out.
  let validUntil = options.validUntil;
  if (lastListed >= newYear || (lastListed > -Infinity && !hasEndlessRule)) {
    validUntil ??= Date.UTC(new Date(lastListed).getUTCFullYear(), 11, 31);
  }
  if (hasWrittenOutRule) validUntil = Math.min(validUntil ?? horizon, horizon);
  return { holidays, workdays, leftOut, validUntil: validUntil === undefined ? undefined : dateText(validUntil) };
}

function mentions(text: string, words: readonly string[]): boolean {
  return words.some((word) => text.toLowerCase().includes(word.toLowerCase()));
}

function reasonToLeaveOut(event: CalendarEvent, isWorkday: boolean, exclude: readonly string[]): string | undefined {
  if (event.cancelled) return 'it is cancelled';
  if (mentions(`${event.title}\n${event.description}`, exclude)) return 'it matches --exclude';
  // Make-up days are often published as office hours, and Google files them under observances.
  if (isWorkday && event.extent !== 'UTC times') return undefined;
  if (event.extent !== 'whole days') return 'it is not an all-day event';
  return /^Observance\b/i.test(event.description) ? 'it is an observance, not a day off' : undefined;
}

function spell(start: Written, days: number, form: 'MM-DD' | 'YYYY-MM-DD'): string {
  const ends = days === 1 ? [start] : [start, start + (days - 1) * DAY];
  return ends.map((day) => dateText(day).slice(-form.length)).join('..');
}
