import type { Socket } from 'node:net';
import { Multimap } from '../../common/multimap.js';
import type { Backend, Outcome } from './backend.js';
import { Caller } from './caller.js';
import { answer, HttpPorts } from './http.js';
import { tunnel } from './tunnel.js';
import type { WaitingRoom } from './waiting-room.js';

export interface Limits {
  readonly maxConnections: number;
  readonly maxConnectionsPerService: number;
  /** How long an HTTP caller may take over its request line and headers. */
  readonly headTimeoutMs: number;
  /** How long a connection may be silent in both directions. */
  readonly idleTimeoutMs: number;
}

/** The last quarter of the connections is kept for Services that have fewer than this, so a flood starves no other. */
const FEW = 8;

/** Takes each connection, within the limits. */
export class Connections {
  readonly #limits: Limits;
  readonly #room: WaitingRoom;
  readonly #http: HttpPorts;
  readonly #count: (outcome: Outcome) => void;
  readonly #byService = new Multimap<string, Socket>();
  /** Each open connection's Service. */
  readonly #open = new Map<Socket, string>();

  constructor(room: WaitingRoom, limits: Limits, count: (outcome: Outcome) => void) {
    this.#limits = limits;
    this.#room = room;
    this.#count = count;
    this.#http = new HttpPorts({
      room,
      headTimeoutMs: limits.headTimeoutMs,
      count,
      passBytes: (caller, backend) => void this.#passBytes(caller, backend),
    });
  }

  get size(): number {
    return this.#open.size;
  }

  accept(socket: Socket, backend: Backend): void {
    const { serviceKey } = backend;
    // An error also closes the socket, which is what the rest acts on.
    socket.on('error', () => {});
    const caller = new Caller(socket);
    if (!this.#makeRoomFor(serviceKey)) {
      this.#count('over_limit');
      if (backend.isHttp()) answer(caller, 503);
      else socket.resetAndDestroy();
      return;
    }
    this.#open.set(socket, serviceKey);
    this.#byService.add(serviceKey, socket);
    socket.once('close', () => this.#forget(socket));
    socket.setTimeout(this.#limits.idleTimeoutMs, () => socket.destroy());
    if (backend.isHttp()) this.#http.accept(caller, backend);
    else void this.#passBytes(caller, backend);
  }

  destroyAll(): void {
    for (const socket of this.#open.keys()) socket.destroy();
  }

  #forget(socket: Socket): void {
    const serviceKey = this.#open.get(socket);
    this.#open.delete(socket);
    if (serviceKey !== undefined) this.#byService.delete(serviceKey, socket);
  }

  /** Held callers that have sent a FIN give way to a new one. */
  #makeRoomFor(serviceKey: string): boolean {
    const { maxConnections, maxConnectionsPerService } = this.#limits;
    for (;;) {
      const own = this.#byService.get(serviceKey).size;
      const isServiceFull = own >= maxConnectionsPerService;
      if (!isServiceFull && this.size < (own < FEW ? maxConnections : maxConnections * 0.75)) return true;
      const evicted = this.#room.evict(isServiceFull ? serviceKey : undefined);
      if (!evicted) return false;
      this.#forget(evicted);
    }
  }

  /** It wakes before the first byte, since in some protocols the server speaks first. */
  async #passBytes(caller: Caller, backend: Backend): Promise<void> {
    const { socket, address } = caller;
    const ask = (): void => backend.wake(address);
    const pod = await this.#room.hold(backend, socket, ask);
    this.#count(typeof pod === 'string' ? pod : 'passed');
    if (typeof pod !== 'string') tunnel(socket, pod, caller.take(), ask);
    else if (!socket.destroyed) socket.resetAndDestroy();
  }
}
