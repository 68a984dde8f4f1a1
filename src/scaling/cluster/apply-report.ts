import type { ModelListener } from './affected.js';
import type { ClusterModel } from './model.js';
import { inferOperatorFlags } from './operator-flags.js';
import type { ObservedReport } from './read-report.js';

/** Puts a report's schedules into the model, in place of those of the report before. One that was listed stays. */
export function applyReport(model: ClusterModel, report: ObservedReport | undefined, listener?: ModelListener): void {
  for (const { key, fromReport } of [...model.schedules.all()])
    if (fromReport) model.setSchedule(key, undefined, listener);
  for (const schedule of report?.schedules ?? [])
    if (!model.schedules.get(schedule.key)) model.setSchedule(schedule.key, schedule);
  model.setOperatorFlags(inferOperatorFlags(model));
  model.setReport(report, listener);
}
