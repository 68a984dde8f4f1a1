import ICAL from 'ical.js';
import { DAY, MINUTE, parseInstant, parseZone, TimeError } from '../../scaling/time/index.js';
import { checkText, type Input, InputError } from '../input.js';

/** A date or time as the file writes it, counted as if it were UTC. */
export type Written = number;

export interface CalendarEvent {
  readonly uid: string;
  readonly title: string;
  readonly description: string;
  readonly cancelled: boolean;
  /** The midnight that begins its first day. */
  readonly start: Written;
  readonly days: number;
  readonly extent: 'whole days' | 'local times' | 'UTC times';
  readonly rule: ICAL.Recur | undefined;
  readonly extraStarts: readonly Written[];
  readonly skippedStarts: readonly Written[];
  /** The start of the repetition, in the event with the same `uid`, that this one replaces. */
  readonly replaces: Written | undefined;
}

// Many exporters write a date without the VALUE=DATE that the standard demands.
ICAL.design.strict = false;

export function readEvents(input: Input): CalendarEvent[] {
  checkText(input);
  const lines = input.text.split(/\r\n?|\n/);
  const fail = (index: number, message: string): InputError =>
    new InputError([{ file: input.name, line: index < 0 ? undefined : index + 1, message }]);
  const linesThatAre = (wanted: string): number[] =>
    lines.flatMap((line, index) => (line.trim().toUpperCase() === wanted ? [index] : []));

  if (linesThatAre('BEGIN:VCALENDAR').length === 0) {
    throw fail(-1, 'This is not an iCalendar file: it has no BEGIN:VCALENDAR line. Export the calendar as .ics.');
  }
  let components: ICAL.Component[];
  try {
    const parsed = ICAL.parse(lines.map(tidy).join('\n').trim());
    components = (typeof parsed[0] === 'string' ? [parsed] : parsed).map((data: []) => new ICAL.Component(data));
  } catch (error) {
    const { message } = error as Error;
    const quoted = /^invalid line .*?\) "(.{1,40})/.exec(message)?.[1]?.replace(/"$/, '');
    const index = quoted ? lines.findIndex((line) => line.startsWith(quoted)) : -1;
    throw fail(index, `The file is damaged or cut short (${message.slice(0, 200)}). Export it again.`);
  }

  const eventLines = linesThatAre('BEGIN:VEVENT');
  return components
    .flatMap((calendar) => calendar.getAllSubcomponents('vevent'))
    .map((event, index) => {
      try {
        return readEvent(event);
      } catch (error) {
        const title = textOf(event, 'summary');
        throw fail(eventLines[index] ?? -1, `The event "${title}" cannot be read: ${(error as Error).message}`);
      }
    });
}

/** Spaces at the end of a line may be part of a folded title. Anywhere else they are a mistake. */
function tidy(line: string): string {
  return /^(BEGIN|END|DT|DURATION|R|EXDATE|STATUS)/i.test(line) ? line.trimEnd().toUpperCase() : line;
}

function textOf(event: ICAL.Component, name: string): string {
  return String(event.getFirstPropertyValue(name) ?? '').trim();
}

/** The values as written. The library's own times roll 31 February over into March without a word. */
function rawValues(event: ICAL.Component, name: string): string[] {
  return event.getAllProperties(name).flatMap((property) => property.toJSON().slice(3).map(startOfPeriod));
}

function startOfPeriod(value: string | string[]): string {
  return String(Array.isArray(value) ? value[0] : value);
}

function timesOf(event: ICAL.Component, name: string): Written[] {
  return rawValues(event, name).map((value) => {
    try {
      return parseInstant(value.replace(/T::$/, ''), parseZone('UTC'));
    } catch (error) {
      if (!(error instanceof TimeError)) throw error;
      throw new Error(`its ${name.toUpperCase()} is not a date that exists. Write one such as 20271001.`);
    }
  });
}

function midnightOf(time: Written): Written {
  return Math.floor(time / DAY) * DAY;
}

function readEvent(event: ICAL.Component): CalendarEvent {
  const [start] = timesOf(event, 'dtstart');
  if (start === undefined) throw new Error('it has no DTSTART. Add one, such as DTSTART;VALUE=DATE:20271001.');
  const duration = event.getFirstPropertyValue('duration') as ICAL.Duration | null;
  const [end = start + (duration?.toSeconds() ?? 0) * 1000] = timesOf(event, 'dtend');
  if (end < start) throw new Error('it ends before it starts. Correct its DTEND.');

  const [written = ''] = rawValues(event, 'dtstart');
  // Outlook writes a whole day as midnight to midnight, and some others as 00:00 to 23:59.
  const fillsDays = start % DAY === 0 && end > start && midnightOf(end + MINUTE) >= end;
  const timed = written.endsWith('Z') ? 'UTC times' : 'local times';
  return {
    uid: textOf(event, 'uid'),
    title: textOf(event, 'summary').replace(/[\s\p{Cc}]+/gu, ' '),
    description: textOf(event, 'description'),
    cancelled: textOf(event, 'status') === 'CANCELLED',
    start: midnightOf(start),
    days: Math.max(Math.ceil((end - midnightOf(start)) / DAY), 1),
    extent: fillsDays || !/T\d/.test(written) ? 'whole days' : timed,
    rule: (event.getFirstPropertyValue('rrule') as ICAL.Recur | null) ?? undefined,
    extraStarts: timesOf(event, 'rdate').map(midnightOf),
    skippedStarts: timesOf(event, 'exdate').map(midnightOf),
    replaces: timesOf(event, 'recurrence-id').map(midnightOf)[0],
  };
}
