import { once } from 'node:events';
import { startDashboard } from '../dashboard/index.js';
import { kinds, messageOf } from '../kube/index.js';
import { createInformer, createLogger, type LogLevel, Manager, parseListenAddress } from '../runtime/index.js';
import { addOperator } from '../scaling/operator/index.js';
import { addScheduler } from '../scheduler/index.js';
import { borrowCluster } from './borrowed-cluster.js';
import type { Defer } from './cluster.js';
import { startLocalCluster } from './local-cluster.js';
import { instructions, narrateSizes } from './narration.js';
import { createSample } from './sample.js';

export interface DemoOptions {
  /** The demonstration uses the user's own cluster only if this is given. It ignores `KUBECONFIG`. */
  kubeconfig?: string;
  context?: string;
  /** Where the dashboard listens. */
  httpAddress?: string;
  /** The log level of the operator and the scheduler. */
  logLevel: LogLevel;
}

const STOP_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'];
const GRACE_PERIOD_MS = 2000;

/** Runs until a signal comes, and then undoes whatever it had done by then. */
export async function runDemo(options: DemoOptions): Promise<void> {
  if (options.context !== undefined && options.kubeconfig === undefined) {
    throw new Error('--context needs --kubeconfig. With neither, dev starts a local cluster of its own.');
  }
  if (options.kubeconfig === '') throw new Error('--kubeconfig is empty. Name a file, or leave the flag out.');
  if (options.httpAddress !== undefined) parseListenAddress(options.httpAddress);
  const stop = new AbortController();
  // Not `once`: under `npm start` one Ctrl-C arrives twice, and the second must not cut the clean-up short.
  for (const name of STOP_SIGNALS) process.on(name, () => stop.abort());
  // When a pipe's reader or the terminal goes, the executable would otherwise end at once, with no clean-up.
  for (const output of [process.stdout, process.stderr]) {
    output.removeAllListeners('error').on('error', () => stop.abort());
  }
  const cleanUp: (() => unknown)[] = [];
  try {
    await demonstrate(options, stop.signal, (step) => cleanUp.unshift(step));
  } catch (error) {
    if (!stop.signal.aborted) throw error;
  } finally {
    for (const step of cleanUp) await Promise.resolve().then(step).catch(reportLeftover);
  }
  if (!process.exitCode) console.log('\nStopped, and cleaned up.');
}

function reportLeftover(error: unknown): void {
  console.error(`error: Could not clean up: ${messageOf(error)}`);
  process.exitCode = 1;
}

async function demonstrate(options: DemoOptions, signal: AbortSignal, defer: Defer): Promise<void> {
  const { kubeconfig, context, httpAddress } = options;
  const stopped = once(signal, 'abort');
  console.log(kubeconfig ? 'Preparing the cluster…' : 'Starting a local cluster…');
  const cluster = await (kubeconfig
    ? borrowCluster({ kubeconfig, context }, signal, defer)
    : startLocalCluster(signal, defer));
  const { client, namespaces } = cluster;
  const { config } = client;
  signal.throwIfAborted();
  const dashboard = await startDashboard({ config, httpAddress, namespace: namespaces?.[0] });
  defer(() => dashboard.stop());
  await createSample(cluster);

  const log = createLogger({ level: options.logLevel });
  const deployments = createInformer(client, kinds.Deployment, { namespaces, log });
  narrateSizes(deployments);
  deployments.start();
  defer(() => deployments.stop());
  await Promise.race([deployments.whenSynced(), stopped]);
  signal.throwIfAborted();
  console.log(instructions(cluster, dashboard.url));

  const operator = new Manager({ config, log, namespaces, gracePeriodMs: GRACE_PERIOD_MS });
  // A record would outlast the demonstration on a cluster that is only borrowed.
  addOperator(operator, { namespaces, savings: kubeconfig ? undefined : { labelKeys: [] } });
  const scheduler = new Manager({ config, log, name: 'tidewheel-scheduler', gracePeriodMs: GRACE_PERIOD_MS });
  addScheduler(scheduler, { namespaces });
  for (const manager of [operator, scheduler]) {
    defer(() => manager.stop());
    await manager.start();
  }
  await Promise.race([stopped, operator.whenStopped(), scheduler.whenStopped()]);
}
