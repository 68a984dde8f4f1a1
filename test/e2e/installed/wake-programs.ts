// The programs that waker.test.ts runs in pods. Tidewheel's image has Node.js, and the node has no registry.
import { connect } from 'node:net';
import { join } from 'node:path';
import { Running } from '../../support/processes.js';
import { inCluster, installation } from './programs.js';

/** A key that both ends know spares the test a certificate. */
export const TLS = { ciphers: 'PSK-AES128-GCM-SHA256', maxVersion: 'TLSv1.2' } as const;
export const TLS_KEY = 'a key for the test';

/** HTTP and WebSocket on 8080, TLS on 8443, and a greeting on 2525. Each HTTP answer has what the database says. */
export const app = (databaseIp: string) => `
  http.createServer(async (request, response) => {
    const body = (await request.toArray()).join('');
    const stored = await fetch('http://${databaseIp}/').then((reply) => reply.text(), String);
    response.end(JSON.stringify({ body, stored }));
  }).on('upgrade', (request, socket) => {
    const key = request.headers['sec-websocket-key'] + '258EAFA5-E914-47DA-95CA-C5AB0DC85B11';
    const accept = require('crypto').createHash('sha1').update(key).digest('base64');
    socket.write('HTTP/1.1 101 OK\\r\\nUpgrade: websocket\\r\\nConnection: Upgrade\\r\\nSec-WebSocket-Accept: ' + accept + '\\r\\n\\r\\n');
    socket.on('error', () => {}).once('data', (frame) => {
      const text = frame.subarray(6).map((byte, index) => byte ^ frame[2 + (index % 4)]);
      socket.end(Buffer.concat([Buffer.from([0x81, text.length]), text]));
    });
  }).listen(8080);
  const secure = { ...${JSON.stringify(TLS)}, pskCallback: () => Buffer.from('${TLS_KEY}') };
  tls.createServer(secure, (socket) => socket.on('error', () => {}).end('over TLS')).listen(8443);
  net.createServer((socket) => socket.on('error', () => {}).end('220 ready')).listen(2525);`;

export function nodeContainer(program: string, port: number) {
  const readinessProbe = { tcpSocket: { port }, periodSeconds: 1 };
  return { name: 'main', image: installation.images.tidewheel, command: ['node', '-e', program], readinessProbe };
}

interface Namespace {
  kubeconfig: string;
  apply(...items: object[]): Promise<unknown>;
  kubectl(args: string): Promise<string>;
}

/**
 * Gives a port on loopback for each Service's `ip:port`. A pod makes each connection from there to the Service's own
 * address, so it goes through kube-proxy.
 */
export async function relayTo(namespace: Namespace, addresses: string[]): Promise<number[]> {
  const program = `${JSON.stringify(addresses)}.forEach((address, index) => net.createServer((near) => {
    const [host, port] = address.split(':');
    const far = net.connect(port, host).on('error', () => near.end());
    near.on('error', () => far.destroy()).pipe(far).pipe(near);
  }).listen(9001 + index));
  net.createServer().listen(9000);`;
  const spec = { containers: [nodeContainer(program, 9000)], terminationGracePeriodSeconds: 1 };
  await namespace.apply({ apiVersion: 'v1', kind: 'Pod', metadata: { name: 'relay' }, spec });
  await namespace.kubectl('wait pod/relay --for=condition=Ready --timeout=120s');
  const args = ['port-forward', '--address=127.0.0.1', 'pod/relay', ...addresses.map((_, index) => `:${9001 + index}`)];
  const forward = new Running(
    join(installation.tools, 'kubectl'),
    args,
    inCluster({ kubeconfig: namespace.kubeconfig }),
  );
  const portOf = async (index: number) =>
    Number((await forward.waitForOutput(new RegExp(`:(\\d+) -> ${9001 + index}`)))[1]);
  return Promise.all(addresses.map((_, index) => portOf(index)));
}

export async function firstWords(port: number): Promise<string> {
  return (await connect(port, '127.0.0.1').toArray()).join('');
}
