import { type Command, InvalidArgumentError } from 'commander';
import { type CalendarFlags, collect } from '../inspect/flags.js';

function parseName(text: string): string {
  if (/^[a-z0-9]+([-.][a-z0-9]+)*$/.test(text) && text.length <= 253) return text;
  throw new InvalidArgumentError('Write lower-case letters, digits and "-", such as public-holidays.');
}

export function addCalendarCommand(program: Command): void {
  program
    .command('calendar')
    .description('print a Calendar made from an iCalendar (.ics) file')
    .requiredOption('-f, --filename <path>', 'the .ics file, or - for standard input')
    .option('--name <name>', 'the Calendar’s name', parseName, 'holidays')
    .option('--valid-until <date>', 'its last valid day (default: the end of the last year that the file lists)')
    .option('--exclude <text>', 'leave out events with this in their title or description; may be repeated', collect)
    .option('--workdays <text>', 'events with this in their title are make-up workdays; may be repeated', collect)
    .action(async (flags: CalendarFlags) => (await import('../inspect/calendar.js')).printCalendar(flags));
}
