// Reads the load that the flags name.

import {
  type Asked,
  desiredReplicasQuery,
  endpointOf,
  type Load,
  loadBetween,
  MAX_CSV_MEBIBYTES,
  MAX_HISTORY,
  readCsv,
  readPrometheus,
  type Target,
} from '../../history/suggest/index.js';
import { readInput } from '../../inspect/index.js';
import {
  DAY,
  formatDuration,
  HOUR,
  parseDuration,
  parseInstant,
  parseZone,
  SECOND,
  type Zone,
} from '../../scaling/time/index.js';
import { inFlag } from '../inspect/context.js';
import { printNotes } from '../inspect/text.js';
import { DEFAULT_HISTORY, DEFAULT_STEP, type SuggestFlags } from './flags.js';
import { describeCsvNote, describePrometheusNote } from './messages.js';

interface History {
  readonly load: Load;
  readonly asked: Asked;
}

export function durationIn(flag: string, text: string, least: number, most: number): number {
  const length = inFlag(flag, () => parseDuration(text));
  if (length >= least && length <= most) return length;
  throw new Error(`${flag}: "${text}" is out of range. Write ${formatDuration(least)} to ${formatDuration(most)}.`);
}

function askedIn({ history, to }: Pick<SuggestFlags, 'history' | 'to'>, zone: Zone): Asked {
  return {
    length: history === undefined ? undefined : durationIn('--history', history, 7 * DAY, MAX_HISTORY),
    until: to === undefined ? undefined : inFlag('--to', () => parseInstant(to, zone)),
  };
}

export async function historyInFile(path: string, flags: SuggestFlags, zone: Zone): Promise<History> {
  const { fileTimeZone, decimalMark } = flags;
  const asked = askedIn(flags, zone);
  const fileZone = fileTimeZone === undefined ? undefined : inFlag('--file-time-zone', () => parseZone(fileTimeZone));
  const { load, notes } = readCsv(await readInput(path, MAX_CSV_MEBIBYTES), {
    zone,
    fileZone,
    columns: flags.column,
    dateOrder: flags.dateOrder,
    decimalMark: decimalMark && (decimalMark === 'point' ? '.' : ','),
  });
  printNotes(notes.map(describeCsvNote));
  const to = asked.until ?? (load.times.at(-1) ?? 0) + 1;
  return { load: loadBetween(load, to - (asked.length ?? Infinity), to), asked };
}

export async function historyInPrometheus(
  url: string,
  flags: SuggestFlags,
  zone: Zone,
  target: Target,
): Promise<History> {
  const { length = parseDuration(DEFAULT_HISTORY), until = Date.now() } = askedIn(flags, zone);
  const step = durationIn('--step', flags.step ?? DEFAULT_STEP, 10 * SECOND, HOUR);
  const query = flags.query ?? defaultQuery(target);
  const endpoint = await endpointOf({ ...flags, url, headers: flags.header }, process.env);
  const range = { from: until - length, to: until, step };
  const { load, notes } = await readPrometheus(endpoint, { query, ...range, allowPartial: flags.allowPartial });
  printNotes(notes.map(describePrometheusNote), 'warning: ');
  if (load.times.length > 0) return { load, asked: { length, until } };
  const fix = flags.query
    ? 'Check its metric and labels.'
    : 'Check that kube-state-metrics is scraped, or give --query.';
  throw new Error(`The query gives no number in those ${formatDuration(length)}: ${query}. ${fix}`);
}

function defaultQuery({ kind, name, namespace, autoscaler }: Target): string {
  if (autoscaler && namespace) return desiredReplicasQuery(namespace, autoscaler.hpaName);
  throw new Error(
    `${kind}/${name} has no HPA whose replicas could stand for its load. Give --query and --per-replica.`,
  );
}
