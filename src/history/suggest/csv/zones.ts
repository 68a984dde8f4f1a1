// Reads the zone that a file states: in the header of its times, in a column of its own, or after each time.

import { HOUR, type Instant, MINUTE, parseZone, TimeError, Zone } from '../../../scaling/time/index.js';
import { CsvProblem, MAX_CELL_LENGTH, quoted } from './problem.js';
import type { Column } from './table.js';

/** Hours ahead of UTC. CST, IST, BST and the like are left out, since each stands for several zones. */
const ABBREVIATIONS: ReadonlyMap<string, number> = new Map(
  Object.entries({
    ...{ WET: 0, WEST: 1, CET: 1, CEST: 2, MEZ: 1, MESZ: 2, EET: 2, EEST: 3, MSK: 3 },
    ...{ EST: -5, EDT: -4, CDT: -5, MST: -7, MDT: -6, PST: -8, PDT: -7 },
    ...{ SGT: 8, HKT: 8, JST: 9, KST: 9, AEST: 10, AEDT: 11, NZST: 12, NZDT: 13 },
  }),
);
/** Where the clocks change. A header often names such a zone all year by the abbreviation of one season. */
const REGIONS: readonly (readonly [RegExp, string])[] = [
  [/^WES?T$/, 'Europe/Lisbon'],
  [/^(?:CES?T|MES?Z)$/, 'Europe/Berlin'],
  [/^EES?T$/, 'Europe/Helsinki'],
  [/^E[SD]T$/, 'America/New_York'],
  [/^CDT$/, 'America/Chicago'],
  [/^M[SD]T$/, 'America/Denver'],
  [/^P[SD]T$/, 'America/Los_Angeles'],
  [/^AE[SD]T$/, 'Australia/Sydney'],
  [/^NZ[SD]T$/, 'Pacific/Auckland'],
];

const OFFSET = /^(?:utc|gmt)?\s*([+\-−])([01]?\d)(?::?([0-5]\d))?$/i;
const SURELY_A_ZONE = /^(?:(?:utc|gmt)(?:\s*[+\-−][\d:]+)?|[+\-−]\d\d:\d\d)$/i;
const ZONE_HEADING = /^(?:(?:time|zeit)[ _-]?)?zone$|^tz$|^(?:utc|gmt|tz)[ _-]?offset$/i;
const IN_HEADER: readonly RegExp[] = [
  /(?:Africa|America|Asia|Atlantic|Australia|Etc|Europe|Indian|Pacific|US)\/[\w/+-]+/,
  /(?<![a-z])(?:utc|gmt)\s*[+\-−]\d[\d:]*|[+\-−]\d\d:\d\d/i,
  /(?<![a-z])(?:utc|gmt)(?![a-z])/i,
  new RegExp(`(?<![A-Za-z])(?:${[...ABBREVIATIONS.keys()].join('|')}|[ABCGI]ST|[CEMP]T)(?![A-Za-z])`),
];
const FIX = 'Name the zone of the file’s times with --file-time-zone, such as Europe/Berlin.';

/** Undefined if it is no zone, or stands for several. */
export function zoneNamed(text: string): Zone | undefined {
  if (text.length > MAX_CELL_LENGTH) return undefined;
  if (/^(?:z|utc|gmt|0)$/i.test(text)) return parseZone('UTC');
  const known = ABBREVIATIONS.get(text.toUpperCase());
  if (known !== undefined) return new Zone(text, () => known * HOUR);
  const [, sign, hours, minutes = 0] = OFFSET.exec(text) ?? [];
  const offset = (sign === '+' ? 1 : -1) * (Number(hours) * HOUR + Number(minutes) * MINUTE);
  if (sign) return new Zone(text, () => offset);
  try {
    return text.includes('/') ? parseZone(text) : undefined;
  } catch (error) {
    if (error instanceof TimeError) return undefined;
    throw error;
  }
}

export function unclearZone(text: string, row: number): CsvProblem {
  return new CsvProblem(`${quoted(text)} does not name one time zone. ${FIX}`, row);
}

export function zoneInHeader(heading: string): Zone | undefined {
  const text = IN_HEADER.map((pattern) => pattern.exec(heading)?.[0]).find(Boolean);
  const zone = text === undefined ? undefined : zoneNamed(text);
  if (text !== undefined && !zone) throw unclearZone(text, 0);
  return zone;
}

/** Refuses a header's abbreviation if some time is in the other season, where it may or may not follow the clocks. */
export function checkSeason(zone: Zone, instants: readonly Instant[]): void {
  const name = REGIONS.find(([pattern]) => pattern.test(zone.name))?.[1];
  if (!name) return;
  const region = parseZone(name);
  const row = instants.findIndex((instant) => region.wallTimeAt(instant) !== zone.wallTimeAt(instant));
  if (row >= 0) throw new CsvProblem(`The header says ${zone.name}, which ${name} is not on at this time. ${FIX}`, row);
}

/** A name needs the heading too, since `WEST` may be a sales region. A `zone` may also be one such as `eu-west-1a`. */
export function isZoneColumn({ name = '', cells }: Column): boolean {
  const first = cells.find(Boolean) ?? '';
  if (SURELY_A_ZONE.test(first)) return true;
  if (!first || !ZONE_HEADING.test(name)) return false;
  return (
    name.toLowerCase() !== 'zone' || (first !== '0' && zoneNamed(first) !== undefined) || /^[A-Z]{1,3}T$/.test(first)
  );
}
