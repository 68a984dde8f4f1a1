import { setTimeout as sleep } from 'node:timers/promises';
import { shortfallsIn, snapshotOfCluster, withCause } from '../../inspect/index.js';
import { ApiError, type Client, ConnectionError, messageOf } from '../../kube/index.js';
import type { ClusterListOptions } from '../../scaling/cluster/index.js';
import { describeTarget, type Shortfall, type TargetRef } from '../../scaling/engine/index.js';
import { describeShortfall } from '../../scaling/messages/index.js';
import { formatDuration } from '../../scaling/time/index.js';
import { counted, printLines, printNotes } from './text.js';

const POLL_MS = 1000;
/** Each cause takes a few requests, so only so many are read in each round. */
const MAX_CAUSES = 10;

/** Prints each target's progress as it changes. Throws if some target is still not ready after `timeoutMs`. */
export async function waitUntilReady(
  client: Client,
  scope: Omit<ClusterListOptions, 'now'>,
  targets: readonly TargetRef[],
  timeoutMs: number,
): Promise<void> {
  const start = Date.now();
  let shown = new Map<string, string>();
  for (;;) {
    const now = Date.now();
    const isLast = now - start >= timeoutMs;
    const shortfalls = await readShortfalls(client, { ...scope, now }, targets).catch((error) => {
      // A wait of minutes should outlast a restart of the API server.
      if (isLast || !(error instanceof ConnectionError || (error instanceof ApiError && error.code >= 500)))
        throw error;
      printNotes([`${messageOf(error)} Trying again.`]);
    });
    if (shortfalls) {
      const lines = new Map(shortfalls.map((each) => [describeTarget(each.target), describeShortfall(each)]));
      const ready = [...shown.keys()].filter((name) => !lines.has(name)).map((name) => `${name} is ready.`);
      const changed = [...lines].filter(([name, line]) => shown.get(name) !== line).map(([, line]) => line);
      const elapsed = formatDuration(now - start);
      await printLines([...ready, ...changed].map((line) => `[${elapsed}] ${line}`));
      if (lines.size === 0) return printLines([`Ready after ${elapsed}: ${counted(targets.length, 'target')}.`]);
      if (isLast) throw new Error([`Not ready after ${formatDuration(timeoutMs)}:`, ...lines.values()].join('\n  '));
      shown = lines;
    }
    // On a large cluster a round takes a while, and then the pause is longer too.
    await sleep(Math.min(Math.max(POLL_MS, Date.now() - now), start + timeoutMs - Date.now()));
  }
}

async function readShortfalls(
  client: Client,
  options: ClusterListOptions,
  targets: readonly TargetRef[],
): Promise<Shortfall[]> {
  const { model } = await snapshotOfCluster(client, options);
  const shortfalls = shortfallsIn(model, targets, options.now);
  return Promise.all(shortfalls.map((each, index) => (index < MAX_CAUSES ? withCause(client, model, each) : each)));
}
