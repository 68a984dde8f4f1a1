import { createServer, type IncomingMessage, type Server, type ServerResponse, request as send } from 'node:http';
import type { Socket } from 'node:net';
import { type Duplex, pipeline } from 'node:stream';
import type { Backend, Outcome, RequestHead } from './backend.js';
import { PAGE_HEADERS, RELOAD_SECONDS, waitingPage } from './page.js';
import { tunnel } from './tunnel.js';
import type { WaitingRoom } from './waiting-room.js';

const MAX_HEADER_BYTES = 32 * 1024;
/** These are about one connection. Node writes its own for the next. */
const HOP_HEADERS = ['connection', 'keep-alive', 'proxy-connection'];
const TIMED_OUT = 'The environment is waking, and is not ready yet.\n';

interface Caller {
  readonly backend: Backend;
  readonly address: string;
  readonly headTimer: NodeJS.Timeout;
}

/**
 * Serves the HTTP ports. A connection carries one request and is then closed, so a proxy's pool of connections leaves
 * the waker as soon as the Service has pods of its own. A caller that closes its own half has given up, as in nginx, so
 * a request that it has since sent again is not passed on twice.
 */
export class HttpPorts {
  readonly #server: Server;
  readonly #room: WaitingRoom;
  readonly #headTimeoutMs: number;
  readonly #count: (outcome: Outcome) => void;
  /** The connections whose request has yet to come. */
  readonly #callers = new WeakMap<Duplex, Caller>();

  constructor(room: WaitingRoom, headTimeoutMs: number, count: (outcome: Outcome) => void) {
    this.#room = room;
    this.#headTimeoutMs = headTimeoutMs;
    this.#count = count;
    this.#server = createServer({ maxHeaderSize: MAX_HEADER_BYTES, requireHostHeader: false })
      .on('request', (request, response) => void this.#onRequest(request, response).catch(() => this.#fail(request)))
      .on('upgrade', (request, _, rest) => void this.#onUpgrade(request, rest).catch(() => this.#fail(request)))
      .on('clientError', (error: NodeJS.ErrnoException, socket) => {
        const status = error.code === 'HPE_HEADER_OVERFLOW' ? '431 Request Header Fields Too Large' : '400 Bad Request';
        this.#refuseHead(socket, status);
      });
  }

  accept(socket: Socket, backend: Backend): void {
    const headTimer = setTimeout(() => this.#refuseHead(socket, '408 Request Timeout'), this.#headTimeoutMs);
    socket.once('close', () => clearTimeout(headTimer));
    this.#callers.set(socket, { backend, address: socket.remoteAddress ?? '', headTimer });
    this.#server.emit('connection', socket);
  }

  /** Undefined for any request on the connection but the first. */
  #take(socket: Duplex): Caller | undefined {
    const caller = this.#callers.get(socket);
    this.#callers.delete(socket);
    clearTimeout(caller?.headTimer);
    return caller;
  }

  #refuseHead(socket: Duplex, status: string): void {
    if (!this.#take(socket)) return void socket.destroy();
    this.#count('bad_request');
    refuse(socket, status);
  }

  #fail({ socket }: IncomingMessage): void {
    this.#count('failed');
    socket.destroy();
  }

  async #onRequest(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const caller = this.#take(request.socket);
    // A caller that sends a second request without waiting must not pile them up in memory.
    if (!caller) return void request.socket.pause();
    const { backend, address } = caller;
    const head = headOf(request);
    const answer = (outcome: Outcome, status: number, body: string, headers: object = {}): void => {
      this.#count(outcome);
      const retry = status !== 503 ? {} : { 'retry-after': `${RELOAD_SECONDS}` };
      const common = { 'content-type': 'text/plain; charset=utf-8', 'cache-control': 'no-store', connection: 'close' };
      response.writeHead(status, { ...common, ...retry, ...headers }).end(body);
    };

    const ignored = backend.ignores(head);
    const isBrowser = request.method === 'GET' && /\btext\/html\b/.test(request.headers.accept ?? '');
    const ask = (): void => backend.wake(address, head);
    if (isBrowser && !ignored) ask();
    // Neither a probe nor a browser is held.
    const pod = await (ignored || isBrowser
      ? this.#room.tryPod(backend)
      : this.#room.hold(backend, request.socket, ask));
    if (pod === 'abandoned') return this.#count(pod);
    if (pod === 'timed_out') return answer(pod, 503, TIMED_OUT);
    if (pod) {
      this.#count('passed');
      return forward(request, response, pod);
    }
    // A load balancer sends nothing to a backend that fails its check, so nobody could wake it. Others get the truth.
    if (ignored === 'userAgent') return answer('ignored', 200, '', { 'tidewheel-state': 'asleep' });
    if (ignored) return answer('ignored', 503, 'The environment is asleep, and this path does not wake it.\n');
    answer('page', 503, waitingPage(backend.progress()), PAGE_HEADERS);
  }

  /** The pod gets the request as it came, and answers for itself whether it takes the upgrade. */
  async #onUpgrade(request: IncomingMessage, rest: Buffer): Promise<void> {
    const { socket, method, url, httpVersion } = request;
    const caller = this.#take(socket);
    if (!caller) return void socket.destroy();
    const { backend, address } = caller;
    const head = headOf(request);
    const ask = (): void => backend.wake(address, head);
    const pod = await (backend.ignores(head) ? this.#room.tryPod(backend) : this.#room.hold(backend, socket, ask));
    this.#count(typeof pod === 'object' ? 'passed' : (pod ?? 'ignored'));
    if (typeof pod !== 'object') return refuse(socket, '503 Service Unavailable');
    const lines = pairsOf(request).map(([name, value]) => `${name}: ${value}\r\n`);
    pod.write(`${method} ${url} HTTP/${httpVersion}\r\n${lines.join('')}\r\n`, 'latin1');
    pod.write(rest);
    tunnel(socket, pod, ask);
  }
}

/** Answers without reading a request, and closes. */
export function refuse(socket: Duplex, status: string): void {
  const retry = status.startsWith('503') ? `Retry-After: ${RELOAD_SECONDS}\r\n` : '';
  socket.end(`HTTP/1.1 ${status}\r\n${retry}Connection: close\r\nContent-Length: 0\r\n\r\n`, () => socket.destroy());
}

function forward(request: IncomingMessage, response: ServerResponse, pod: Socket): void {
  const { method, url: path, socket } = request;
  if (socket.destroyed) return void pod.destroy();
  socket.once('close', () => pod.destroy());
  // Node has answered an Expect itself. And it would send a POST that states no length in chunks, although it is empty.
  const hasLength = 'content-length' in request.headers || 'transfer-encoding' in request.headers;
  const length = hasLength || method === 'GET' || method === 'HEAD' ? [] : ['Content-Length', '0'];
  const headers = [...headersToPass(request, 'expect'), ...length];
  // Node's types lack the list form of headers, which keeps their order, case and repeats.
  const options = { method, path, headers: headers as never, maxHeaderSize: 4 * MAX_HEADER_BYTES };
  const outgoing = send({ ...options, createConnection: () => pod }, (reply) => {
    try {
      response.writeHead(reply.statusCode ?? 502, reply.statusMessage, headersToPass(reply, 'transfer-encoding'));
      pipeline(reply, response, () => pod.destroy());
    } catch {
      // Node parses some replies that it refuses to write, such as one with a status below 100.
      socket.destroy();
    }
  });
  outgoing.on('error', () => response.headersSent || refuse(socket, '502 Bad Gateway'));
  request.pipe(outgoing);
}

function headOf({ url = '', headers }: IncomingMessage): RequestHead {
  return { url, userAgent: headers['user-agent'] ?? '' };
}

function pairsOf({ rawHeaders }: IncomingMessage): [string, string][] {
  return rawHeaders.flatMap((name, index): [string, string][] =>
    index % 2 ? [] : [[name, rawHeaders[index + 1] ?? '']],
  );
}

function headersToPass(message: IncomingMessage, alsoDropped: string): string[] {
  const kept = pairsOf(message).filter(([name]) => ![...HOP_HEADERS, alsoDropped].includes(name.toLowerCase()));
  return [...kept.flat(), 'Connection', 'close'];
}
