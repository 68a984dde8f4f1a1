import { type Command, InvalidArgumentError, Option } from 'commander';
import { collect, parseCount, withNamespaceFlags } from '../inspect/flags.js';
import { DEFAULT_HISTORY, DEFAULT_STEP, type SuggestFlags } from '../suggest/flags.js';

/** A ScalingSchedule takes no more. */
const MAX_WINDOWS = 200;

function parsePerReplica(text: string): number {
  if (Number(text) > 0 && Number.isFinite(Number(text))) return Number(text);
  throw new InvalidArgumentError('Write a number above zero, such as 50 or 0.25.');
}

function parseCoverage(text: string): number {
  const share = text.endsWith('%') ? Number(text.slice(0, -1)) / 100 : Number(text);
  if (share >= 0.5 && share <= 1) return share;
  throw new InvalidArgumentError('Write a share from 0.5 to 1, such as 0.95.');
}

function parseMaxWindows(text: string): number {
  if (/^\d+$/.test(text) && Number(text) >= 1 && Number(text) <= MAX_WINDOWS) return Number(text);
  throw new InvalidArgumentError(`Write a whole number, from 1 to ${MAX_WINDOWS}.`);
}

export function addSuggestCommand(program: Command): void {
  const command = program
    .command('suggest')
    .description('print a schedule that fits a workload’s past load, from Prometheus or a CSV file')
    .argument('<kind/name>', 'a workload, such as deploy/web')
    .option('--per-replica <load>', 'the load that one replica serves', parsePerReplica)
    .option('--time-zone <name>', 'the schedule’s zone (default: TZ)')
    .option('--coverage <share>', 'the share of time for which the schedule should be enough', parseCoverage, 0.95)
    .option('--max-windows <count>', 'the most windows', parseMaxWindows, 12)
    .option('--min-replicas <count>', 'the smallest size', parseCount, 1)
    .option('--lead-time <duration>', 'open each window this much earlier, for pods to start')
    .option('--calendar <name|path>', 'learn holidays as rest days, by a Calendar in the cluster or in a file')
    .option('--history <duration>', `how far back to read (default: ${DEFAULT_HISTORY}, or all of a file)`)
    .option('--to <time>', 'the end of the history (default: now, or the end of a file)');
  withNamespaceFlags(command);

  const prometheus = [
    new Option('--prometheus <url>', 'its address, such as http://localhost:9090'),
    new Option('--query <promql>', 'the load, as one series (default: the replicas that the HPA asked for)'),
    new Option('--step <duration>', `the time between samples (default: ${DEFAULT_STEP})`),
    new Option('--bearer-token-file <path>', 'a file with a token (default: $PROMETHEUS_BEARER_TOKEN)'),
    new Option('--username <name>', 'the user, for basic auth'),
    new Option('--password-file <path>', 'a file with that user’s password (default: $PROMETHEUS_PASSWORD)'),
    new Option('--ca-file <path>', 'the certificates to trust, as PEM'),
    new Option('--header <header>', '"Name: value", or @PATH for a file of them; may be repeated').argParser(collect),
    new Option('--allow-partial', 'use an answer that is partial, or comes with a warning'),
  ];
  const csv = [
    new Option('-f, --filename <path>', 'a CSV file of times and values, or - for standard input'),
    new Option('--column <name|number>', 'the column of values; repeat it to add several up').argParser(collect),
    new Option('--date-order <order>', 'how to read 01/02/2027').choices(['dmy', 'mdy', 'ymd']),
    new Option('--decimal-mark <mark>', 'how to read 1.234 and 1,234').choices(['point', 'comma']),
    new Option('--file-time-zone <name>', 'the zone of times without an offset (default: --time-zone)'),
  ];
  for (const option of prometheus) command.addOption(option.conflicts('filename').helpGroup('From Prometheus:'));
  for (const option of csv) command.addOption(option.conflicts('prometheus').helpGroup('From a file:'));
  command.action(async (target: string, flags: SuggestFlags) =>
    (await import('../suggest/run.js')).runSuggest(target, flags),
  );
}
