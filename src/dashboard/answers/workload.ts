import { explain, lacksCalendar, type ScheduleSummary } from '../../inspect/index.js';
import type { TargetRef } from '../../scaling/engine/index.js';
import { describeWindowSize } from '../../scaling/messages/index.js';
import type { Cluster } from '../cluster.js';
import { concerns, problemsOf } from '../problems.js';
import type { PastChange, ScheduleDetail, WorkloadDetail } from '../protocol.js';

const CHANGES_SHOWN = 10;

export function workloadDetail(cluster: Cluster, ref: TargetRef): WorkloadDetail {
  const explanation = explain(cluster.snapshot(), ref, cluster.manager.clock.now());
  const { target, size, original, due, waitsFor, reason, schedules, next, notes } = explanation;
  const problems = schedules.flatMap(({ schedule }) => problemsOf(cluster, schedule));
  const history = schedules
    .flatMap(({ schedule }) => cluster.model.schedules.stored(schedule.key)?.status?.history ?? [])
    .filter((record) => record.target === target)
    .map(({ at, plannedAt, change, cause }): PastChange => {
      return { at: Date.parse(at), lateMs: Date.parse(at) - Date.parse(plannedAt), change, cause };
    })
    .filter(({ lateMs }) => !Number.isNaN(lateMs));
  return {
    size,
    original,
    due,
    waitsFor,
    reason,
    problems: [
      ...new Set([
        ...problems.filter((problem) => concerns(problem, explanation.observed.ref)).map(({ message }) => message),
        ...notes,
      ]),
    ],
    schedules: schedules.map((state) => scheduleDetail(cluster, state)),
    next: next?.map((entry) => ({
      at: entry.at,
      size: describeWindowSize(entry.size),
      cause: entry.size ? entry.cause : 'no window holds it',
    })),
    history: history.sort((a, b) => b.at - a.at).slice(0, CHANGES_SHOWN),
  };
}

function scheduleDetail(cluster: Cluster, { schedule, windows }: ScheduleSummary): ScheduleDetail {
  const { key, kind, namespace, name, zone, cronRules, fromReport } = schedule;
  // To the engine, invalid outranks suspended. The page must still offer to resume it.
  const suspended = cluster.model.schedules.stored(schedule.key)?.spec?.suspend === true;
  const ifValid = suspended ? 'suspended' : 'active';
  const state = schedule.state === 'invalid' && lacksCalendar(schedule) ? ifValid : schedule.state;
  const parts: ScheduleDetail['parts'] = [
    ...windows.map((window) => ({ ...window, size: describeWindowSize(window.size) })),
    ...cronRules.map(
      (rule) => ({ name: rule.name, size: String(rule.size), state: rule.used ? 'used' : 'cron' }) as const,
    ),
  ];
  return { key, kind, name, zone: zone?.name, state, suspended, reportedFrom: fromReport && namespace, parts };
}
