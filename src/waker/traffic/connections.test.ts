import { once } from 'node:events';
import { createServer as createHttpServer } from 'node:http';
import { connect, createServer, type Server, type Socket } from 'node:net';
import { expect, it, onTestFinished } from 'vitest';
import type { Backend } from './backend.js';
import { Connections, type Limits } from './connections.js';
import { waitingPage } from './page.js';
import { readOpening } from './request-head.js';
import { WaitingRoom } from './waiting-room.js';

const LONG = 600_000;
const GET = 'GET / HTTP/1.1\r\nHost: web\r\n\r\n';
const H2 = 'PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n';

async function listen(server: Server): Promise<number> {
  onTestFinished(() => void server.close());
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return (server.address() as any).port;
}

/** Answers with the request's headers and body. */
const echoOverHttp = () =>
  createHttpServer(async (request, response) => {
    const body = Buffer.concat(await request.toArray()).toString();
    response.setHeader('Set-Cookie', ['a=1', 'b=2']).end(JSON.stringify({ headers: request.headers, body }));
  });

const echo = () => createServer({ allowHalfOpen: true }, (socket) => socket.write('hello ') && socket.pipe(socket));

function useWaker({
  holdMs = LONG,
  halfClosedMs = LONG,
  ...limits
}: Partial<Limits> & { holdMs?: number; halfClosedMs?: number } = {}) {
  const room = new WaitingRoom(holdMs, undefined, halfClosedMs);
  const outcomes: string[] = [];
  const defaults = { maxConnections: 100, maxConnectionsPerService: 100, headTimeoutMs: LONG, idleTimeoutMs: LONG };
  const connections = new Connections(room, { ...defaults, ...limits }, (outcome) => outcomes.push(outcome));
  onTestFinished(() => connections.destroyAll());

  async function service(serviceKey: string, isHttp: boolean) {
    const state = { pods: [] as { host: string; port: number }[], wakes: 0, accepted: [] as Socket[] };
    const backend: Backend = {
      serviceKey,
      isHttp: () => isHttp,
      readyPods: () => state.pods,
      ignores: () => undefined,
      wake: () => void state.wakes++,
      progress: () => ({ namespace: 'shop', service: 'web', workloads: [], isStalled: false }),
    };
    const port = await listen(
      createServer({ allowHalfOpen: true }, (socket) => {
        state.accepted.push(socket);
        connections.accept(socket, backend);
      }),
    );
    const open = (bytes: string | Buffer = '') => {
      const socket = connect(port, '127.0.0.1').on('error', () => {});
      onTestFinished(() => void socket.destroy());
      socket.write(bytes);
      return socket;
    };
    const ready = (...ports: number[]) => {
      state.pods = ports.map((port) => ({ host: '127.0.0.1', port }));
      room.notify(serviceKey);
    };
    return { state, url: `http://127.0.0.1:${port}/`, open, ready };
  }
  return { room, connections, outcomes, service, held: () => expect.poll(() => room.held) };
}

const replyTo = (socket: Socket) =>
  socket.toArray().then(
    (chunks) => chunks.join(''),
    (error) => error.code,
  );

it('holds a large POST without reading it, and passes it on whole, past a pod that refuses', async () => {
  const waker = useWaker();
  const web = await waker.service('shop/web', true);
  const body = 'x'.repeat(8_000_000);
  const reply = fetch(web.url, { method: 'POST', body, headers: { 'x-mine': 'kept' } });
  await waker.held().toBe(1);
  await expect.poll(() => web.state.accepted[0].isPaused()).toBe(true);
  expect(web.state.accepted[0].bytesRead).toBeLessThan(300_000);

  const closed = createServer();
  const refusing = await listen(closed);
  const working = await listen(echoOverHttp());
  closed.close();
  web.ready(refusing, refusing, working);
  const { headers } = await reply;
  expect([headers.getSetCookie(), headers.get('connection')]).toEqual([['a=1', 'b=2'], 'close']);
  const seen: any = await (await reply).json();
  expect([seen.body.length, seen.headers['x-mine']]).toEqual([body.length, 'kept']);
  await expect.poll(() => waker.connections.size).toBe(0);
});

it('passes a chunked body, and nothing from a caller that has given up', async () => {
  const waker = useWaker({ halfClosedMs: 0 });
  const web = await waker.service('shop/web', true);
  const post = 'POST / HTTP/1.1\r\nHost: web\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nhi\r\n0\r\n\r\n';
  const [patient, impatient] = [web.open(post), web.open(post)];
  await waker.held().toBe(2);
  impatient.end();
  await waker.held().toBe(1);
  web.ready(await listen(echoOverHttp()));
  expect(await replyTo(patient)).toMatch(/^HTTP\/1.1 200 .*"body":"hi"/s);
  expect(waker.outcomes).toEqual(['abandoned', 'passed']);
});

it('passes bytes both ways on another port, with each half-close', async () => {
  const waker = useWaker();
  const db = await waker.service('shop/db', false);
  const caller = db.open('ping').end();
  await waker.held().toBe(1);
  db.ready(await listen(echo()));
  expect(await replyTo(caller)).toBe('hello ping');
  await expect.poll(() => waker.connections.size).toBe(0);
});

it.each([
  ['a silent caller', '', 408],
  ['a request that never ends', 'GET / HTTP/1.1\r\nHost: w', 408],
  ['oversized headers', `GET / HTTP/1.1\r\nCookie: ${'x'.repeat(40_000)}\r\n\r\n`, 431],
  ['bytes that are not HTTP', '\x00\x00\x00\x08\x04\xd2', 400],
])('refuses %s, and wakes nothing', async (_, bytes, status) => {
  const waker = useWaker({ headTimeoutMs: status === 408 ? 50 : LONG });
  const web = await waker.service('shop/web', true);
  expect(`${(await once(web.open(bytes), 'data'))[0]}`).toMatch(`HTTP/1.1 ${status} `);
  await expect.poll(() => waker.connections.size).toBe(0);
  expect([web.state.wakes, waker.outcomes]).toEqual([0, ['bad_request']]);
});

it('ends the wait for a workload that never becomes ready', async () => {
  const waker = useWaker({ holdMs: 50 });
  const [web, db] = [await waker.service('shop/web', true), await waker.service('shop/db', false)];
  const upgrade = 'GET / HTTP/1.1\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n';
  const refusal = expect.stringMatching(/^HTTP\/1.1 503 .*retry-after: 2/is);
  const replies = await Promise.all([web.open(GET), web.open(upgrade), db.open()].map(replyTo));
  expect(replies).toEqual([refusal, refusal, 'ECONNRESET']);
  expect(waker.outcomes).toEqual(['timed_out', 'timed_out', 'timed_out']);
});

it('forgets callers that have gone, and closes a tunnel that falls silent', async () => {
  const waker = useWaker({ halfClosedMs: 0 });
  const db = await waker.service('shop/db', false);
  const callers = [db.open('a few bytes'), db.open()];
  await waker.held().toBe(2);
  callers[0].end();
  callers[1].resetAndDestroy();
  await expect.poll(() => [waker.connections.size, ...waker.outcomes]).toEqual([0, 'abandoned', 'abandoned']);

  const quiet = await useWaker({ idleTimeoutMs: 50 }).service('shop/db', false);
  quiet.ready(await listen(createServer((socket) => socket.on('error', () => {}).resume())));
  expect(await replyTo(quiet.open())).toBe('');
});

it('refuses connections over the limits at once, and still serves another Service', async () => {
  const waker = useWaker({ maxConnections: 24, maxConnectionsPerService: 10 });
  const [a, b, c] = await Promise.all(['a', 'b', 'c'].map((name) => waker.service(`shop/${name}`, name !== 'b')));
  for (let count = 0; count < 10; count++) a.open(GET);
  await waker.held().toBe(10);
  expect(`${(await once(a.open(), 'data'))[0]}`).toMatch(/^HTTP\/1.1 503 /);
  for (let count = 0; count < 8; count++) b.open();
  await waker.held().toBe(18);
  expect(await replyTo(b.open())).toBe('ECONNRESET');

  c.ready(await listen(echoOverHttp()));
  expect((await fetch(c.url)).status).toBe(200);
  expect(waker.outcomes).toEqual(['over_limit', 'over_limit', 'passed']);
});

it('lets a half-closed caller give way to a new one, of its own Service or another', async () => {
  const waker = useWaker({ maxConnections: 3, maxConnectionsPerService: 2 });
  const [db, web] = [await waker.service('shop/db', false), await waker.service('shop/web', true)];
  db.open('old').end();
  db.open('old').end();
  await expect.poll(() => db.state.accepted.map((socket) => socket.readableEnded)).toEqual([true, true]);
  const caller = db.open('new');
  await expect.poll(() => waker.outcomes).toEqual(['abandoned']);
  web.open(GET);
  web.open(GET);
  await expect.poll(() => waker.outcomes).toEqual(['abandoned', 'abandoned']);
  db.ready(await listen(echo()));
  expect(await replyTo(caller.end())).toBe('hello new');
});

it.each([
  ['a whole request', true, GET, 'GET / HTTP/1.1\r\nHost: web\r\nConnection: close\r\n\r\n'],
  ['a caller that waits for the server to speak', false, '', ''],
  ['HTTP/2 on an HTTP port', true, H2, H2],
  ['TLS on an HTTP port', true, '\x16\x03\x01', '\x16\x03\x01'],
])('holds and answers %s, also after its half-close', async (_, isHttp, bytes, passed) => {
  const waker = useWaker();
  const web = await waker.service('shop/web', isHttp);
  const caller = web.open(bytes).end();
  await expect.poll(() => [waker.room.held, web.state.accepted[0]?.readableEnded]).toEqual([1, true]);
  expect(web.state.wakes).toBeGreaterThan(0);
  web.ready(await listen(echo()));
  expect(await replyTo(caller)).toBe(`hello ${passed}`);
});

it.each([
  ['bytes that are not HTTP', '*1\r\nPING\r\n'],
  ['oversized headers', `GET / HTTP/1.1\r\nCookie: ${'x'.repeat(100_000)}\r\n\r\n`],
  ['a CONNECT', 'CONNECT db:5432 HTTP/1.1\r\n\r\n'],
  ['a silent caller', ''],
])('leaves %s on an HTTP port to a ready pod', async (_, bytes) => {
  const waker = useWaker();
  const web = await waker.service('shop/web', true);
  web.ready(await listen(echo()));
  const caller = web.open(bytes);
  await expect.poll(() => waker.outcomes, { timeout: 30_000 }).toEqual(['passed']);
  expect(await replyTo(caller.end())).toBe(`hello ${bytes}`);
  expect(web.state.wakes > 0).toBe(bytes !== '');
});

it.each([
  ['Mozilla/5.0', 'text/html,application/xhtml+xml,*/*;q=0.8', true],
  ['curl/8.5.0', 'text/html, */*', true],
  ['curl/8.5.0', '*/*', false],
  ['Java/17.0.9', 'text/html, image/gif, image/jpeg, *; q=.2, */*; q=.2', false],
  ['Mozilla/5.0', 'text/html, image/gif, image/jpeg, */*; q=0.2', false],
  ['billing/1.0', 'application/json, text/html', false],
])('for %s that accepts %s, shows the page: %s', (userAgent, accept, isBrowser) => {
  const head = `GET / HTTP/1.1\r\nUser-Agent: ${userAgent}\r\nAccept: ${accept}\r\n\r\n`;
  expect(readOpening(Buffer.from(head))).toMatchObject({ isBrowser });
});

it('says on the page what is failing or stalled, and keeps names as text', () => {
  const workloads: any[] = [
    { kind: 'StatefulSet', name: 'db', state: 'awake' },
    { kind: '<i>', name: '<script>alert(1)</script>', state: 'starting', cause: 'ImagePullFailed' },
    { kind: 'Deployment', name: 'api', state: 'starting', cause: '<b>' },
  ];
  const page = waitingPage({ namespace: '</title>', service: 'web', workloads, isStalled: false });
  expect(page).toMatch(/having trouble waking.*image cannot be pulled.*Starting.*Ready.*1 of 3 ready/s);
  expect(page).not.toMatch(/<script|<i>|<b>|<\/title> /);
  expect(waitingPage({ namespace: 'shop', service: 'web', workloads, isStalled: true })).toContain(
    'has not begun to wake',
  );
});
