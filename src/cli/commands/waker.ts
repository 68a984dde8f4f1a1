import { isIP } from 'node:net';
import { type Command, InvalidArgumentError } from 'commander';
import type { ObjectRef } from '../../kube/index.js';
import { httpAddressOption, logLevelOption, namespacesOption, type ServiceFlags, withClusterFlags } from '../flags.js';
import { keepHeapLean } from '../lean-heap.js';

interface WakerFlags extends ServiceFlags {
  address: string[];
  pod?: ObjectRef;
  holdTimeout: string;
  maxConnections: number;
  maxConnectionsPerService: number;
}

function parseAddresses(text: string): string[] {
  const addresses = text.split(',').map((each) => each.trim());
  if (addresses.every(isIP)) return addresses;
  throw new InvalidArgumentError('Write an IP address, or one of each family with a comma between them.');
}

function parsePod(text: string): ObjectRef {
  const [, namespace, name] = /^([^/]+)\/([^/]+)$/.exec(text) ?? [];
  if (name) return { namespace, name };
  throw new InvalidArgumentError('Write NAMESPACE/NAME.');
}

function parseLimit(text: string): number {
  if (/^[1-9]\d{0,6}$/.test(text)) return Number(text);
  throw new InvalidArgumentError('Write a whole number above zero.');
}

async function runWaker(flags: WakerFlags): Promise<void> {
  keepHeapLean();
  const [{ serviceManager }, { addWaker, parseHoldTimeout, WAKER_GRACE_PERIOD_MS }] = await Promise.all([
    import('../service.js'),
    import('../../waker/index.js'),
  ]);
  const holdTimeoutMs = parseHoldTimeout(flags.holdTimeout);
  const more = { namespaces: flags.namespaces, gracePeriodMs: WAKER_GRACE_PERIOD_MS };
  const manager = await serviceManager('tidewheel-waker', flags, undefined, more);
  addWaker(manager, { ...flags, addresses: flags.address, holdTimeoutMs });
  await manager.run();
}

export function addWakerCommand(program: Command): void {
  withClusterFlags(program.command('waker').description('hold the requests to sleeping Services, and wake them'))
    .requiredOption('--address <ip>', 'the address at which the cluster reaches this process', parseAddresses)
    .option('--pod <namespace/name>', 'the pod that it runs in, whose slices are removed if it dies', parsePod)
    .option('--hold-timeout <duration>', 'how long a connection waits for a pod', '5m')
    .option('--max-connections <count>', 'the most connections at a time', parseLimit, 4096)
    .option('--max-connections-per-service <count>', 'the most of those for one Service', parseLimit, 512)
    .addOption(httpAddressOption('/metrics, /healthz and /readyz', '127.0.0.1:8082'))
    .addOption(logLevelOption('info'))
    .addOption(namespacesOption())
    .action(runWaker);
}
