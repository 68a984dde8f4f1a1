// The end-to-end tests' node with the chart installed, and a pod from which to call its Services.
import { type ChildProcess, execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { promisify } from 'node:util';
import { Client, kinds, loadConfig, type Pod } from '../../src/kube/index.js';
import { EndpointSlice, ScalingSchedule, WAKER_SLICES } from '../../src/scaling/schedules/index.js';
import { findBinary } from '../../src/testing/index.js';
import type { Cluster } from '../../test/e2e/node/index.js';
import type { Task } from './caller.js';

export const HOME = 'tidewheel';

export interface Site {
  readonly client: Client;
  readonly busybox: string;
  kubectl(...args: string[]): Promise<string>;
  /** Starts the caller. */
  call<T>(task: Task): { child: ChildProcess; result: Promise<T> };
  wakers(): Promise<Pod[]>;
  /** The sum over the wakers, and over the metric's labels. */
  metric(name: string): Promise<number>;
  slices(): Promise<number>;
  /** Returns the address of a new Service for the pods labelled `app`. */
  createService(namespace: string, name: string, app: string, labels?: Record<string, string>): Promise<string>;
  createSchedule(namespace: string, name: string, target: ScalingSchedule['spec']['targets'][number]): Promise<unknown>;
}

export async function installOn({ kubeconfig, images }: Cluster): Promise<Site> {
  const client = new Client(await loadConfig({ kubeconfig }), { fieldManager: 'bench' });
  const [helm, kubectlPath] = [await findBinary('helm'), await findBinary('kubectl')];
  const options = { env: { HOME: dirname(kubeconfig), KUBECONFIG: kubeconfig } };
  const run = promisify(execFile);
  const kubectl = async (...args: string[]): Promise<string> => (await run(kubectlPath, args, options)).stdout;

  const [repository, tag] = images.tidewheel.split(':');
  const values = `image.repository=${repository},image.tag=${tag},waker.enabled=true,adminNamespaces={default}`;
  const release = ['tidewheel', 'charts/tidewheel', `--namespace=${HOME}`, '--create-namespace'];
  await run(helm, ['install', ...release, `--set=${values}`, '--wait'], options);
  await kubectl('create', 'role', 'caller', '--verb=watch', '--resource=endpointslices');
  await kubectl('create', 'rolebinding', 'caller', '--role=caller', '--serviceaccount=default:default');
  await kubectl(
    'run',
    'caller',
    `--image=${images.tidewheel}`,
    '--command',
    '--',
    'node',
    '-e',
    'setInterval(Date, 1e9)',
  );
  await kubectl('wait', 'pod/caller', '--for=condition=Ready', '--timeout=120s');

  const program = readFileSync(new URL('caller.js', import.meta.url), 'utf8');
  const wakers = (): Promise<Pod[]> =>
    client.list(kinds.Pod, { namespace: HOME, labelSelector: 'app.kubernetes.io/component=waker' });
  return {
    client,
    busybox: images.busybox,
    kubectl,
    wakers,
    call(task) {
      const node = ['node', '--input-type=module', '-e', program, JSON.stringify(task)];
      const running = run(kubectlPath, ['exec', '--stdin', 'caller', '--', ...node], options);
      return { child: running.child, result: running.then(({ stdout }) => JSON.parse(stdout)) };
    },
    async metric(name): Promise<number> {
      const paths = (await wakers()).map(
        ({ metadata }) => `/api/v1/namespaces/${HOME}/pods/${metadata.name}:8080/proxy/metrics`,
      );
      const lines = (await Promise.all(paths.map((path) => kubectl('get', `--raw=${path}`)))).join('\n').split('\n');
      return lines
        .filter((line) => line.startsWith(name))
        .reduce((sum, line) => sum + Number(line.split(' ').at(-1)), 0);
    },
    slices: async () => (await client.list(EndpointSlice, { labelSelector: WAKER_SLICES, metadataOnly: true })).length,
    async createService(namespace, name, app, labels = { wakes: 'true' }): Promise<string> {
      const spec = { selector: { app }, ports: [{ name: 'http', port: 80 }] };
      return (
        (await client.create(kinds.Service, { metadata: { namespace, name, labels }, spec })).spec?.clusterIP ?? ''
      );
    },
    createSchedule(namespace, name, target): Promise<unknown> {
      const wakeOn = { request: { for: '1h', services: { matchLabels: { wakes: 'true' } } } };
      const spec = { timeZone: 'UTC', targets: [target], otherwise: { replicas: 0 }, wakeOn };
      return client.create(ScalingSchedule, { metadata: { namespace, name }, spec });
    },
  };
}
