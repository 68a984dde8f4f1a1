import { suggest } from '../../history/suggest/index.js';
import { HOUR, parseZone } from '../../scaling/time/index.js';
import { inFlag, localZone } from '../inspect/context.js';
import { printNotes, write } from '../inspect/text.js';
import { evidence } from './evidence.js';
import type { SuggestFlags } from './flags.js';
import { durationIn, historyInFile, historyInPrometheus } from './history.js';
import { describeOtherSchedules, describeRefusal, describeWarning } from './messages.js';
import { findCalendar, findTarget } from './subject.js';

/** A script can tell it from a failure, and `suggest > file && kubectl apply -f file` stops at it. */
const NO_SCHEDULE_STATUS = 2;

export async function runSuggest(name: string, flags: SuggestFlags): Promise<void> {
  const { prometheus, filename, timeZone, perReplica } = flags;
  checkFlags(flags);
  const zone = timeZone === undefined ? localZone() : inFlag('--time-zone', () => parseZone(timeZone));
  const leadTime = flags.leadTime === undefined ? undefined : durationIn('--lead-time', flags.leadTime, 0, 2 * HOUR);
  const target = await findTarget(name, flags);
  const calendar = await findCalendar(flags);
  const { load, asked } =
    filename === undefined
      ? await historyInPrometheus(prometheus ?? '', flags, zone, target)
      : await historyInFile(filename, flags, zone);

  const { outcome, warnings } = suggest(load, { ...flags, target, zone, calendar, leadTime, asked });
  if (outcome.type === 'Schedule') {
    printNotes(evidence(outcome.candidate, zone), '');
    if (timeZone === undefined) printNotes([`The schedule is in ${zone.name}. Name another zone with --time-zone.`]);
  }
  const sentences = warnings.map((warning) => describeWarning(warning, zone));
  if (target.schedules?.length) sentences.push(describeOtherSchedules(target.schedules, perReplica === undefined));
  printNotes(sentences, 'warning: ');
  if (outcome.type === 'Schedule') return write([outcome.candidate.manifest]);
  printNotes([describeRefusal(outcome, zone)], 'no schedule: ');
  process.exitCode = NO_SCHEDULE_STATUS;
}

function checkFlags({ prometheus, filename, query, perReplica }: SuggestFlags): void {
  if (prometheus === undefined && filename === undefined) {
    throw new Error('Say where the load is, with --prometheus URL or -f FILE.');
  }
  const countsReplicas = filename === undefined && query === undefined;
  if (countsReplicas && perReplica !== undefined) {
    throw new Error('Without --query, the load is already a count of replicas. Add --query, or remove --per-replica.');
  }
  if (!countsReplicas && perReplica === undefined) {
    throw new Error('Give --per-replica, the load that one replica serves. If the values are replicas, it is 1.');
  }
}
