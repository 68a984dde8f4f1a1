import { type Command, Option } from 'commander';
import { TOOLS } from '../../import/tools.js';
import { collect, type ImportFlags, parseNamespace, withNamespaceFlags } from '../inspect/flags.js';

export function addImportCommand(program: Command): void {
  const command = program
    .command('import')
    .description('print schedules that do what another tool does, for the cluster or for files')
    .addOption(new Option('--from <tool>', 'the tool').choices(TOOLS).makeOptionMandatory())
    .option('-f, --filename <path>', 'a manifest, a folder, or - for standard input; may be repeated', collect)
    .option('-R, --recursive', 'read the folders inside a folder too')
    .addOption(new Option('-A, --all-namespaces', 'import the whole cluster').conflicts('filename'))
    .option('--apply', 'create the schedules, and carry over the sizes that the tool has saved')
    .option(
      '--schedule-namespace <name>',
      'put every ScalingSchedule here (default: beside its targets)',
      parseNamespace,
    )
    .option('--time-zone <name>', 'the tool’s default zone, if its own Deployment does not tell');
  withNamespaceFlags(command, 'the namespace to import; with -f, that of objects that name none').action(
    async (flags: ImportFlags) => (await import('../inspect/import.js')).runImport(flags),
  );
}
