import type { OutgoingHttpHeaders } from 'node:http';
import type { Config } from '../config/config.js';
import { Credentials } from '../config/credentials.js';
import { withoutLogin } from '../config/url-login.js';
import { ApiError, type Attempt, ConfigError, ConnectionError, parseStatus } from '../errors.js';
import { Exchange, type ExchangeOptions, type Reply, type Route } from './exchange.js';
import { Limiter } from './limiter.js';
import { Pool } from './pool.js';
import { Retries } from './retries.js';

export interface TransportOptions {
  /** The most requests in flight, watches aside. A 429 lowers it for a while. Default 32. */
  concurrency?: number;
  userAgent?: string;
  /** Gets each Warning header, such as a deprecation. */
  onWarning?: (warning: string) => void;
  /** Called for each try, with status 0 if no complete answer came. */
  onResponse?: (method: string, status: number, path: string) => void;
}

/** Each lane has its own connections, so that a burst or a flood of events delays nothing in another. */
type Lane = 'requests' | 'watches' | 'urgent';

export interface Call extends ExchangeOptions {
  lane: Lane;
  method: string;
  path: string;
  accept?: string;
  /** The server compresses only bodies above 128 KiB, which cost less to inflate than to decrypt piece by piece. */
  compress?: boolean;
  contentType?: string;
  body?: string;
  attempt?: Attempt;
}

/** Sends a call until it has an answer that another try would not change. */
export class Transport {
  readonly #options: TransportOptions;
  readonly #routes: Record<Lane, Route>;
  readonly #credentials: Credentials;
  readonly #limiter: Limiter;
  readonly #pathPrefix: string;
  readonly #headers: OutgoingHttpHeaders;
  #closed = false;

  constructor(config: Config, options: TransportOptions) {
    const { server } = config;
    if (!/^https?:\/\//i.test(server) || !URL.canParse(server)) {
      throw new ConfigError(`"${withoutLogin(server)}" is not a server URL. Write one such as https://10.0.0.1:6443.`);
    }
    this.#options = options;
    this.#credentials = new Credentials(config);
    this.#limiter = new Limiter(options.concurrency ?? 32);
    const route = (): Route => ({ server, credentials: this.#credentials, pool: new Pool(config) });
    this.#routes = { requests: { ...route(), limiter: this.#limiter }, watches: route(), urgent: route() };
    this.#pathPrefix = new URL(server).pathname.replace(/\/$/, '');
    this.#headers = { 'user-agent': options.userAgent ?? 'tidewheel', ...impersonationHeaders(config) };
    if (config.authorization) this.#headers.authorization = config.authorization;
  }

  get concurrency(): number {
    return this.#limiter.limit;
  }

  /** Resolves with the body of a 2xx. */
  async send(call: Call): Promise<Buffer> {
    const retries = new Retries(call);
    let refreshed = false;
    for (;;) {
      if (this.#closed) throw new Error('This client is closed.');
      let reply: Reply;
      try {
        reply = await this.#exchange(call).reply;
      } catch (error) {
        if (!(error instanceof ConnectionError)) throw error;
        this.#options.onResponse?.(call.method, 0, call.path);
        if (await retries.afterConnectionError(error)) continue;
        throw error;
      }
      const { status, headers } = reply;
      const body = headers['content-encoding'] === 'gzip' ? await inflate(reply.body) : reply.body;
      this.#options.onResponse?.(call.method, status, call.path);
      if (headers.warning) this.#warn(headers.warning);
      if (status >= 200 && status < 300) return body;

      if (status === 401 && !refreshed && this.#credentials.reject(reply.credential)) {
        refreshed = true;
        continue;
      }
      const error = new ApiError(parseStatus(status, body.toString()), call.attempt);
      if (!(await retries.afterApiError(error, reply))) throw error;
    }
  }

  close(): void {
    this.#closed = true;
    for (const { pool } of Object.values(this.#routes)) pool.close();
  }

  #exchange(call: Call): Exchange {
    const { method, body } = call;
    const headers: OutgoingHttpHeaders = { accept: call.accept ?? 'application/json', ...this.#headers };
    if (call.compress) headers['accept-encoding'] = 'gzip';
    if (body) headers['content-type'] = call.contentType ?? 'application/json';
    return new Exchange(this.#routes[call.lane], { method, path: this.#pathPrefix + call.path, headers, body }, call);
  }

  #warn(header: string): void {
    for (const [, text = ''] of header.matchAll(/299 \S+ "((?:[^"\\]|\\.)*)"/g)) {
      this.#options.onWarning?.(Buffer.from(text.replace(/\\(.)/g, '$1'), 'latin1').toString());
    }
  }
}

async function inflate(body: Buffer): Promise<Buffer> {
  const { gunzipSync } = await import('node:zlib');
  try {
    // The trailer gives the size, so that the result is made in one piece.
    return gunzipSync(body, { chunkSize: Math.min(body.readUInt32LE(body.length - 4) + 64, 64 << 20) });
  } catch (cause) {
    throw new ConnectionError('The compressed reply was cut short.', { cause });
  }
}

function impersonationHeaders({ impersonate = {} }: Config): OutgoingHttpHeaders {
  const { user, uid, groups, extra } = impersonate;
  const headers: OutgoingHttpHeaders = {};
  // Node writes each character of a header as one byte, and the server reads UTF-8.
  const utf8 = (text: string): string => Buffer.from(text).toString('latin1');
  if (user) headers['impersonate-user'] = utf8(user);
  if (uid) headers['impersonate-uid'] = utf8(uid);
  if (groups?.length) headers['impersonate-group'] = groups.map(utf8);
  for (const [key, values] of Object.entries(extra ?? {})) {
    headers[`impersonate-extra-${encodeURIComponent(key)}`] = values.map(utf8);
  }
  return headers;
}
