import { once } from 'node:events';
import type { IncomingMessage } from 'node:http';
import { get } from 'node:https';
import { text } from 'node:stream/consumers';
import { type Client, kinds, type Pod } from '../../src/kube/index.js';
import { ContainerCgroup } from './cgroup.js';
import type { Operator } from './operator.js';
import { QUIET_BEFORE_MS } from './rounds.js';
import { waitFor } from './waiting.js';

export const RELEASE = { namespace: 'tidewheel', name: 'tidewheel' };
export const LIMIT_MILLICORES = 100;

/** Scales the chart's Deployment from no pod to one. Stopping the operator scales it back. */
export async function startPodOperator(client: Client, nodeKubeconfig: string): Promise<Operator> {
  const pods = async (): Promise<Pod[]> =>
    (await client.request<{ items: Pod[] }>('GET', `/api/v1/namespaces/${RELEASE.namespace}/pods`)).items;
  await client.scale(kinds.Deployment, RELEASE, 1);
  const { name, uid, containerID } = await waitFor('the operator’s pod to start', 500, async () => {
    const [pod] = await pods();
    const { state, containerID: id } = pod?.status?.containerStatuses?.[0] ?? {};
    return pod && state?.running && id ? { ...pod.metadata, containerID: id } : undefined;
  });
  const cgroup = new ContainerCgroup(nodeKubeconfig, uid, containerID);
  if (cgroup.limitMillicores !== LIMIT_MILLICORES) {
    throw new Error(`The pod’s cgroup allows it ${cgroup.limitMillicores}m of CPU, and not ${LIMIT_MILLICORES}m.`);
  }
  // The instant is not known here, so the count of throttled periods is noted as time passes.
  const readings: { at: number; periods: number }[] = [];
  const timer = setInterval(() => readings.push({ at: Date.now(), periods: cgroup.throttledPeriods }), 100);

  return {
    pid: cgroup.pid,
    get: (path) => getText(client, `/api/v1/namespaces/${RELEASE.namespace}/pods/${name}:8080/proxy${path}`),
    afterBurst(instant): Record<string, number> {
      const since = (time: number): number =>
        cgroup.throttledPeriods - (readings.find(({ at }) => at >= time)?.periods ?? Number.NaN);
      if (!(since(instant) > 0)) throw new Error('The CPU limit did not throttle the pod during the burst.');
      return {
        'Throttled periods of 100 ms, from the instant': since(instant),
        'Throttled periods of 100 ms, from 3 s before': since(instant - QUIET_BEFORE_MS),
      };
    },
    async stop(): Promise<void> {
      clearInterval(timer);
      await client.scale(kinds.Deployment, RELEASE, 0);
      await waitFor('the operator’s pod to be deleted', 500, async () => (await pods()).length === 0);
    },
  };
}

/** The client reads only JSON, and the operator's endpoints answer in plain text. */
async function getText({ config }: Client, path: string): Promise<string | undefined> {
  const tls = { ca: config.certificateAuthority, cert: config.clientCertificate, key: config.clientKey };
  const [response] = (await once(get(config.server + path, tls), 'response')) as [IncomingMessage];
  const body = await text(response);
  return response.statusCode === 200 ? body : undefined;
}
