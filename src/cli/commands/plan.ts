import { type Command, Option } from 'commander';
import { parseAdminNamespaces } from '../flags.js';
import { collect, type PlanFlags, parseCount, withNamespaceFlags } from '../inspect/flags.js';

export function addPlanCommand(program: Command): void {
  const command = program
    .command('plan')
    .description('show what will happen, for the cluster or for files')
    .option('-f, --filename <path>', 'a manifest, a folder, or - for standard input; may be repeated', collect)
    .option('-R, --recursive', 'read the folders inside a folder too')
    .option('--from <time>', 'the start: 2027-01-04, 2027-01-04T09:00 or an RFC 3339 time (default: now)')
    .option('--to <time>', 'the end, not included: a time, or a length such as 36h (default: 7d)')
    .option('--time-zone <name>', 'the zone of --from, --to, the output, and files that name none')
    .addOption(new Option('-o, --output <format>', 'the format').choices(['text', 'json']).default('text'))
    .option('-A, --all-namespaces', 'plan the whole cluster')
    .option('--admin-namespaces <list>', 'with -f: the operator’s flag of this name', parseAdminNamespaces)
    .option(
      '--max-entries <count>',
      'the most entries; a twentieth of it for one target (default: 2000000)',
      parseCount,
    );
  withNamespaceFlags(command, 'the namespace to plan; with -f, that of objects that name none').action(
    async (flags: PlanFlags) => (await import('../inspect/plan.js')).plan(flags),
  );
}
