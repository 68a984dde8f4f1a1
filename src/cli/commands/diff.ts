import type { Command } from 'commander';
import { parseAdminNamespaces } from '../flags.js';
import { collect, type DiffFlags, withNamespaceFlags } from '../inspect/flags.js';

/** As in `kubectl diff`, the status 1 means that there are differences. So a failure needs another. */
const FAILED = 2;

export function addDiffCommand(program: Command): void {
  const command = program
    .command('diff')
    .description('show which sizes would change if these schedules were applied')
    .requiredOption('-f, --filename <path>', 'a manifest, a folder, or - for standard input; may be repeated', collect)
    .option('-R, --recursive', 'read the folders inside a folder too')
    .option('--to <time>', 'the end, not included: a time, or a length such as 36h (default: 7d)')
    .option('--time-zone <name>', 'the zone of --to and of the output (default: each schedule’s)')
    .option('--admin-namespaces <list>', 'the operator’s flag, if its Deployment cannot be read', parseAdminNamespaces)
    .exitOverride(({ exitCode }) => process.exit(exitCode === 0 ? 0 : FAILED));
  withNamespaceFlags(command, 'the namespace of objects that name none (default: the kubeconfig’s)').action(
    async (flags: DiffFlags) => {
      process.exitCode = FAILED;
      process.exitCode = (await (await import('../inspect/diff.js')).diff(flags)) ? 1 : 0;
    },
  );
}
