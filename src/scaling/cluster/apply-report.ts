import type { Schedule } from '../engine/index.js';
import type { ModelListener } from './affected.js';
import type { ClusterModel } from './model.js';
import { inferOperatorFlags } from './operator-flags.js';
import type { ObservedReport } from './read-report.js';

/** Puts a report's schedules into the model, in place of those of the report before. One that was listed stays. */
export function applyReport(model: ClusterModel, report: ObservedReport | undefined, listener?: ModelListener): void {
  for (const { key, fromReport } of [...model.schedules.all()])
    if (fromReport) model.setSchedule(key, undefined, listener);
  model.setReport(report);
  const seesAll = report !== undefined && !model.mayLackSchedules(report.namespace.name);
  for (const schedule of report?.schedules ?? [])
    if (!model.schedules.get(schedule.key))
      model.setSchedule(schedule.key, seesAll ? schedule : withoutGivenWay(schedule));
  model.setOperatorFlags(inferOperatorFlags(model));
  if (listener) model.notifyAll(listener);
}

/** A model that may lack the schedule to which a fallback gives way cannot work that out, so it takes the report's word. */
function withoutGivenWay(schedule: Schedule): Schedule {
  return { ...schedule, targets: schedule.targets.filter((rule) => !schedule.fromReport?.gaveWay.has(rule)) };
}
