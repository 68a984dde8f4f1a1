import { HOUR, MINUTE, SECOND } from './civil.js';
import { parseDuration } from './duration.js';
import { TimeError } from './error.js';

const DESCRIPTORS: Readonly<Record<string, string>> = {
  '@yearly': '0 0 0 1 1 *',
  '@annually': '0 0 0 1 1 *',
  '@monthly': '0 0 0 1 * *',
  '@weekly': '0 0 0 * * SUN',
  '@daily': '0 0 0 * * *',
  '@midnight': '0 0 0 * * *',
  '@hourly': '0 0 * * * *',
};

/** The six fields that a descriptor such as `@daily` or `@every 15m` stands for. */
export function expandDescriptor(text: string): string {
  const descriptor = text.trim().toLowerCase();
  const [, interval] = /^@every\s+(.+)$/s.exec(descriptor) ?? [];
  const fields = interval === undefined ? DESCRIPTORS[descriptor] : fieldsOfInterval(interval);
  if (fields) return fields;
  throw new TimeError(
    `"${text}" is not a descriptor. Write @yearly, @monthly, @weekly, @daily, @hourly, or one such as "@every 15m".`,
  );
}

/**
 * robfig/cron counts an interval from the start of its process, so every restart moves the runs. We count from
 * midnight, so that all replicas and `plan` agree. The runs are evenly spaced only if the interval fits the clock.
 */
function fieldsOfInterval(text: string): string {
  const interval = parseDuration(text);
  const fits = (unit: number, count: number): boolean => interval % unit === 0 && count % (interval / unit) === 0;
  if (fits(SECOND, 60)) return `*/${interval / SECOND} * * * * *`;
  if (fits(MINUTE, 60)) return `0 */${interval / MINUTE} * * * *`;
  if (fits(HOUR, 24)) return `0 0 */${interval / HOUR} * * *`;
  throw new TimeError(
    `"@every ${text}" does not fit the clock. Write seconds that divide a minute, minutes that divide an hour or ` +
      'hours that divide a day, such as 30s, 15m or 6h. For other times, write six fields.',
  );
}
