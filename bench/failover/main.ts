// npm run bench -- failover [KILLS] [TERMINATIONS]: two replicas run; the leader gets a signal, and as soon as it is
// gone a workload is moved off its held size. The time runs from the signal until the other replica has put it back.
import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { Client, kinds, loadConfig } from '../../src/kube/index.js';
import { scalingCrds } from '../../src/scaling/schedules/index.js';
import { type ControlPlane, startControlPlane } from '../../src/testing/index.js';

const WEB = { namespace: 'default', name: 'web' };
const HELD = 5;
const RENEWAL_MS = 2000;
const PATIENCE_MS = 60_000;

const MANIFESTS = `
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec: {containers: [{name: main, image: example.com/app}]}
---
apiVersion: api.scaler.com/v1
kind: Scaler
metadata: {name: web}
spec: {start: 0, end: 24, replicas: ${HELD}, deployments: [{name: web}]}
`;

const replicas = new Set<ChildProcess>();

async function until(what: string, condition: () => boolean | Promise<boolean>): Promise<void> {
  const deadline = performance.now() + PATIENCE_MS;
  while (!(await condition())) {
    if (performance.now() > deadline) throw new Error(`Waited in vain for ${what}.`);
    await sleep(10);
  }
}

async function startReplica({ kubeconfig }: ControlPlane, logLine: string): Promise<ChildProcess> {
  const flags = ['--leader-elect', '--http-address=127.0.0.1:0', `--kubeconfig=${kubeconfig}`];
  const replica = spawn(process.execPath, ['dist/bin/tidewheel.js', 'run', ...flags]);
  replicas.add(replica);
  let output = '';
  for (const stream of [replica.stdout, replica.stderr]) {
    stream.on('data', (chunk: Buffer) => {
      output += chunk;
    });
  }
  await until(`"${logLine}"`, () => output.includes(logLine));
  return replica;
}

async function measure(plane: ControlPlane, client: Client, trials: [NodeJS.Signals, number][]): Promise<void> {
  const isHeld = async (): Promise<boolean> => (await client.getScale(kinds.Deployment, WEB)).spec?.replicas === HELD;
  let leader = await startReplica(plane, 'Became the leader');
  await until('the window', isHeld);
  for (const [signal, count] of trials) {
    const seconds: number[] = [];
    for (let trial = 0; trial < count; trial++) {
      const standby = await startReplica(plane, 'Standing by');
      // The outcome depends on where in the cycle of renewals the signal falls.
      await sleep(RENEWAL_MS * Math.random());
      const start = performance.now();
      leader.kill(signal);
      await once(leader, 'exit');
      await client.scale(kinds.Deployment, WEB, 1);
      await until('the new leader’s write', isHeld);
      seconds.push((performance.now() - start) / 1000);
      leader = standby;
    }
    const sorted = seconds.sort((a, b) => a - b).map((value) => value.toFixed(2));
    console.log(`${signal}, ${count} times: ${sorted.join(' ')} s`);
  }
}

const [kills = 4, terminations = 10] = process.argv.slice(2).map(Number);
const plane = await startControlPlane({ fsync: true });
const client = new Client(await loadConfig({ kubeconfig: plane.kubeconfig }), { fieldManager: 'bench' });
try {
  await plane.apply(scalingCrds());
  await plane.apply(MANIFESTS);
  await measure(plane, client, [
    ['SIGTERM', terminations],
    ['SIGKILL', kills],
  ]);
} finally {
  for (const replica of replicas) replica.kill('SIGKILL');
  client.close();
  await plane.stop();
}
