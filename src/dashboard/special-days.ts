import { type Calendar, translateCalendar } from '../scaling/schedules/index.js';
import { DAY, type Instant, monthOf } from '../scaling/time/index.js';
import type { SpecialDay } from './protocol.js';

/** A week from now, with a day more at each end for the viewer's zone. */
const DAYS_AHEAD = [-1, 0, 1, 2, 3, 4, 5, 6, 7, 8];

/** The holidays and make-up days around the coming week, whichever day of the week they fall on. */
export function specialDays(name: string, { holidays, workdays }: Calendar['spec'], now: Instant): SpecialDay[] {
  const workedButForHolidays = worksOn({ weekend: 'None', holidays });
  const madeUp = worksOn({ weekend: 'Mon-Sun', workdays });
  return DAYS_AHEAD.flatMap((ahead): SpecialDay[] => {
    const day = Math.floor(now / DAY) + ahead;
    if (madeUp(day)) return [{ calendar: name, kind: 'workday', day }];
    return workedButForHolidays(day) === false ? [{ calendar: name, kind: 'holiday', day }] : [];
  });
}

/** An invalid calendar has no special days. */
function worksOn(spec: Calendar['spec']): (day: number) => boolean | undefined {
  const calendar = translateCalendar({ spec });
  return (day) => {
    if ('reason' in calendar) return undefined;
    const month = monthOf(day);
    return ((calendar.workdaysIn(month) >>> (day - month.firstDay)) & 1) === 1;
  };
}
