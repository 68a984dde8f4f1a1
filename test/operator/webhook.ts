import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:https';
import { json } from 'node:stream/consumers';
import { expect, onTestFinished } from 'vitest';
import type { ControlPlane } from '../../src/testing/index.js';

/**
 * A real mutating webhook for updates of the namespace's Deployments. It resolves once the API server calls it, which
 * it finds out by dry runs on the Deployment `web`. `answer` is asked about every other request.
 */
export async function useWebhook(plane: ControlPlane, scene: any, answer: (request: any) => object | Promise<object>) {
  let called = false;
  const tls = { cert: readFileSync(plane.caFile), key: readFileSync(plane.keyFile) };
  const server = createServer(tls, async (incoming, reply) => {
    // The end of a test may cut a request short.
    const { request }: any = await json(incoming).catch(() => ({}));
    if (!request) return;
    called = true;
    const response = { uid: request.uid, allowed: true, ...(request.dryRun ? {} : await answer(request)) };
    reply.end(JSON.stringify({ apiVersion: 'admission.k8s.io/v1', kind: 'AdmissionReview', response }));
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  const webhook = {
    name: 'test.example.com',
    clientConfig: { url: `https://127.0.0.1:${(server.address() as any).port}`, caBundle: tls.cert.toString('base64') },
    rules: [{ operations: ['UPDATE'], apiGroups: ['apps'], apiVersions: ['v1'], resources: ['deployments'] }],
    namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': scene.namespace } },
    sideEffects: 'None',
    timeoutSeconds: 30,
    admissionReviewVersions: ['v1'],
  };
  const kind = 'MutatingWebhookConfiguration';
  const metadata = { name: scene.namespace };
  await plane.apply({ apiVersion: 'admissionregistration.k8s.io/v1', kind, metadata, webhooks: [webhook] });
  const dryRun = scene.client.with({ dryRun: true });
  const resource = await scene.client.discovery.resolveName('deploy');
  const probe = () => dryRun.patch(resource, { namespace: scene.namespace, name: 'web' }, {});
  await expect.poll(() => probe().then(() => called)).toBe(true);
  return { remove: () => plane.kubectl(['delete', kind, scene.namespace]) };
}
