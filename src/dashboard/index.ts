import type { Config } from '../kube/index.js';
import { type Clock, createLogger, type LogLevel, Manager, parseListenAddress } from '../runtime/index.js';
import { watchHeldKinds } from '../scaling/cluster/index.js';
import { questionsAbout } from './answers/index.js';
import { Board } from './board.js';
import { Cluster, scopeOf } from './cluster.js';
import { serve } from './http/server.js';

interface DashboardOptions {
  /** Whoever opens the URL sees and does what these credentials may. */
  readonly config: Config;
  /** Default: a free port on loopback. */
  readonly httpAddress?: string | undefined;
  /** Default: all of them or, for a user who may not read all, that of `config`. */
  readonly namespace?: string | undefined;
  /** Default `error`. The page tells of whatever cannot be read, so the terminal need not. */
  readonly logLevel?: LogLevel | undefined;
  readonly clock?: Clock | undefined;
}

interface Dashboard {
  /** Carries the token. */
  readonly url: string;
  stop(): Promise<void>;
}

/** Resolves once the page is served, whether or not the cluster answers. */
export async function startDashboard(options: DashboardOptions): Promise<Dashboard> {
  const { config, httpAddress = '127.0.0.1:0', namespace, logLevel = 'error', clock } = options;
  const address = parseListenAddress(httpAddress);
  const log = createLogger({ level: logLevel });
  const manager = new Manager({ config, name: 'tidewheel-dashboard', clock, log, gracePeriodMs: 1000 });
  const cluster = new Cluster(manager, await scopeOf(manager.client, namespace));
  const board = new Board(cluster);
  manager.add((signal) => board.run(signal));
  // A schedule that the user may not read, or that is invalid, does not say which custom kinds it holds.
  manager.add((signal) => watchHeldKinds(manager, cluster.watch, cluster.watched, signal));
  manager.add((signal) => cluster.pollOwnNamespace(signal));
  await manager.start();

  const service = { questions: questionsAbout(cluster, board), join: board.join.bind(board) };
  const server = await serve(address, service).catch(async (error) => {
    await manager.stop();
    throw error;
  });
  // If the board fails, the server closes. The page then says that it is disconnected, and does not show old data as
  // live.
  const closed = manager.whenStopped().then(server.close, server.close);
  return {
    url: server.url,
    stop: async () => {
      await manager.stop();
      await closed;
    },
  };
}
