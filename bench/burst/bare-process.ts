// The limit: a process that sends one merge patch to each Deployment over node:http2, and does nothing else.
import { once } from 'node:events';
import { connect } from 'node:http2';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Config } from '../../src/kube/index.js';
import { forEach } from './concurrency.js';
import type { BarePatch } from './scenarios.js';
import { sleepUntil } from './waiting.js';

/** The first message, which is answered once the connection is open. The second message is the instant. */
export interface BareWork {
  readonly config: Config;
  readonly names: readonly string[];
  readonly patch: BarePatch;
}

const IN_FLIGHT = 32;

process.on('disconnect', () => process.exit());
const [{ config, names, patch }] = (await once(process, 'message')) as [BareWork];
const session = connect(config.server, {
  ca: config.certificateAuthority,
  cert: config.clientCertificate,
  key: config.clientKey,
});
let rejections = 0;

async function send(name: string): Promise<void> {
  const request = session.request({
    ':method': 'PATCH',
    ':path': `/apis/apps/v1/namespaces/default/deployments/${name}${patch.subresource}?fieldManager=bench`,
    ...(config.token && { authorization: `Bearer ${config.token}` }),
    'content-type': 'application/merge-patch+json',
  });
  const [headers] = await once(request.end(JSON.stringify(patch.body)), 'response');
  await once(request.resume(), 'close');
  if (headers[':status'] === 200) return;
  if (headers[':status'] !== 429) throw new Error(`A bare patch got ${headers[':status']}.`);
  rejections++;
  await sleep(1000 * Number(headers['retry-after'] ?? 1));
  await send(name);
}

await once(session, 'remoteSettings');
process.send?.('connected');
const [instant] = await once(process, 'message');
await sleepUntil(instant);
await forEach(names, IN_FLIGHT, send);
process.send?.(rejections);
