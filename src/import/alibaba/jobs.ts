// Alibaba's expressions have five or six fields and always begin with the seconds. They also take `@date`.

import * as z from 'zod';
import { MAX_REPLICAS } from '../../scaling/engine/index.js';
import type { CronHPA } from '../../scaling/schedules/index.js';
import {
  DAY,
  type Instant,
  parseCron,
  parseExclusion,
  parseInstant,
  TimeError,
  type Zone,
} from '../../scaling/time/index.js';
import { LeftOut, type Report } from '../finding.js';
import { clockChangeRemarks } from '../time/clock-changes.js';
import { readSetting, runsDuring, wallRuns } from '../time/crontab.js';

export const job = z.strictObject({
  name: z.string().min(1).max(240),
  schedule: z.string().max(256),
  targetSize: z.int().min(0).max(MAX_REPLICAS),
  runOnce: z.boolean().optional(),
});

type CronRuleSpec = CronHPA['spec']['crons'][number];

interface Setting {
  readonly zone: Zone;
  readonly now: Instant;
  readonly report: Report;
}

/** Undefined for a job that runs once and is over. */
export function cronRuleOf(
  { name, schedule: text, targetSize, runOnce }: z.infer<typeof job>,
  at: string,
  hasRun: boolean,
  { zone, now, report }: Setting,
): CronRuleSpec | undefined {
  const field = `${at}.schedule`;
  const date = text.startsWith('@date ')
    ? readSetting(field, text, () => parseInstant(text.slice(6), zone))
    : undefined;
  const isOnce = runOnce || date !== undefined;
  if ((isOnce && hasRun) || (date ?? Infinity) <= now) {
    report({ reason: 'AlreadyOver', field, value: text });
    return undefined;
  }
  // Neither controller keeps the year, so each would run it on the next such day.
  if (date !== undefined && date > now + 365 * DAY) report({ reason: 'YearIgnored', field, value: text });
  if (text.startsWith('@every')) report({ reason: 'CountsFromMidnight', field, value: text });

  const schedule = date === undefined ? withSixFields(text, field) : expressionOfDate(zone.wallTimeAt(date));
  const runs = readSetting(field, text, () => wallRuns(schedule));
  const mayDiffer = clockChangeRemarks(
    zone,
    now,
    (change) => runsDuring(runs, change) && !(change.repeats && runs.cron.runsInRepeatedHour),
  );
  for (const remark of mayDiffer) report({ ...remark, field });
  return { name, schedule, targetSize, ...(isOnce && { runOnce: true }) };
}

export function exclusionOf(text: string, field: string, crons: readonly CronRuleSpec[], report: Report): string {
  const fields = withSixFields(text, field).split(' ');
  const wholeDays = ['*', '*', '*', ...fields.slice(3)].join(' ');
  readSetting(field, text, () => {
    if (fields.length !== 6) throw new TimeError('It must have five or six fields, as in "* * * 15 11 *".');
    parseExclusion(wholeDays);
    wallRuns(wholeDays);
  });
  if (fields.slice(0, 3).some((each) => !/^[*?]$/.test(each)))
    report({ reason: 'PartOfDayExcluded', field, value: text });
  // The controller compares the month and the hour of the next excluded second with the present ones, and not the day.
  else if (crons.some(({ schedule }) => parseCron(schedule).hours & 1))
    report({ reason: 'MidnightExcluded', field, value: text });
  return wholeDays;
}

function withSixFields(text: string, field: string): string {
  if (text.startsWith('@')) return text;
  const fields = text.trim().split(/\s+/);
  if (fields.length === 5) fields.push('*');
  // Alibaba's parser wants both day fields to match if either begins with a star. A CronHPA does so only without a step.
  const days = [fields[3] ?? '', fields[5] ?? ''];
  const isEveryDay = (each: string): boolean => /(^|,)[*?](\/1)?(,|$)/.test(each);
  if (days.some((each) => /[*?]\//.test(each)) && !days.some(isEveryDay))
    throw new LeftOut({ reason: 'BothDayFields', field, value: text });
  return fields.join(' ');
}

function expressionOfDate(wallTime: number): string {
  const time = new Date(wallTime);
  return [
    time.getUTCSeconds(),
    time.getUTCMinutes(),
    time.getUTCHours(),
    time.getUTCDate(),
    time.getUTCMonth() + 1,
    '*',
  ].join(' ');
}
