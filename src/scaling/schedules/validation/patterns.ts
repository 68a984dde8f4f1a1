// Regular expressions for the CRDs, in Go's syntax. Each accepts at least what its parser in scaling/time does,
// because the API server must never refuse a spec that the operator could run.
import { ZONE_NAMES } from './zone-names.js';

/** What `\s` matches in JavaScript. In Go it matches only five ASCII characters. */
const SPACES = String.raw`\s\v\pZ\x{FEFF}`;
export const SPACE = `[${SPACES}]`;
export const WORD = `[^${SPACES}]+`;

const padded = (pattern: string): string => `(?i)^${SPACE}*(${pattern})${SPACE}*$`;

const DAY_NAME =
  '(sun(d|da|day)?|mon(d|da|day)?|tue(s|sd|sda|sday)?|wed(n|ne|nes|nesd|nesda|nesday)?|thu(r|rs|rsd|rsda|rsday)?|fri(d|da|day)?|sat(u|ur|urd|urda|urday)?)';
const DAY_RANGE = `${DAY_NAME}(${SPACE}*[-–]${SPACE}*${DAY_NAME})?`;
const spacedOut = (word: string): string => [...word].join(String.raw`\W*`);
const listOf = (item: string): string => `(?i)^(${SPACE}*(${item})${SPACE}*(,|$))+$`;

export const DAYS = listOf(`${DAY_RANGE}|(${spacedOut('work')}|${spacedOut('rest')})\\W*${spacedOut('days')}`);
export const WEEKEND = listOf(`${DAY_RANGE}|none`);

const CLOCK = String.raw`(([01]?\d|2[0-3]):[0-5]\d(:[0-5]\d(\.\d+)?)?|24:00(:00(\.\d+)?)?)`;

export const TIME_OF_DAY = padded(`([a-z]+,?${SPACE}*)?${CLOCK}`);
/** A time of day that begins with no word, or with the name of a day. */
export const WEEKDAY_IF_ANY = `(?i)^${SPACE}*${DAY_NAME}?[^a-z]*$`;
export const DURATION = padded(String.raw`0|(\d+(\.\d+)?${SPACE}*[dhms][a-z]*${SPACE}*)+`);

export const RELATIVE_SIZE = padded(String.raw`original|(\d{1,4}|10000)${SPACE}*%`);
/** Spaces beside a comma or a hyphen separate no fields, so this refuses only too few. */
export const FIVE_FIELDS = `^${SPACE}*(@|(${WORD}${SPACE}+){4}${WORD})`;

const MONTH_AND_DAY = String.raw`((0?[1-9]|1[0-2])[-/.](0?[1-9]|1\d|2[0-8])|(0?[13-9]|1[0-2])[-/.](29|30)|(0?[13578]|1[02])[-/.]31)`;
const LEAP_YEAR = String.raw`(\d\d(0[48]|[2468][048]|[13579][26])|([2468][048]|[13579][26])00)`;
const DATE = String.raw`(\d{4}[-/.]${MONTH_AND_DAY}|${LEAP_YEAR}[-/.]0?2[-/.]29)`;
const DATE_OR_YEARLY = String.raw`((\d{4}[-/.])?${MONTH_AND_DAY}|(${LEAP_YEAR}[-/.])?0?2[-/.]29)`;
const OFFSET = String.raw`(Z|[-+]([01]\d|2[0-3])(:?[0-5]\d)?)`;

export const ONE_DATE = padded(DATE);
export const DATE_RANGE = padded(String.raw`${DATE_OR_YEARLY}(${SPACE}*\.\.${SPACE}*${DATE_OR_YEARLY})?`);
export const DATE_TIME = padded(`${DATE}((T|${SPACE}+)${CLOCK}${SPACE}*${OFFSET}?)?`);

const zones = Object.entries(ZONE_NAMES).map(
  ([prefix, names]) => `${prefix}(${names.replaceAll('+', '[+]').split(/\s+/).join('|')})`,
);

/** A name with spaces, such as `America/New York`, is left for the operator to judge. */
export const ZONE = `(?i)^(${zones.join('|')})$|^${SPACE}|${SPACE}$|${SPACE}.*/|/.*${SPACE}`;

/** A CEL expression. The API server charges for the length of the pattern, so keep patterns short. */
export function matches(value: string, pattern: string): string {
  return `${value}.matches(r'${pattern}')`;
}
