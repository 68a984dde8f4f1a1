import { type Command, Option } from 'commander';
import { type RestoreFlags, withNamespaceFlags } from '../inspect/flags.js';

export function addRestoreCommand(program: Command): void {
  const command = program
    .command('restore')
    .description('put every original back, with no operator or CRD needed')
    .option('--dry-run', 'show what would change, and write nothing')
    .addOption(new Option('--wake-only', 'raise sizes, and lower none').conflicts('removeFinalizers'))
    .option('--remove-overrides', 'then remove the override labels of targets and Namespaces')
    .option('--remove-finalizers', 'then let Scalers and ScalingSchedules be deleted without an operator')
    .option('--force', 'go on even though an operator leads, or may lead')
    .option('-y, --yes', 'do not ask first (it asks only in a terminal)')
    .option('-A, --all-namespaces', 'in all namespaces, which is the default');
  withNamespaceFlags(command, 'only in this namespace').action(async (flags: RestoreFlags) =>
    (await import('../inspect/restore.js')).restore(flags),
  );
}
