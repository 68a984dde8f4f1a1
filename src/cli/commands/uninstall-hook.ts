import type { Command } from 'commander';
import { parseNamespaces, withClusterFlags } from '../flags.js';
import { collect, type UninstallHookFlags } from '../inspect/flags.js';

export function addUninstallHookCommand(program: Command): void {
  const command = program
    .command('uninstall-hook')
    .description('what the chart runs before "helm uninstall": stop the operator, and restore every target')
    .requiredOption('--release-namespace <name>', 'the namespace of the operator’s Deployment and Lease')
    .option('--namespaces <list>', 'the namespaces in which the operator acts (default: all)', parseNamespaces)
    .requiredOption('--resource <name>', 'a resource to clean up, such as deployments.apps (repeatable)', collect)
    .requiredOption('--lease <name>', 'a Lease that is to go with the release (repeatable)', collect);
  withClusterFlags(command).action(async (flags: UninstallHookFlags) =>
    (await import('../inspect/uninstall-hook.js')).runUninstallHook(flags),
  );
}
