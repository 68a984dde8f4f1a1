import { type Input, InputError, readObjects, type Snapshot } from '../../inspect/index.js';
import { placed } from '../../inspect/manifests/snapshot.js';
import { describeComplaint } from '../../scaling/messages/index.js';
import { Calendar, translateCalendar } from '../../scaling/schedules/index.js';
import type { WorkCalendar } from '../../scaling/time/index.js';

export interface NamedCalendar {
  readonly name: string;
  readonly days: WorkCalendar;
}

export function calendarInFile(input: Input): NamedCalendar {
  const { ours, problems } = readObjects([input], 'default');
  if (problems.length > 0) throw new InputError(problems);
  const calendars = ours.filter(({ kind }) => kind === Calendar.kind);
  const [object] = calendars;
  if (!object || calendars.length > 1) {
    const message = `It has ${calendars.length} Calendars. Name a file that has one, such as "tidewheel calendar" prints.`;
    throw new InputError([{ file: input.name, message }]);
  }
  const days = translateCalendar({ spec: object.spec });
  if ('reason' in days) throw new InputError([placed(days, object)]);
  return { name: object.metadata.name, days };
}

export function calendarInCluster({ model }: Snapshot, name: string): NamedCalendar {
  const days = model.schedules.calendar(name);
  if ('reason' in days) throw new Error(`--calendar: ${describeComplaint(days)}`);
  return { name, days };
}
