import type { Socket } from 'node:net';
import { Multimap } from '../../common/multimap.js';
import type { Backend, Outcome } from './backend.js';
import { HttpPorts, refuse } from './http.js';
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

/**
 * Takes each connection, within the limits. A held one is read only until Node's buffer is full. The rest of its bytes
 * wait in the kernel and at the caller, so its memory is bounded whatever it sends.
 */
export class Connections {
  readonly #limits: Limits;
  readonly #room: WaitingRoom;
  readonly #http: HttpPorts;
  readonly #count: (outcome: Outcome) => void;
  readonly #byService = new Multimap<string, Socket>();
  #size = 0;

  constructor(room: WaitingRoom, limits: Limits, count: (outcome: Outcome) => void) {
    this.#limits = limits;
    this.#room = room;
    this.#count = count;
    this.#http = new HttpPorts(room, limits.headTimeoutMs, count);
  }

  get size(): number {
    return this.#size;
  }

  accept(socket: Socket, backend: Backend): void {
    const { serviceKey } = backend;
    // An error also closes the socket, which is what the rest acts on.
    socket.on('error', () => {});
    if (!this.#hasRoomFor(serviceKey)) {
      this.#count('over_limit');
      if (backend.isHttp()) refuse(socket.resume(), '503 Service Unavailable');
      else socket.resetAndDestroy();
      return;
    }
    this.#size++;
    this.#byService.add(serviceKey, socket);
    socket.once('close', () => {
      this.#size--;
      this.#byService.delete(serviceKey, socket);
    });
    socket.setTimeout(this.#limits.idleTimeoutMs, () => socket.destroy());
    if (backend.isHttp()) this.#http.accept(socket, backend);
    else void this.#passBytes(socket, backend);
  }

  destroyAll(): void {
    for (const key of [...this.#byService.keys()]) for (const socket of this.#byService.get(key)) socket.destroy();
  }

  #hasRoomFor(serviceKey: string): boolean {
    const { maxConnections, maxConnectionsPerService } = this.#limits;
    const own = this.#byService.get(serviceKey).size;
    return own < maxConnectionsPerService && this.#size < (own < FEW ? maxConnections : maxConnections * 0.75);
  }

  /** It wakes before the first byte, since in some protocols the server speaks first. */
  async #passBytes(socket: Socket, backend: Backend): Promise<void> {
    const address = socket.remoteAddress ?? '';
    const ask = (): void => backend.wake(address);
    const pod = await this.#room.hold(backend, socket, ask);
    this.#count(typeof pod === 'string' ? pod : 'passed');
    if (typeof pod !== 'string') tunnel(socket, pod, ask);
    else if (!socket.destroyed) socket.resetAndDestroy();
  }
}
