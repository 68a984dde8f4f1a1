import { BlockList, isIP } from 'node:net';
import { splitHostPort } from '../host-port.js';

/** The proxy failed, so the API server behind it was never reached. */
export class ProxyError extends Error {}

export function hostOf(url: URL): string {
  return url.hostname.replace(/^\[|\]$/g, '');
}

export function portOf(url: URL): number {
  return Number(url.port) || ({ 'https:': 443, 'http:': 80 }[url.protocol] ?? 1080);
}

/** Reads the environment by Go's rules, so that we take the route that kubectl takes. Loopback is never proxied. */
export function proxyFromEnvironment(server: URL, env: NodeJS.ProcessEnv): string | undefined {
  const proxy = server.protocol === 'https:' ? env.HTTPS_PROXY || env.https_proxy : env.HTTP_PROXY || env.http_proxy;
  if (!proxy) return undefined;
  const exemptions = `localhost,127.0.0.0/8,::1,${env.NO_PROXY || env.no_proxy || ''}`.toLowerCase().split(',');
  if (exemptions.some((exemption) => exempts(exemption.trim(), server))) return undefined;
  return proxy.includes('://') ? proxy : `http://${proxy}`;
}

function exempts(exemption: string, server: URL): boolean {
  if (exemption === '*') return true;
  const host = hostOf(server);
  const withPort = splitHostPort(exemption);
  if (withPort && withPort.port !== portOf(server)) return false;
  const [pattern = '', prefix] = (withPort?.host ?? exemption).split('/');

  const version = isIP(pattern);
  if (version === 0) {
    const domain = pattern.replace(/^\*/, '');
    return domain.startsWith('.') ? host.endsWith(domain) : host === domain || host.endsWith(`.${domain}`);
  }
  const [family, width] = version === 4 ? (['ipv4', 32] as const) : (['ipv6', 128] as const);
  const bits = Number(prefix ?? width);
  if (!Number.isInteger(bits) || bits < 0 || bits > width) return false;
  const subnet = new BlockList();
  subnet.addSubnet(pattern, bits, family);
  return subnet.check(host, family);
}
