import { once } from 'node:events';
import { createServer, type RequestListener } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { onTestFinished } from 'vitest';
import { office, sampled } from '../../bench/suggest/synthetic.js';
import { formatInstant, HOUR } from '../../src/scaling/time/index.js';

/** Three weeks from Monday 2027-01-04: 30 from 08:00 to 18:00 UTC on weekdays, and 6 at other times. */
export const OFFICE_LOAD = sampled(() => office, { days: 21, step: HOUR });
export const OFFICE_CSV = OFFICE_LOAD.times
  .map((at, row) => `${formatInstant(at)},${OFFICE_LOAD.values[row]}\n`)
  .join('');

/** Serves on loopback until the test ends, and returns the origin. */
export async function serve(listener: RequestListener, tls?: { cert: string; key: string }): Promise<string> {
  const server = tls ? createTlsServer(tls, listener) : createServer(listener);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  return `${tls ? 'https' : 'http'}://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

/** A successful answer to `query_range`, with `OFFICE_LOAD` as its one series. */
export function officeAnswer(more: object = {}): string {
  const values = OFFICE_LOAD.times.map((at, row) => [at / 1000, String(OFFICE_LOAD.values[row])]);
  return JSON.stringify({
    status: 'success',
    data: { resultType: 'matrix', result: [{ metric: {}, values }] },
    ...more,
  });
}
