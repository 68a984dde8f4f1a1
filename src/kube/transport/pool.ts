import { setMaxListeners } from 'node:events';
import { TLSSocket } from 'node:tls';
import type { Config } from '../config/config.js';
import type { Connection } from './connection.js';
import { dial } from './dial.js';
import { Http2Connection } from './http2.js';
import type { ClientIdentity } from './tls.js';

/** Connections to one server, opened when those that exist are full. */
export class Pool {
  readonly #config: Config;
  readonly #closing = new AbortController();
  #connections: Connection[] = [];
  #identity: ClientIdentity = {};
  /** The connection that is being opened. Waiting requests share it, unless each needs a socket of its own. */
  #opening: Promise<void> | undefined;
  #multiplexed = true;

  constructor(config: Config) {
    this.#config = config;
    setMaxListeners(0, this.#closing.signal);
  }

  /** A client certificate belongs to a connection, so every waiting request uses the latest one. */
  identify(identity: ClientIdentity): void {
    if (identity.certificate === this.#identity.certificate) return;
    this.#identity = identity;
    for (const connection of this.#connections) connection.retire();
  }

  /** The caller must send on the connection at once, or ask again, because another request may take its room. */
  available(): Connection | undefined {
    return this.#connections.find((connection) => connection.hasRoom);
  }

  grow(): Promise<void> {
    if (!this.#multiplexed) return this.#open();
    const opening =
      this.#opening ??
      this.#open().finally(() => {
        if (this.#opening === opening) this.#opening = undefined;
      });
    this.#opening = opening;
    return opening;
  }

  /** Called after a timeout, so that the next try does not use the same connection or handshake. */
  distrust(connection: Connection | undefined): void {
    if (connection) connection.retire();
    else this.#opening = undefined;
  }

  close(): void {
    this.#closing.abort();
    for (const connection of this.#connections) connection.destroy();
  }

  async #open(): Promise<void> {
    const { signal } = this.#closing;
    const { origin, host } = new URL(this.#config.server);
    const http1 = this.#multiplexed ? undefined : await import('./http1.js');
    signal.throwIfAborted();
    const identity = this.#identity;
    const socket = await dial(this.#config, identity, http1 ? ['http/1.1'] : ['h2', 'http/1.1'], signal);
    const lacksHttp2 = !http1 && !(socket instanceof TLSSocket && socket.alpnProtocol === 'h2');
    if (lacksHttp2) this.#multiplexed = false;
    if (lacksHttp2 || identity !== this.#identity) {
      socket.destroy();
      return;
    }
    this.#connections = this.#connections.filter((connection) => !connection.closed);
    this.#connections.push(http1 ? new http1.Http1Connection(host, socket) : new Http2Connection(origin, socket));
    if (signal.aborted) this.close();
  }
}
