import { STATUS_CODES } from 'node:http';
import type { Socket } from 'node:net';
import type { Backend, Outcome } from './backend.js';
import type { Caller } from './caller.js';
import { PAGE_HEADERS, RELOAD_SECONDS, waitingPage } from './page.js';
import { type Request, readOpening } from './request-head.js';
import { tunnel } from './tunnel.js';
import type { WaitingRoom } from './waiting-room.js';

/** A caller that has sent no whole request by then may be waiting for the server to speak. A ready pod gets it. */
const PATIENCE_MS = 1000;
const TIMED_OUT = 'The environment is waking, and is not ready yet.\n';

interface HttpOptions {
  readonly room: WaitingRoom;
  readonly headTimeoutMs: number;
  readonly count: (outcome: Outcome) => void;
  /** Treats the connection as on a port that is not HTTP. */
  readonly passBytes: (caller: Caller, backend: Backend) => void;
}

/**
 * Serves the HTTP ports. It reads only the head of a connection's first request, and then passes bytes, so whatever the
 * caller and the pod understand still works. The pod is asked to close the connection after its answer, so a proxy's
 * pool of connections leaves the waker as soon as the Service has pods of its own.
 */
export class HttpPorts {
  readonly #options: HttpOptions;

  constructor(options: HttpOptions) {
    this.#options = options;
  }

  accept(caller: Caller, backend: Backend): void {
    const { headTimeoutMs, count, passBytes } = this.#options;
    const { socket } = caller;
    const hasPods = (): boolean => backend.readyPods().length > 0;
    const stop = (): void => {
      clearTimeout(headTimer);
      clearInterval(patience);
      socket.off('data', onProgress).off('end', onProgress).off('close', stop);
    };
    const passOrRefuse = (status: number): void => {
      stop();
      if (hasPods()) {
        passBytes(caller, { ...backend, wake: wakeOnceItSends });
      } else {
        count('bad_request');
        answer(caller, status);
      }
    };
    // A load balancer's TCP check sends nothing, and is no sign of use.
    const wakeOnceItSends = (address: string): void => void (socket.bytesRead > 0 && backend.wake(address));
    const onProgress = (): void => {
      const opening = readOpening(caller.bytes);
      if (opening === 'incomplete' && !socket.readableEnded) return;
      stop();
      if (opening === 'opaque') passBytes(caller, backend);
      else if (typeof opening === 'string') passOrRefuse(opening === 'too_large' ? 431 : 400);
      else void this.#serve(caller, backend, opening).catch(() => this.#fail(socket));
    };
    const headTimer = setTimeout(() => passOrRefuse(408), headTimeoutMs);
    const patience = setInterval(() => hasPods() && passOrRefuse(408), PATIENCE_MS);
    socket.on('data', onProgress).on('end', onProgress).on('close', stop);
  }

  #fail(socket: Socket): void {
    this.#options.count('failed');
    socket.destroy();
  }

  async #serve(caller: Caller, backend: Backend, request: Request): Promise<void> {
    const { room, count } = this.#options;
    const reply = (outcome: Outcome, status: number, body: string, headers: object = {}): void => {
      count(outcome);
      answer(caller, status, request.method === 'HEAD' ? '' : body, headers);
    };

    const ignored = backend.ignores(request);
    const ask = (): void => backend.wake(caller.address, request);
    if (request.isBrowser && !ignored) ask();
    // Neither a probe nor a browser is held.
    const pod = await (ignored || request.isBrowser ? room.tryPod(backend) : room.hold(backend, caller.socket, ask));
    if (typeof pod === 'string') return reply(pod, 503, TIMED_OUT);
    if (pod) {
      count('passed');
      return tunnel(caller.socket, pod, request.rewrite(caller.take()), ask);
    }
    // A load balancer sends nothing to a backend that fails its check, so nobody could wake it. Others get the truth.
    if (ignored === 'userAgent') return reply('ignored', 200, '', { 'tidewheel-state': 'asleep' });
    if (ignored) return reply('ignored', 503, 'The environment is asleep, and this path does not wake it.\n');
    reply('page', 503, waitingPage(backend.progress()), PAGE_HEADERS);
  }
}

/** Answers in the pod's place, and closes. */
export function answer(caller: Caller, status: number, body: string = '', headers: object = {}): void {
  const { socket } = caller;
  if (socket.destroyed) return;
  const all = {
    'content-type': 'text/plain; charset=utf-8',
    'cache-control': 'no-store',
    connection: 'close',
    'content-length': Buffer.byteLength(body),
    ...(status === 503 ? { 'retry-after': RELOAD_SECONDS } : {}),
    ...headers,
  };
  const fields = Object.entries(all).map(([name, value]) => `${name}: ${value}\r\n`);
  caller.take();
  socket
    .resume()
    .end(`HTTP/1.1 ${status} ${STATUS_CODES[status]}\r\n${fields.join('')}\r\n${body}`, () => socket.destroy());
}
