import type { IncomingHttpHeaders } from 'node:http';
import type { Credential } from '../config/credential.js';
import type { Credentials } from '../config/credentials.js';
import { ConnectionError, messageOf } from '../errors.js';
import { timerMs } from '../timers.js';
import { onAbort } from './aborts.js';
import type { Connection, Outgoing } from './connection.js';
import type { Limiter } from './limiter.js';
import type { Pool } from './pool.js';
import { ProxyError } from './proxy-choice.js';

export interface Route {
  server: string;
  credentials: Credentials;
  pool: Pool;
  limiter?: Limiter;
}

export interface ExchangeOptions {
  /** Runs from when the limiter admits the request. With `stream`, it is the longest silence. */
  timeoutMs: number;
  signal?: AbortSignal;
  /** Runs just before the bytes leave, and refuses by throwing. */
  guard?: () => void;
  /** An eviction's 429 is a disruption budget's answer, not a request to slow down. */
  refusesWith429?: boolean;
  /** Takes the body of a 200 as it comes. */
  stream?: { open(): void; data(chunk: Buffer): void };
}

export interface Reply {
  status: number;
  headers: IncomingHttpHeaders;
  body: Buffer;
  credential: Credential;
  /** A 429 that asks this client to slow down. */
  overloaded: boolean;
}

/** A webhook may deny a write with any code. Its 429 is about one object, and must not slow down every other request. */
const WEBHOOK_DENIAL = 'admission webhook';

/** One try at one request: its turn, a credential, a connection, the reply. A deadline or abort ends it at any step. */
export class Exchange {
  readonly reply: Promise<Reply>;
  readonly #route: Route;
  readonly #request: Outgoing;
  readonly #options: ExchangeOptions;
  #resolve!: (reply: Reply) => void;
  #reject!: (error: unknown) => void;
  #over = false;
  #admitted = false;
  #deadline: NodeJS.Timeout | undefined;
  #connection: Connection | undefined;
  #cancel: (() => void) | undefined;
  #forgetSignal: (() => void) | undefined;

  constructor(route: Route, request: Outgoing, options: ExchangeOptions) {
    this.#route = route;
    this.#request = request;
    this.#options = options;
    this.reply = new Promise((resolve, reject) => {
      this.#resolve = resolve;
      this.#reject = reject;
    });
    const { signal } = options;
    signal?.throwIfAborted();
    this.#forgetSignal = signal && onAbort(signal, () => this.#fail(signal.reason));
    const start = (): void => void this.#start().catch((error) => this.#fail(error));
    if (route.limiter) route.limiter.enter(start);
    else start();
  }

  async #start(): Promise<void> {
    const { credentials, pool, limiter } = this.#route;
    this.#admitted = !this.#over;
    // Leaving at once would recurse through every aborted request in the limiter's queue.
    if (this.#over) return queueMicrotask(() => limiter?.leave(0));
    const credential = await credentials.get();
    if (this.#over) return;
    this.#deadline = setTimeout(() => this.#timeOut(), timerMs(this.#options.timeoutMs));
    pool.identify(credential);
    while (!this.#over) {
      const connection = pool.available();
      if (connection) return this.#send(connection, credential);
      await pool.grow().catch((cause) => this.#fail(this.#unreachable(cause)));
    }
  }

  #send(connection: Connection, credential: Credential): void {
    const { guard, stream } = this.#options;
    guard?.();
    if (credential.authorization) this.#request.headers.authorization ??= credential.authorization;
    const reply: Omit<Reply, 'body' | 'overloaded'> = { status: 0, headers: {}, credential };
    const chunks: Buffer[] = [];
    this.#connection = connection;
    this.#cancel = connection.send(this.#request, {
      head: (status, headers) => {
        reply.status = status;
        reply.headers = headers;
        if (stream && status === 200) this.#forward(stream.open, undefined);
      },
      data: (chunk) => {
        if (stream && reply.status === 200) this.#forward(stream.data, chunk);
        else chunks.push(chunk);
      },
      end: (error) => {
        if (this.#over) return;
        if (error) return this.#fail(this.#unreachable(error));

        const body = chunks.length === 1 && chunks[0] ? chunks[0] : Buffer.concat(chunks.splice(0));
        const overloaded = reply.status === 429 && !this.#options.refusesWith429 && !body.includes(WEBHOOK_DENIAL);
        this.#finish(reply.status === 429 && !overloaded ? 0 : reply.status);
        this.#resolve({ status: reply.status, headers: reply.headers, credential, body, overloaded });
      },
    });
  }

  /** A throw from the caller's own code ends its request, not the process. */
  #forward<T>(callback: (value: T) => void, value: T): void {
    if (this.#over) return;
    this.#deadline?.refresh();
    try {
      callback(value);
    } catch (error) {
      this.#fail(error);
    }
  }

  #timeOut(): void {
    const message = `The API server at ${this.#route.server} was silent for ${this.#options.timeoutMs / 1000} s.`;
    this.#route.pool.distrust(this.#connection);
    this.#fail(new ConnectionError(`${message} Check the network and the server’s load.`, { timedOut: true }));
  }

  #unreachable(cause: unknown): ConnectionError {
    const problem = messageOf(cause);
    const fix = fixFor(cause);
    return new ConnectionError(`Cannot reach the API server at ${this.#route.server}: ${problem}. ${fix}`, { cause });
  }

  #fail(error: unknown): void {
    if (this.#over) return;
    this.#finish(0);
    this.#cancel?.();
    this.#reject(error);
  }

  #finish(status: number): void {
    this.#over = true;
    clearTimeout(this.#deadline);
    this.#forgetSignal?.();
    if (this.#admitted) this.#route.limiter?.leave(status);
  }
}

function fixFor(cause: unknown): string {
  const certificate = /certificate/i.test(messageOf(cause));
  if (cause instanceof ProxyError) {
    return certificate ? 'Name its CA in SSL_CERT_FILE.' : 'Check proxy-url in the kubeconfig, or HTTPS_PROXY.';
  }
  return certificate
    ? 'Check certificate-authority and tls-server-name in the kubeconfig.'
    : 'Check that the cluster is up, and that the kubeconfig context is the right one.';
}
