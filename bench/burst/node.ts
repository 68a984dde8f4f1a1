// Cron rules on the end-to-end tests' node, with the chart's operator in a pod whose CPU is limited.
import { execFile } from 'node:child_process';
import { dirname, resolve } from 'node:path';
import { promisify } from 'node:util';
import { Client, type KubeObject, kinds, loadConfig } from '../../src/kube/index.js';
import { findBinary } from '../../src/testing/index.js';
import { type Cluster, startNode } from '../../test/e2e/node/index.js';
import { alternate } from './bursts.js';
import { forEach } from './concurrency.js';
import { startLocalOperator } from './local-operator.js';
import { deployment, namesOf } from './objects.js';
import { waitUntilIdle } from './operator.js';
import { LIMIT_MILLICORES, RELEASE, startPodOperator } from './pod-operator.js';
import type { Venue } from './rounds.js';
import { cronRules } from './scenarios.js';
import type { Settings } from './settings.js';
import { waitFor } from './waiting.js';
import { Witness } from './witness.js';

const IN_FLIGHT = 32;

export async function onNode(settings: Settings): Promise<void> {
  const { count, realistic } = settings;
  const node = await startNode('.', resolve('test/e2e/node/run.sh'));
  const { kubeconfig } = node;
  const client = new Client(await loadConfig({ kubeconfig }), { fieldManager: 'bench' });
  const witness = new Witness(kubeconfig);
  const eachName = (action: (name: string) => Promise<unknown>): Promise<void> =>
    forEach(namesOf(count), IN_FLIGHT, action);
  // This usually changes nothing, since the round before has left that size. The warm-up and a late set-up do not.
  const scaleAll = (size: number): Promise<void> =>
    eachName((name) => client.scale(kinds.Deployment, { namespace: 'default', name }, size));

  const venue: Venue = {
    scenario: cronRules,
    count,
    witness,
    bareKubeconfig: kubeconfig,
    setUpMs: 25_000 + 35 * count,
    async prepareBare(): Promise<void> {
      await scaleAll(cronRules.size);
      await waitForDeploymentController(client);
    },
    // The node's etcd cannot be reached from here. A local operator, with no CPU limit, writes the status instead.
    async prepareOperator(instant): Promise<void> {
      await eachName((name) => client.apply(cronRules.kind, cronRules.schedule(name, instant), { metadataOnly: true }));
      await scaleAll(cronRules.barePatch.body.spec.replicas);
      const operator = await startLocalOperator({ kubeconfig });
      await waitUntilIdle(operator).finally(operator.stop);
      await waitForDeploymentController(client);
    },
    startOperator: () => startPodOperator(client, kubeconfig),
  };

  try {
    await installChart(node);
    // A Deployment that is paused from its creation gets no ReplicaSet, and so no pods.
    await eachName((name) => {
      const { metadata, spec } = deployment(name, realistic);
      return client.create(kinds.Deployment, { metadata, spec: spec && { ...spec, paused: true } });
    });
    console.log(`  ${count} ${cronRules.title}, with the pod limited to ${LIMIT_MILLICORES}m of CPU. Operator / bare:`);
    await alternate(venue, settings);
  } finally {
    witness.stop();
    client.close();
    await node.stop();
  }
}

/** Installs the chart, and leaves it with no pod. */
async function installChart({ kubeconfig, images }: Cluster): Promise<void> {
  const run = async (program: 'helm' | 'kubectl', ...args: string[]): Promise<unknown> =>
    promisify(execFile)(await findBinary(program), args, {
      env: { HOME: dirname(kubeconfig), KUBECONFIG: kubeconfig },
    });
  const { namespace, name } = RELEASE;
  const [repository, tag] = images.tidewheel.split(':');
  const values = [
    `--set-string=image.repository=${repository},image.tag=${tag}`,
    `--set=operator.replicas=1,operator.resources.limits.cpu=${LIMIT_MILLICORES}m`,
  ];
  await run('helm', 'install', name, 'charts/tidewheel', `--namespace=${namespace}`, '--create-namespace', ...values);
  await run('kubectl', 'scale', `deployment/${name}`, `--namespace=${namespace}`, '--replicas=0');
  await run('kubectl', 'wait', 'pods', '--all', `--namespace=${namespace}`, '--for=delete', '--timeout=120s');
}

/** After each change of size, the controller writes the Deployment's status. That must not run into the next round. */
async function waitForDeploymentController(client: Client): Promise<void> {
  type Item = KubeObject & { status?: { observedGeneration?: number } };
  await waitFor('the Deployment controller', 1000, async () => {
    const { items } = await client.request<{ items: Item[] }>('GET', '/apis/apps/v1/namespaces/default/deployments');
    return items.every(({ metadata, status }) => status?.observedGeneration === metadata.generation);
  });
}
