import { type Command, Option } from 'commander';
import { type OverridesFlags, withNamespaceFlags } from '../inspect/flags.js';

export function addOverridesCommand(program: Command): void {
  const command = program
    .command('overrides')
    .description('list the overrides, wakes and freezes in force')
    .option('-A, --all-namespaces', 'list those of the whole cluster')
    .addOption(new Option('-o, --output <format>', 'the format').choices(['text', 'json']).default('text'));
  withNamespaceFlags(command).action(async (flags: OverridesFlags) =>
    (await import('../inspect/overrides.js')).overrides(flags),
  );
}
