import { TimeError } from './error.js';
import { indexOfName, MONTHS, WEEKDAYS } from './names.js';

interface Field {
  readonly name: string;
  readonly min: number;
  readonly max: number;
  readonly names?: readonly string[];
  readonly allowed: string;
}

export const FIELDS = {
  second: { name: 'second', min: 0, max: 59, allowed: '0 to 59' },
  minute: { name: 'minute', min: 0, max: 59, allowed: '0 to 59' },
  hour: { name: 'hour', min: 0, max: 23, allowed: '0 to 23' },
  date: { name: 'day of the month', min: 1, max: 31, allowed: '1 to 31' },
  month: { name: 'month', min: 1, max: 12, names: MONTHS, allowed: '1 to 12 or JAN to DEC' },
  weekday: { name: 'day of the week', min: 0, max: 6, names: WEEKDAYS, allowed: '0 to 7 or SUN to SAT' },
} as const satisfies Record<string, Field>;

const LAST_SUNDAY = 7;

/** The field's values, counted from its minimum: January is 0. */
export function parseField(text: string, field: Field): number[] {
  return text.split(',').flatMap((part) => parsePart(part, field));
}

function parsePart(part: string, field: Field): number[] {
  const match = /^(?:[*?]|(\w+)(?:-(\w+))?|(?=\/))(?:\/(\d+))?$/.exec(part);
  if (!match) throw unreadable(part, field);
  const [, firstText, lastText, stepText] = match;
  const step = Number(stepText ?? 1);
  if (step === 0) throw new TimeError(`the step in "${part}" is zero. Write a step of 1 or more.`);

  const first = firstText === undefined ? field.min : parseValue(firstText, field);
  let last = firstText === undefined || stepText !== undefined ? Math.max(field.max, first) : first;
  if (lastText !== undefined) last = parseValue(lastText, field);
  if (field === FIELDS.weekday && last === 0 && first > 0) last = LAST_SUNDAY;

  const size = field.max - field.min + 1;
  const start = field === FIELDS.weekday && last < first ? first % size : first;
  if (last < start) {
    const fix = `${first}-${field.max},${field.min}-${last}`;
    throw new TimeError(`the range "${part}" runs backwards. Write it in two parts, as ${fix}.`);
  }
  const values: number[] = [];
  for (let value = start; value <= last; value += step) values.push((value - field.min) % size);
  return values;
}

function parseValue(text: string, field: Field): number {
  const value = /^\d+$/.test(text) ? Number(text) : indexOfName(field.names ?? [], text) + field.min;
  if (value < field.min || value > (field === FIELDS.weekday ? LAST_SUNDAY : field.max)) throw unreadable(text, field);
  return value;
}

function unreadable(text: string, field: Field): TimeError {
  const quartz = /^(\d*L|L?\d*W|L-\d+|.*#.*)$/i.test(text)
    ? ' L, W and # are not supported; a ScalingSchedule has daysOfMonth for that.'
    : '';
  const article = field === FIELDS.hour ? 'an' : 'a';
  return new TimeError(`"${text}" is not ${article} ${field.name}. Write ${field.allowed}.${quartz}`);
}
