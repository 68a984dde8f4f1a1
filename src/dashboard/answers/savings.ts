import { csvOf, notesOn, readRecords, reportOf } from '../../history/savings/index.js';
import { messageOf } from '../../kube/index.js';
import { formatDay, startOfDay } from '../../scaling/schedules/index.js';
import { DAY } from '../../scaling/time/index.js';
import type { Cluster } from '../cluster.js';
import type { SavingsAnswer, SavingsRequest } from '../protocol.js';

const ROWS_SHOWN = 100;

/** What `tidewheel savings` says of the last days, today included. */
export async function recordedSavings({ manager, scope }: Cluster, request: SavingsRequest): Promise<SavingsAnswer> {
  const now = manager.clock.now();
  const to = startOfDay(now) + DAY;
  const period = { from: to - request.days * DAY, to };
  const question = { ...period, by: request.by, namespace: scope.namespace ?? request.namespace, now };
  try {
    const report = await reportOf(readRecords(manager.client, period), question);
    const { rows, total, labelKeys } = report;
    return {
      type: 'read',
      by: request.by,
      rows: (request.by === 'day' ? rows.toReversed() : rows).slice(0, ROWS_SHOWN),
      rowCount: rows.length,
      total,
      labelKeys,
      notes: notesOn(report),
      csv: { name: `savings-${formatDay(period.from)}-to-${formatDay(now)}.csv`, text: csvOf(report) },
    };
  } catch (error) {
    // Most teams may not read the records. That is no failure of the page, which still shows the plan.
    return { type: 'unreadable', why: messageOf(error) };
  }
}
