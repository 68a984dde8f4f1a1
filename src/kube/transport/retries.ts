import { setTimeout as sleep } from 'node:timers/promises';
import type { ApiError, ConnectionError } from '../errors.js';
import type { ExchangeOptions, Reply } from './exchange.js';

/** An API server that sheds connections refuses a request a few times at most. More is a sign to slow down. */
const MAX_IMMEDIATE_RESENDS = 5;
const RESEND_PAUSE_MS = 250;

/**
 * Decides whether one call is sent again, and waits until it is time. A write is sent again only when the server has
 * said that it did not begin it. The retries end `timeoutMs` after the first failure.
 */
export class Retries {
  readonly #call: ExchangeOptions & { method: string };
  #giveUpAt: number | undefined;
  #refusals = 0;
  #reconnected = false;

  constructor(call: ExchangeOptions & { method: string }) {
    this.#call = call;
  }

  async afterConnectionError(error: ConnectionError): Promise<boolean> {
    // HTTP/2 promises that a refused stream was not processed. A GOAWAY refuses every stream that crossed it.
    if (error.message.includes('NGHTTP2_REFUSED_STREAM')) {
      return ++this.#refusals <= MAX_IMMEDIATE_RESENDS || this.#wait(RESEND_PAUSE_MS);
    }
    // A kept connection may have died unnoticed, so a read gets one try on a new one. A watch's caller must resume it.
    if (this.#reconnected || error.timedOut || this.#call.method !== 'GET' || this.#call.stream) return false;
    this.#reconnected = true;
    return true;
  }

  async afterApiError(error: ApiError, reply: Reply): Promise<boolean> {
    return this.#isTemporary(error, reply) && this.#wait(1000 * Math.max(1, Number(reply.headers['retry-after']) || 1));
  }

  #isTemporary({ code, details }: ApiError, { overloaded, headers }: Reply): boolean {
    if (code === 429) return overloaded;
    if (code < 500 || headers['retry-after'] === undefined) return false;
    // The server may never reach that version, and a new list is quicker than waiting for it.
    if (details?.causes?.some(({ reason }) => reason === 'ResourceVersionTooLarge')) return false;
    // A 503 turns the request away. After any other 5xx, such as a timeout, a write may have been made.
    return code === 503 || this.#call.method === 'GET';
  }

  async #wait(ms: number): Promise<boolean> {
    const { timeoutMs, signal } = this.#call;
    const jittered = ms * (1 + Math.random() / 4);
    this.#giveUpAt ??= performance.now() + timeoutMs;
    if (performance.now() + jittered >= this.#giveUpAt) return false;
    await sleep(jittered, undefined, { signal }).catch(() => signal?.throwIfAborted());
    return true;
  }
}
