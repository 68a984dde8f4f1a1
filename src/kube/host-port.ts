/** Splits `example.com:443`, `[::1]:443` or `:443`, as Go's `net.SplitHostPort` does. Other text gives undefined. */
export function splitHostPort(text: string): { host: string; port: number } | undefined {
  const [, bracketed, plain = '', port] = /^(?:\[(.+)\]|([^:/]*)):(\d{1,5})$/.exec(text) ?? [];
  return port && Number(port) <= 65_535 ? { host: bracketed ?? plain, port: Number(port) } : undefined;
}
