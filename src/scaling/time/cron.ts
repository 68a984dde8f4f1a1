import { type Bits, bitsFrom, has } from './bits.js';
import { expandDescriptor } from './cron-descriptor.js';
import { FIELDS, parseField } from './cron-field.js';
import { TimeError } from './error.js';
import { sharedByText } from './shared.js';

/** A set of numbers from 0 to 59, in two halves. The first holds 0 to 29, and the second holds 30 to 59 as 0 to 29. */
type Sixty = readonly [Bits, Bits];

/** A day matches if its month does and either its date or its weekday does. Months and dates count from 0. */
export interface Cron {
  readonly seconds: Sixty;
  readonly minutes: Sixty;
  readonly hours: Bits;
  readonly dates: Bits;
  readonly months: Bits;
  readonly weekdays: Bits;
  /** Whether it runs again when the clocks go back. A rule that names its hours runs only the first time. */
  readonly runsInRepeatedHour: boolean;
}

export function hasOfSixty(set: Sixty, value: number): boolean {
  return value < 30 ? has(set[0], value) : has(set[1], value - 30);
}

/** `@every 24h` is a daily rule, although its hour is written as a step. */
const MIDNIGHT_ONLY: Bits = 1;
const LONGEST_MONTHS = [31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31];

export const parseCron: (text: string) => Cron = sharedByText((text) =>
  refuseIfNeverRuns(text, parseExpression(text, splitFields(text, '0'))),
);

/** The five fields of a crontab line or a CronJob, which has no seconds. */
export const parseCrontab: (text: string) => Cron = sharedByText((text) =>
  refuseIfNeverRuns(text, parseExpression(text, splitCrontab(text))),
);

function refuseIfNeverRuns(text: string, cron: Cron): Cron {
  const hasDate = LONGEST_MONTHS.some((days, month) => has(cron.months, month) && cron.dates & bitsFrom(0, days - 1));
  if (!hasDate && cron.weekdays === 0) {
    throw new TimeError(`"${text}" never runs: none of its months has such a day. Change the day or the month.`);
  }
  return cron;
}

/** Unlike a schedule, an exclusion that matches nothing does no harm, so it is allowed. */
export const parseExclusion: (text: string) => Cron = sharedByText((text) =>
  parseExpression(text, splitFields(text, '*')),
);

function parseExpression(text: string, fields: readonly string[]): Cron {
  const [second = '', minute = '', hour = '', date = '', month = '', weekday = '*'] = fields;
  try {
    const dates = toBits(parseField(date, FIELDS.date));
    const weekdays = toBits(parseField(weekday, FIELDS.weekday));
    const hours = toBits(parseField(hour, FIELDS.hour));
    return {
      seconds: toSixty(parseField(second, FIELDS.second)),
      minutes: toSixty(parseField(minute, FIELDS.minute)),
      hours,
      dates: isUnrestricted(date) && !isUnrestricted(weekday) ? 0 : dates,
      months: toBits(parseField(month, FIELDS.month)),
      weekdays: isUnrestricted(weekday) ? 0 : weekdays,
      runsInRepeatedHour: hours === bitsFrom(0, 23) || (/^[*?/]/.test(hour) && hours !== MIDNIGHT_ONLY),
    };
  } catch (error) {
    throw error instanceof TimeError ? new TimeError(`In "${text}", ${error.message}`) : error;
  }
}

function withSingleSpaces(text: string): string {
  return text
    .trim()
    .replace(/\s+/g, ' ')
    .replace(/ ?([,-]) ?/g, '$1');
}

function splitCrontab(text: string): string[] {
  const line = withSingleSpaces(text);
  if (line.startsWith('@')) return expandDescriptor(text).split(' ');
  if (/^(CRON_)?TZ=/i.test(line)) throw new TimeError(`"${text}" names a zone. Put the zone in timeZone.`);
  const fields = line.split(' ');
  if (fields.length === 5) return ['0', ...fields];
  throw new TimeError(
    `"${text}" does not have five fields. Write minute, hour, day of month, month and day of week, as in "30 9 * * MON-FRI".`,
  );
}

function splitFields(text: string, crontabSecond: string): string[] {
  if (text.trimStart().startsWith('@')) return expandDescriptor(text).split(' ');
  const line = withSingleSpaces(text);
  const fields = line.split(' ');
  // No crontab takes a bare step, so five fields with one can only begin with the seconds.
  if (fields.length === 6 || (fields.length === 5 && /(^|[ ,])\//.test(line))) return fields;
  if (fields.length === 5) {
    throw new TimeError(
      `"${text}" has five fields, which is ambiguous. Write "${crontabSecond} ${line}" if it is a crontab line, ` +
        `or "${line} *" if it begins with the seconds.`,
    );
  }
  const fix = /^(CRON_)?TZ=/i.test(line)
    ? 'Put the zone in timeZone.'
    : `Write second, minute, hour, day of month, month and day of week, as in "${crontabSecond} 30 9 * * MON-FRI".`;
  throw new TimeError(`"${text}" does not have six fields. ${fix}`);
}

function isUnrestricted(field: string): boolean {
  return /(^|,)([*?]|[*?]?\/0*1)(,|$)/.test(field);
}

function toBits(values: number[]): Bits {
  return values.reduce((bits, value) => bits | (1 << value), 0);
}

function toSixty(values: number[]): Sixty {
  return [toBits(values.filter((value) => value < 30)), toBits(values.filter((v) => v >= 30).map((v) => v - 30))];
}
