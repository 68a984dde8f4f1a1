import { once } from 'node:events';
import { createServer } from 'node:http';
import { connect } from 'node:net';
import { expect, onTestFinished } from 'vitest';
import { kinds, loadConfig } from '../../src/kube/index.js';
import { createLogger, Manager } from '../../src/runtime/index.js';
import { EndpointSlice, WAKER_SLICES, WakeRecord } from '../../src/scaling/schedules/index.js';
import type { ControlPlane } from '../../src/testing/index.js';
import { addWaker } from '../../src/waker/index.js';
import { schedule, useScene } from '../operator/scene.js';
import { deployment } from '../support/index.js';

export const asleep = (wakeOn: object, spec: object = {}) =>
  schedule({
    targets: [{ kind: 'Deployment', selector: {} }],
    windows: [],
    otherwise: { replicas: 0 },
    wakeOn,
    ...spec,
  });

export const service = (name = 'web') => ({
  apiVersion: 'v1',
  kind: 'Service',
  metadata: { name },
  spec: { selector: { app: name }, ports: [{ name: 'http', port: 80 }] },
});

/**
 * The operator's scene, with wakers. Its clock starts at the server's time, which dates the objects. No slice may hold
 * a loopback address, so slices have addresses that are reserved for documentation, and all sockets are on loopback.
 */
export async function useWakeScene(plane: ControlPlane) {
  const scene = await useScene(plane, new Date().toISOString());
  const { namespace, client, clock } = scene;
  const slices = () => client.list(EndpointSlice, { namespace, labelSelector: WAKER_SLICES });
  const record = async (): Promise<any> => (await client.list(WakeRecord, { namespace }))[0];
  return {
    ...scene,
    record,
    slices: () => expect.poll(async () => (await slices()).length),
    pass: (minutes: number) => clock.set(new Date(clock.now() + minutes * 60_000).toISOString()),

    async startWaker(options: object = {}) {
      const log = createLogger({ write: (line: string) => void scene.logs.push(line) });
      const config = await loadConfig({ kubeconfig: plane.kubeconfig });
      const manager = new Manager({ config, clock, log, namespaces: [namespace], name: 'tidewheel-waker' });
      addWaker(manager, {
        addresses: ['192.0.2.1'],
        listenOn: '127.0.0.1',
        dial: ({ port }) => connect(port, '127.0.0.1'),
        settleMs: 0,
        holdTimeoutMs: 100_000,
        maxConnections: 100,
        maxConnectionsPerService: 100,
        ...options,
      });
      onTestFinished(() => manager.stop());
      await manager.start();
      return manager;
    },

    async createPod(name: string, labels: Record<string, string>, status: object, more: object = {}) {
      const draft = { metadata: { namespace, name, labels, ...more }, spec: deployment().spec.template.spec };
      return client.patchStatus(kinds.Pod, (await client.create(kinds.Pod, draft)).metadata, status);
    },

    /** Where kube-proxy would send a caller of the Service, by the waker's slice. */
    async urlOf(name = 'web') {
      const find = async () => (await slices()).find(({ metadata }) => metadata.name.startsWith(`${name}-`));
      await expect.poll(find).toBeDefined();
      return `http://127.0.0.1:${(await find())!.ports![0].port}`;
    },

    /** Does for one pod what the kubelet and the controllers would. The pod answers with its workload's name. */
    async becomeReady(name = 'web') {
      const server = createServer((_, response) => response.end(name));
      onTestFinished(() => void server.close());
      await once(server.listen(0, '127.0.0.1'), 'listening');
      const { metadata, spec } = await scene.get('Deployment', name);
      const status = { observedGeneration: metadata.generation, replicas: spec.replicas, readyReplicas: spec.replicas };
      await client.patchStatus(kinds.Deployment, metadata, status);
      const labels = {
        'kubernetes.io/service-name': name,
        'endpointslice.kubernetes.io/managed-by': 'endpointslice-controller.k8s.io',
      };
      await client.create(EndpointSlice, {
        metadata: { namespace, name, labels },
        addressType: 'IPv4',
        endpoints: [
          { addresses: ['192.0.2.9'], targetRef: { kind: 'Pod', namespace, name: `${name}-5d8f7c9b6-x2x4z` } },
        ],
        ports: [{ name: 'http', port: (server.address() as any).port }],
      });
    },
  };
}
