import { randomBytes, timingSafeEqual } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import { isIP } from 'node:net';
import { Refusal } from './refusal.js';

/** The server acts with the user's credentials, so it answers only the page that the user opened. */
export class Guard {
  readonly token = randomBytes(24).toString('base64url');
  readonly #names: readonly string[];

  constructor(listenHost: string) {
    this.#names = ['localhost', listenHost.toLowerCase()];
  }

  /**
   * Stops DNS rebinding. Another site can point its own name at this address, but it cannot make the browser send an IP
   * address or `localhost` as the Host. Any port is accepted, so that SSH tunnels work.
   */
  checkPlace({ headers: { host = '', origin } }: IncomingMessage): void {
    const name = host.toLowerCase().replace(/:\d+$/, '');
    if (!this.#names.includes(name) && !isIP(name.replace(/^\[(.*)\]$/, '$1'))) {
      throw new Refusal(403, 'The dashboard does not answer to this host name. Open the URL that it printed.');
    }
    if (origin !== undefined && origin !== `http://${host}`) {
      throw new Refusal(403, 'The dashboard answers only its own page. Open the URL that it printed.');
    }
  }

  /** A header, unlike a cookie, goes to no other port, and unlike a query it reaches no log or Referer. */
  checkToken({ headers: { authorization = '' } }: IncomingMessage): void {
    const given = Buffer.from(authorization);
    const wanted = Buffer.from(`Bearer ${this.token}`);
    if (given.length !== wanted.length || !timingSafeEqual(given, wanted)) {
      throw new Refusal(401, 'The token is missing or out of date. Open the whole URL that the dashboard printed.');
    }
  }
}
