import type { Command } from 'commander';
import { parseAdminNamespaces, parseLabelKeys, type ServiceFlags, withServiceFlags } from '../flags.js';
import { keepHeapLean, optimizeLongBursts } from '../lean-heap.js';

interface RunFlags extends ServiceFlags {
  adminNamespaces?: string[];
  dryRun?: boolean;
  assumeUtc?: boolean;
  savings: boolean;
  savingsLabels?: string[];
}

export function addRunCommand(program: Command): void {
  withServiceFlags(program.command('run').description('run the operator'), '127.0.0.1:8080')
    .option(
      '--admin-namespaces <list>',
      'namespaces whose schedules may reach every other, or * for all',
      parseAdminNamespaces,
    )
    .option('--dry-run', 'log what would change, and write nothing')
    .option('--assume-utc', 'without TZ, use UTC, but stop if that would move an earlier controller’s objects')
    .option('--no-savings', 'write no SavingsRecords')
    .option(
      '--savings-labels <list>',
      'the Namespace labels to record, for savings --by (default: team)',
      parseLabelKeys,
    )
    .action(async (flags: RunFlags) => {
      keepHeapLean();
      const [{ serviceManager }, { addOperator, OPERATOR_CLIENT }] = await Promise.all([
        import('../service.js'),
        import('../../scaling/operator/index.js'),
      ]);
      const { namespaces, adminNamespaces, dryRun } = flags;
      // A dry run that took the Lease would stop the real operator.
      const manager = await serviceManager(
        'tidewheel',
        { ...flags, leaderElect: flags.leaderElect && !dryRun },
        OPERATOR_CLIENT,
      );
      if (flags.assumeUtc && !process.env.TZ) await (await import('../assume-utc.js')).assumeUtc(manager, flags);
      // Only a pod's own account has no kubeconfig context.
      const { context, namespace } = manager.client.config;
      const ownNamespace = context === undefined ? namespace : flags.leaderElectionNamespace;
      const leaseNamespace = flags.leaderElect ? (flags.leaderElectionNamespace ?? namespace) : undefined;
      const savings = flags.savings ? { labelKeys: flags.savingsLabels ?? ['team'], leaseNamespace } : undefined;
      addOperator(manager, {
        namespaces,
        adminNamespaces,
        ownNamespace,
        dryRun,
        savings,
        onManyTargets: optimizeLongBursts,
      });
      await manager.run();
    });
}
