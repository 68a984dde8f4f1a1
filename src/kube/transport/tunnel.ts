import { EventEmitter, once } from 'node:events';
import type { ClientRequest } from 'node:http';
import { connect, type Socket } from 'node:net';
import { unescape as percentDecode } from 'node:querystring';
import { HttpsProxyAgent } from 'https-proxy-agent';
import { SocksClient } from 'socks';
import type { Config } from '../config/config.js';
import { basicAuthorization } from '../config/credential.js';
import { messageOf } from '../errors.js';
import { hostOf, ProxyError, portOf } from './proxy-choice.js';
import { proxyTls } from './tls.js';

/** A TCP connection to the API server through a proxy. The proxy resolves the server's name. */
export async function openTunnel(proxy: URL, config: Config, signal: AbortSignal): Promise<Socket> {
  if (proxy.protocol === 'http:' || proxy.protocol === 'https:') return httpTunnel(proxy, config, signal);
  if (proxy.protocol === 'socks5:' || proxy.protocol === 'socks5h:') return socksTunnel(proxy, config, signal);
  throw new ProxyError(`a proxy URL starts with http, https or socks5, not ${proxy.protocol}`);
}

async function httpTunnel(proxy: URL, config: Config, signal: AbortSignal): Promise<Socket> {
  const login = basicAuthorization(percentDecode(proxy.username), percentDecode(proxy.password));
  const tls = proxy.protocol === 'https:' ? await proxyTls(config, hostOf(proxy)) : {};
  // The agent prints its URL and its options when DEBUG is set, so the login goes only in a header.
  const headers = proxy.username ? { 'Proxy-Authorization': login } : {};
  const agent = new HttpsProxyAgent(proxy.origin, { ...tls, headers, signal });

  // The pool speaks HTTP/2 on the socket, so there is no ClientRequest. The agent needs one only to emit events on.
  const request = new EventEmitter();
  const [socket, [{ statusCode, statusText }]] = await Promise.all([
    agent.connect(request as ClientRequest, { ...destinationOf(config), secureEndpoint: false }),
    once(request, 'proxyConnect'),
  ]).catch((cause) => {
    throw new ProxyError(`the proxy ${proxy.host} failed with ${messageOf(cause)}`, { cause });
  });
  if (statusCode === 200) return socket;
  socket.destroy();
  throw new ProxyError(`the proxy ${proxy.host} answered ${statusCode} ${statusText}`);
}

async function socksTunnel(proxy: URL, config: Config, signal: AbortSignal): Promise<Socket> {
  const address = { host: hostOf(proxy), port: portOf(proxy) };
  // The library takes no signal, so it gets a socket that the signal destroys.
  const socket = connect({ ...address, signal });
  try {
    await once(socket, 'connect');
    await SocksClient.createConnection({
      command: 'connect',
      proxy: { ...address, type: 5, userId: percentDecode(proxy.username), password: percentDecode(proxy.password) },
      destination: destinationOf(config),
      existing_socket: socket,
    });
    return socket;
  } catch (error) {
    socket.destroy();
    // The library's error holds the password in its `options`, so it must not become the cause.
    throw new ProxyError(`the proxy ${proxy.host} failed with ${messageOf(error)}`);
  }
}

function destinationOf(config: Config): { host: string; port: number } {
  const server = new URL(config.server);
  return { host: hostOf(server), port: portOf(server) };
}
