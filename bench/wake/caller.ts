// The caller, which runs in a pod and prints its results as JSON. It imports only Node's modules, so it is one file.
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { get, type IncomingMessage } from 'node:http';
import { get as getSecurely } from 'node:https';
import { connect, type Socket } from 'node:net';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';

const ACCOUNT = '/var/run/secrets/kubernetes.io/serviceaccount';

export type Task =
  | { do: 'wake'; namespace: string; services: { name: string; ip: string }[] }
  | { do: 'compare'; ips: string[]; count: number }
  | { do: 'hold'; ips: string[] };

/** Resolves when the whole answer has come, on a connection of its own. */
async function call(host: string): Promise<void> {
  const [reply] = (await once(get({ host, agent: false }), 'response')) as [IncomingMessage];
  if (reply.statusCode !== 200) throw new Error(`${host} answered ${reply.statusCode}.`);
  await once(reply.resume(), 'end');
}

/** Opens a watch of its own on the Service's pods. `readyAt` is when that first shows a ready one. */
async function watchEndpoints(namespace: string, service: string): Promise<{ readyAt: Promise<number> }> {
  const selector = `kubernetes.io/service-name=${service},endpointslice.kubernetes.io/managed-by=endpointslice-controller.k8s.io`;
  const request = getSecurely({
    host: process.env.KUBERNETES_SERVICE_HOST,
    path: `/apis/discovery.k8s.io/v1/namespaces/${namespace}/endpointslices?watch=1&labelSelector=${encodeURIComponent(selector)}`,
    ca: readFileSync(`${ACCOUNT}/ca.crt`),
    headers: { authorization: `Bearer ${readFileSync(`${ACCOUNT}/token`, 'utf8')}` },
  });
  const [events] = (await once(request, 'response')) as [IncomingMessage];
  const follow = async (): Promise<number> => {
    for await (const line of createInterface(events)) if (line.includes('"ready":true')) return performance.now();
    throw new Error(`The watch of ${service} ended with status ${events.statusCode}.`);
  };
  return { readyAt: follow() };
}

async function wake(namespace: string, services: { name: string; ip: string }[]): Promise<object[]> {
  const results: object[] = [];
  for (const { name, ip } of services) {
    const { readyAt } = await watchEndpoints(namespace, name);
    const sentAt = performance.now();
    await call(ip);
    const answeredAt = performance.now();
    results.push({ afterReady: answeredAt - (await readyAt), inAll: answeredAt - sentAt });
  }
  return results;
}

async function compare(ips: string[], count: number): Promise<number[][]> {
  const times = ips.map((): number[] => []);
  for (let round = 0; round < count; round++) {
    for (const [index, ip] of ips.entries()) {
      const start = performance.now();
      await call(ip);
      times[index]?.push(performance.now() - start);
    }
  }
  return times;
}

/** Keeps a request open at each address, until standard input closes. kube-proxy may not have a new slice yet. */
async function hold(ips: string[]): Promise<string> {
  const sockets = new Set<Socket>();
  const keepOpen = async (ip: string): Promise<void> => {
    while (!process.stdin.readableEnded) {
      const socket = connect(80, ip).on('error', () => {});
      sockets.add(socket);
      socket.setTimeout(2000, () => socket.connecting && socket.destroy());
      socket.resume().write(`GET / HTTP/1.1\r\nHost: web\r\nUser-Agent: bench\r\nCookie: ${'x'.repeat(500)}\r\n\r\n`);
      await new Promise((resolve) => socket.once('close', resolve));
      await sleep(1000);
    }
  };
  for (const ip of ips) void keepOpen(ip);
  await once(process.stdin.resume(), 'end');
  for (const socket of sockets) socket.destroy();
  return 'closed';
}

const task: Task = JSON.parse(process.argv.at(-1) ?? '');
if (task.do === 'wake') console.log(JSON.stringify(await wake(task.namespace, task.services)));
else console.log(JSON.stringify(await (task.do === 'compare' ? compare(task.ips, task.count) : hold(task.ips))));
process.stdout.write('', () => process.exit(0));
