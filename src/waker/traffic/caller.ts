import type { Socket } from 'node:net';

/** It is also the most that an HTTP request's line and headers may take. */
export const MAX_READ_AHEAD_BYTES: number = 32 * 1024;

/**
 * A connection that has no pod yet. Its first bytes are read, since they tell its protocol, and since a FIN shows only
 * after the bytes before it. The rest wait in the kernel and at the caller, so its memory is bounded whatever it sends.
 */
export class Caller {
  readonly socket: Socket;
  readonly address: string;
  #bytes: Buffer = Buffer.alloc(0);

  constructor(socket: Socket) {
    this.socket = socket;
    this.address = socket.remoteAddress ?? '';
    socket.on('data', this.#onData);
  }

  get bytes(): Buffer {
    return this.#bytes;
  }

  /** Stops reading ahead, and returns what has been read. The socket is left paused. */
  take(): Buffer {
    this.socket.off('data', this.#onData).pause();
    const bytes: Buffer = this.#isFull ? (this.socket.read(this.#bytes.length) ?? this.#bytes) : this.#bytes;
    this.#bytes = Buffer.alloc(0);
    return bytes;
  }

  get #isFull(): boolean {
    return this.#bytes.length > MAX_READ_AHEAD_BYTES;
  }

  readonly #onData = (chunk: Buffer): void => {
    this.#bytes = Buffer.concat([this.#bytes, chunk]);
    // A paused socket goes on reading until its own buffer is full. These bytes fill it.
    if (this.#isFull) this.socket.off('data', this.#onData).pause().unshift(this.#bytes);
  };
}
