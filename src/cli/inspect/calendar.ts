import { convertIcs } from '../../inspect/ics/convert.js';
import { calendarManifest } from '../../inspect/ics/manifest.js';
import { readInput } from '../../inspect/index.js';
import { MAX_CALENDAR_DATES } from '../../scaling/schedules/index.js';
import { parseInstant, parseZone } from '../../scaling/time/index.js';
import { inFlag } from './context.js';
import type { CalendarFlags } from './flags.js';
import { counted, printNotes, write } from './text.js';

export async function printCalendar(flags: CalendarFlags): Promise<void> {
  const { filename, name, exclude = [], workdays = [], validUntil: lastDay } = flags;
  const validUntil =
    lastDay === undefined ? undefined : inFlag('--valid-until', () => parseInstant(lastDay, parseZone('UTC')));
  const input = await readInput(filename);
  const conversion = convertIcs(input, { now: Date.now(), validUntil, exclude, workdays });
  printNotes(
    conversion.leftOut.map(({ date, title, reason }) => `${date} "${title}": ${reason}`),
    'left out: ',
  );
  const { holidays, workdays: makeUpDays, leftOut } = conversion;
  if (holidays.size + makeUpDays.size === 0) {
    throw new Error(`${input.name} has no all-day event to make a holiday of. Export a calendar of holidays.`);
  }
  if (Math.max(holidays.size, makeUpDays.size) > MAX_CALENDAR_DATES) {
    throw new Error(
      `${input.name} gives more than the ${MAX_CALENDAR_DATES} dates that a Calendar takes. Narrow it with --exclude or --valid-until.`,
    );
  }
  await write([calendarManifest(name, conversion)]);
  const counts = [counted(holidays.size, 'holiday'), counted(makeUpDays.size, 'make-up workday')];
  printNotes([`${counts.join(' and ')} taken, ${counted(leftOut.length, 'event')} left out.`]);
}
