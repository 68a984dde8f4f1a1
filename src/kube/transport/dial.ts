import { once } from 'node:events';
import { connect, type Socket } from 'node:net';
import { connect as connectTls } from 'node:tls';
import type { Config } from '../config/config.js';
import { withoutLogin } from '../config/url-login.js';
import { hostOf, ProxyError, portOf, proxyFromEnvironment } from './proxy-choice.js';
import { type ClientIdentity, serverTls } from './tls.js';

const CONNECT_TIMEOUT_MS = 10_000;

/** A connected socket, past any proxy and the TLS handshake. */
export async function dial(
  config: Config,
  identity: ClientIdentity,
  protocols: string[],
  closed: AbortSignal,
): Promise<Socket> {
  const server = new URL(config.server);
  const [host, port] = [hostOf(server), portOf(server)];
  const proxy = config.proxyUrl || proxyFromEnvironment(server, process.env);
  const attempt = new AbortController();
  const { signal } = attempt;
  const abort = (): void => attempt.abort(new Error('the connection was not established in time'));
  const deadline = setTimeout(abort, CONNECT_TIMEOUT_MS);
  closed.addEventListener('abort', abort);

  let socket: Socket | undefined;
  try {
    const tls = server.protocol === 'https:' && (await serverTls(config, identity, host));
    if (proxy) {
      // The error of `new URL` carries its input, password and all.
      if (!URL.canParse(proxy)) throw new ProxyError(`the proxy "${withoutLogin(proxy)}" is not a URL`);
      socket = await (await import('./tunnel.js')).openTunnel(new URL(proxy), config, signal);
    } else {
      socket = connect({ host, port, autoSelectFamily: true });
      await once(socket, 'connect', { signal });
    }
    socket.setNoDelay(true).setKeepAlive(true, 30_000);
    if (!tls) return socket;

    socket = connectTls({ ...tls, socket, ALPNProtocols: protocols });
    await once(socket, 'secureConnect', { signal });
    return socket;
  } catch (error) {
    socket?.destroy();
    throw signal.aborted ? signal.reason : error;
  } finally {
    clearTimeout(deadline);
    closed.removeEventListener('abort', abort);
  }
}
