// The witness: a process of its own, which notes when each change of a Deployment's size reaches its watch.
import { Client, kinds, loadConfig } from '../../src/kube/index.js';
import { createInformer } from '../../src/runtime/index.js';
import { waitFor } from './waiting.js';

export interface SeenChange {
  readonly at: number;
  readonly size: number;
}

export type WitnessRequest =
  /** Answered once there are `count` Deployments, none has `size`, and none is changing. Earlier changes are dropped. */
  | { readonly type: 'reset'; readonly count: number; readonly size: number }
  /** Answered with the first `count` changes since the reset, as soon as there are that many. */
  | { readonly type: 'collect'; readonly count: number };

const QUIET_MS = 200;

const client = new Client(await loadConfig({ kubeconfig: process.argv[2] }));
const informer = createInformer(client, kinds.Deployment, {
  namespaces: ['default'],
  transform: ({ spec }) => spec?.replicas ?? 0,
});
let seen: SeenChange[] = [];
let awaited = Infinity;
let lastEventAt = 0;

function answerIfComplete(): void {
  if (seen.length < awaited) return;
  process.send?.(seen.slice(0, awaited));
  awaited = Infinity;
}

informer.onChange(({ type, object, previous }) => {
  lastEventAt = Date.now();
  if (type !== 'update' || object === previous) return;
  seen.push({ at: lastEventAt, size: object });
  answerIfComplete();
});
process.on('message', async (request: WitnessRequest) => {
  if (request.type === 'collect') {
    awaited = request.count;
    answerIfComplete();
    return;
  }
  const caughtUp = (): boolean =>
    Date.now() - lastEventAt > QUIET_MS && informer.size === request.count && !informer.list().includes(request.size);
  await waitFor('the witness to see the Deployments', 20, caughtUp);
  seen = [];
  process.send?.([]);
});
process.on('disconnect', () => process.exit());
informer.start();
