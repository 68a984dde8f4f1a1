import type { Bits } from './bits.js';
import type { WorkCalendar } from './calendar.js';
import { DAY, type Instant, WEEK } from './civil.js';
import { type CronWindow, parseCronWindow } from './cron-window.js';
import { inField, TimeError } from './error.js';
import { parseInstant, readTimeOfDay } from './instant.js';
import { indexOfName, WEEKDAYS } from './names.js';
import { EVERY_WEEKDAY, readWeekdays } from './weekdays.js';
import type { Zone } from './zone.js';

interface WindowFields {
  readonly start?: string;
  readonly end?: string;
  readonly opens?: string;
  readonly closes?: string;
  readonly days?: string;
  readonly daysOfMonth?: readonly number[];
  readonly from?: string;
  readonly until?: string;
}

/** A day counts if it matches any of the three fields. */
interface Days {
  readonly weekdays: Bits;
  readonly workdays: boolean;
  readonly restDays: boolean;
}

/** The daily and the weekly form alike: `opens` and `closes` are wall time since the opening day's midnight. */
export interface Recurrence {
  readonly days: Days;
  readonly daysOfMonth: readonly number[] | undefined;
  readonly opens: number;
  readonly closes: number;
}

export interface WindowTime {
  readonly zone: Zone;
  readonly calendar: WorkCalendar;
  /** A window with neither this nor `cron` opens once. */
  readonly recurrence: Recurrence | undefined;
  readonly cron?: CronWindow | undefined;
  readonly from: Instant;
  readonly until: Instant;
}

const EVERY_DAY: Days = { weekdays: EVERY_WEEKDAY, workdays: false, restDays: false };

export function parseWindowTime(fields: WindowFields, zone: Zone, calendar: WorkCalendar): WindowTime {
  const bound = (field: 'from' | 'until', open: Instant): Instant => {
    const text = fields[field];
    return text === undefined ? open : inField(field, () => parseInstant(text, zone));
  };
  const from = bound('from', -Infinity);
  const until = bound('until', Infinity);
  if (until <= from) {
    const fix = 'It is not included, so for one whole day write the day after.';
    throw new TimeError(`"${fields.until}" is not after from, "${fields.from}". ${fix}`, 'until');
  }
  if (fields.opens !== undefined || fields.closes !== undefined) {
    return { zone, calendar, recurrence: undefined, cron: parseCronFields(fields, zone), from, until };
  }
  const recurrence = parseRecurrence(fields);
  if (!recurrence && fields.from === undefined && fields.until === undefined) {
    throw new TimeError('The window has no time. Give it start and end, opens and closes, or from and until.');
  }
  return { zone, calendar, recurrence, from, until };
}

function parseCronFields(fields: WindowFields, zone: Zone): CronWindow {
  const { opens, closes } = fields;
  if (opens === undefined || closes === undefined) {
    const [given, missing] = opens === undefined ? ['closes', 'opens'] : ['opens', 'closes'];
    throw new TimeError(`The window has ${given} "${opens ?? closes}" but no ${missing}. Give both.`, missing);
  }
  const extra = (['start', 'end', 'days', 'daysOfMonth'] as const).find((field) => fields[field] !== undefined);
  if (extra) throw new TimeError(`opens and closes already say when the window is open. Remove ${extra}.`, extra);
  return parseCronWindow(opens, closes, zone);
}

function parseRecurrence({ start, end, days, daysOfMonth }: WindowFields): Recurrence | undefined {
  if ((start === undefined) !== (end === undefined)) {
    const [given, missing] = start === undefined ? ['end', 'start'] : ['start', 'end'];
    throw new TimeError(`The window has ${given} "${start ?? end}" but no ${missing}. Give both.`, missing);
  }
  if (start === undefined && days === undefined && daysOfMonth === undefined) return undefined;

  const opening = parseBoundary(start ?? '00:00', 'start');
  const closing = parseBoundary(end ?? '24:00', 'end');
  if ((opening.weekday === undefined) !== (closing.weekday === undefined)) {
    const fix = 'Give both a weekday, as in "Fri 19:00" to "Mon 07:00", or neither.';
    const field = opening.weekday === undefined ? 'start' : 'end';
    throw new TimeError(`Only one of "${start}" and "${end}" has a weekday. ${fix}`, field);
  }
  const length = ((closing.weekday ?? 0) - (opening.weekday ?? 0)) * DAY + closing.time - opening.time;
  if (length === 0) {
    const fix = 'For a window that is always open, write 00:00 and 24:00.';
    throw new TimeError(`"${end}" is the same time as start, "${start}". ${fix}`, 'end');
  }
  const opens = opening.time;
  const closes = opens + (length > 0 ? length : length + (opening.weekday === undefined ? DAY : WEEK));
  if (opening.weekday === undefined) {
    return { days: parseDays(days), daysOfMonth: checkDaysOfMonth(daysOfMonth), opens, closes };
  }
  if (days !== undefined || daysOfMonth !== undefined) {
    const field = days === undefined ? 'daysOfMonth' : 'days';
    const fix = `Remove ${field}, or take the weekdays out of start and end.`;
    throw new TimeError(`"${start}" to "${end}" already says on which day the window opens. ${fix}`, field);
  }
  return { days: { ...EVERY_DAY, weekdays: 1 << opening.weekday }, daysOfMonth: undefined, opens, closes };
}

function parseBoundary(text: string, field: 'start' | 'end'): { weekday: number | undefined; time: number } {
  const [, name, clock = ''] = /^(?:([a-z]+),?\s*)?([\d:]+)$/i.exec(text.trim()) ?? [];
  const weekday = name === undefined ? undefined : indexOfName(WEEKDAYS, name);
  const time = readTimeOfDay(clock);
  if (time === undefined || weekday === -1) {
    const fix = 'Write 24-hour time, as "9:00", "19:00" or "19:00:30", or with a weekday, as "Fri 19:00".';
    throw new TimeError(`"${text}" is not a time. ${fix}`, field);
  }
  if (time === DAY && field === 'start') {
    throw new TimeError(`A window cannot start at "${text}". Write 00:00, on the next day.`, field);
  }
  return { weekday, time };
}

function parseDays(text: string | undefined): Days {
  if (text === undefined) return EVERY_DAY;
  const days = { weekdays: 0, workdays: false, restDays: false };
  for (const part of text.split(',')) {
    const word = part.replace(/\s/g, '').toLowerCase();
    const weekdays = readWeekdays(part);
    if (word === 'workdays') days.workdays = true;
    else if (word === 'restdays') days.restDays = true;
    else if (weekdays !== undefined) days.weekdays |= weekdays;
    else {
      const fix = 'Write days such as Mon-Fri or "Mon, Wed", or Workdays or RestDays.';
      throw new TimeError(`"${part.trim() || text}" is not a day or a range of days. ${fix}`, 'days');
    }
  }
  return days;
}

function checkDaysOfMonth(positions: readonly number[] | undefined): readonly number[] | undefined {
  const fix = 'Write 1 to 31, or -1 to -31 to count from the end of the month.';
  if (positions?.length === 0) throw new TimeError(`The list is empty, so no day counts. ${fix}`, 'daysOfMonth');
  positions?.forEach((position, index) => {
    if (Number.isInteger(position) && position !== 0 && Math.abs(position) <= 31) return;
    throw new TimeError(`${position} is not a day of the month. ${fix}`, `daysOfMonth[${index}]`);
  });
  return positions;
}
