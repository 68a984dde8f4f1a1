import { splitHostPort } from '../kube/host-port.js';

export interface ListenAddress {
  /** Undefined means every interface, in IPv4 and IPv6. */
  readonly host: string | undefined;
  readonly port: number;
}

/** Reads `HOST:PORT`. A port alone, such as `8080`, is on loopback, and `:8080` is on every interface. */
export function parseListenAddress(text: string): ListenAddress {
  const address = splitHostPort(text.includes(':') ? text.trim() : `127.0.0.1:${text.trim()}`);
  if (address) return { host: address.host || undefined, port: address.port };
  throw new RangeError(
    `"${text}" is not an address to listen on. Write 8080 for loopback, :8080 for every interface, or HOST:8080.`,
  );
}
