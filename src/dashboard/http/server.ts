import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { ApiError, messageOf } from '../../kube/index.js';
import type { ListenAddress } from '../../runtime/index.js';
import { MAX_REQUEST_BYTES, type Update } from '../protocol.js';
import { loadAssets } from './assets.js';
import { Guard } from './guard.js';
import { Refusal } from './refusal.js';

interface Service {
  readonly questions: ReadonlyMap<string, (body: unknown) => unknown>;
  join(viewer: (update: Update) => void): () => void;
}

const HEADERS = {
  'content-security-policy':
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
  'referrer-policy': 'no-referrer',
  'x-content-type-options': 'nosniff',
  'cross-origin-opener-policy': 'same-origin',
  'cross-origin-resource-policy': 'same-origin',
  'cache-control': 'no-store',
};

/** A page that has stopped reading is dropped. It starts afresh when it comes back. */
const MAX_UNREAD_BYTES = 64 * 2 ** 20;
const EVERY_INTERFACE = ['0.0.0.0', '::'];

export async function serve(
  address: ListenAddress,
  service: Service,
): Promise<{ url: string; close(): Promise<void> }> {
  const assets = await loadAssets();
  const listenHost = address.host ?? '0.0.0.0';
  const guard = new Guard(listenHost);

  const route = async (request: IncomingMessage, response: ServerResponse): Promise<void> => {
    guard.checkPlace(request);
    const [path = ''] = (request.url ?? '').split('?');
    const asset = assets.get(path);
    if (asset) return void response.writeHead(200, { 'content-type': asset.type }).end(asset.body);
    guard.checkToken(request);
    if (path === '/api/events' && request.method === 'GET') return stream(response, service);
    const question = request.method === 'POST' && service.questions.get(path.replace(/^\/api\//, ''));
    if (!question) throw new Refusal(404, 'There is nothing at this path.');
    send(response, 200, await question(await readBody(request)));
  };
  const server = createServer((request, response) => {
    for (const [name, value] of Object.entries(HEADERS)) response.setHeader(name, value);
    route(request, response).catch((error) => {
      if (response.headersSent) response.destroy();
      // The cluster's own status is not passed on: its 401 is about the kubeconfig, not about our token.
      else send(response, statusOf(error), { message: messageOf(error) });
    });
  });

  await once(server.listen(address), 'listening').catch((cause) => {
    const place = `${listenHost}:${address.port}`;
    throw new Error(`Cannot listen on ${place}: ${messageOf(cause)}. Choose another with --http-address.`, { cause });
  });
  const host = EVERY_INTERFACE.includes(listenHost) ? '127.0.0.1' : listenHost;
  const { port } = server.address() as AddressInfo;
  return {
    // The token goes in the URL's fragment, which a browser never sends to a server.
    url: `http://${host.includes(':') ? `[${host}]` : host}:${port}/#token=${guard.token}`,
    close: async () => {
      const closed = new Promise((resolve) => server.close(resolve));
      server.closeAllConnections();
      await closed;
    },
  };
}

function statusOf(error: unknown): number {
  if (error instanceof Refusal) return error.status;
  return error instanceof ApiError ? 502 : 500;
}

function send(response: ServerResponse, status: number, body: unknown): void {
  const text = JSON.stringify(body);
  response.writeHead(status, { 'content-type': 'application/json' }).end(text);
}

/** Node reads no more of a body than its Content-Length, so only that header needs checking. */
async function readBody(request: IncomingMessage): Promise<unknown> {
  const length = request.headers['content-length'];
  if (length === undefined) throw new Refusal(411, 'The request has no Content-Length. Send one.');
  if (Number(length) > MAX_REQUEST_BYTES) {
    throw new Refusal(413, `The request is larger than ${MAX_REQUEST_BYTES / 1024} KiB. Send less.`);
  }
  return json(request).catch(() => {
    throw new Refusal(400, 'The request is not JSON.');
  });
}

function stream(response: ServerResponse, service: Service): void {
  response.writeHead(200, { 'content-type': 'application/x-ndjson' });
  const leave = service.join((update) => {
    if (response.writableLength > MAX_UNREAD_BYTES) response.destroy();
    else response.write(`${JSON.stringify(update)}\n`);
  });
  response.once('close', leave);
}
