import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer as createHttpServer } from 'node:http';
import { createServer as createHttpsServer } from 'node:https';
import { type AddressInfo, connect as connectTcp, createServer, type Server, type Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text as textOf } from 'node:stream/consumers';
import { connect as connectTls, createServer as createTlsServer } from 'node:tls';
import { inspect } from 'node:util';
import { afterAll, afterEach, expect, onTestFinished, test, vi } from 'vitest';
import { parse, stringify } from 'yaml';
import { Client, loadConfig } from '../../src/kube/index.js';
import { certify } from '../support/certificates.js';
import { Running, temporaryFolder, useControlPlane, useFaultProxy } from '../support/index.js';
import { connect, gate } from './support.js';

const keys = mkdtempSync(join(tmpdir(), 'tidewheel-test-'));
afterAll(() => rmSync(keys, { recursive: true }));
afterEach(() => vi.unstubAllEnvs());
const [holder, heir] = (await Promise.all([certify('holder'), certify('heir')])).map(({ cert, key }) => ({
  clientCertificateData: cert,
  clientKeyData: key,
}));
writeFileSync(join(keys, 'cert'), holder.clientCertificateData);
writeFileSync(join(keys, 'key'), holder.clientKeyData);
writeFileSync(join(keys, 'ca'), holder.clientCertificateData + heir.clientCertificateData);
const issuer = await certify('intermediate', { issuer: await certify('root') });
const front = await certify('front', { issuer, ips: ['127.0.0.1', 'fd00::1'] });
const frontTls = { cert: front.cert, key: front.key };
const intermediate = join(keys, 'intermediate-cert');
writeFileSync(intermediate, issuer.cert);
const plane = await useControlPlane({ flags: { 'kube-apiserver': { 'client-ca-file': join(keys, 'ca') } } });
const admin = { token: plane.token };

function kubeconfigOf(user: object, cluster: object = {}, folder = temporaryFolder()): string {
  const kubeconfig = join(folder, 'config');
  const text = stringify({
    'current-context': 'a',
    contexts: [{ name: 'a', context: { cluster: 'a', user: 'a' } }],
    clusters: [{ name: 'a', cluster: { server: plane.server, 'certificate-authority': plane.caFile, ...cluster } }],
    users: [{ name: 'a', user }],
  });
  writeFileSync(kubeconfig, text);
  return kubeconfig;
}

function clientOf(user: object, cluster?: object, folder?: string): Promise<Client> {
  return connect({ kubeconfig: kubeconfigOf(user, cluster, folder) });
}

async function whoAmI(client: Client | Promise<Client>): Promise<any> {
  const body = { apiVersion: 'authentication.k8s.io/v1', kind: 'SelfSubjectReview' };
  const review: any = await (await client).request('POST', '/apis/authentication.k8s.io/v1/selfsubjectreviews', {
    body,
  });
  return review.status.userInfo;
}

/** Who we are with this kubeconfig, having checked that kubectl is the same user with it. */
async function sameAsKubectl(kubeconfig: string): Promise<any> {
  const user = await whoAmI(connect({ kubeconfig }));
  const args = ['auth', 'whoami', '--output=json', `--cache-dir=${plane.env.KUBECACHEDIR}`];
  const kubectl = await new Running(plane.kubectlPath, args, { kubeconfig }).exited;
  expect(kubectl.code, kubectl.stderr).toBe(0);
  expect(user).toEqual(JSON.parse(kubectl.stdout).status.userInfo);
  return user;
}
const isAdmin = { groups: expect.arrayContaining(['system:masters']) };

/** A plugin that prints the next status on each run, and keeps what it was told. */
function plugin(statuses: object[]) {
  const log = join(temporaryFolder(), 'runs');
  writeFileSync(log, '');
  const script = `
    const run = fs.readFileSync(process.env.LOG, 'utf8').split('\\n').length - 1;
    fs.appendFileSync(process.env.LOG, process.env.KUBERNETES_EXEC_INFO + '\\n');
    console.log(JSON.stringify({ apiVersion: 'client.authentication.k8s.io/v1', kind: 'ExecCredential', status: ${JSON.stringify(statuses)}[run] }));`;
  const exec = {
    apiVersion: 'client.authentication.k8s.io/v1',
    command: process.execPath,
    args: ['-e', script],
    env: [{ name: 'LOG', value: log }],
    provideClusterInfo: true,
    interactiveMode: 'IfAvailable',
  };
  return {
    exec,
    runs: () =>
      readFileSync(log, 'utf8')
        .trim()
        .split('\n')
        .map((line) => JSON.parse(line)),
  };
}

test('a client certificate works from relative paths, from inline data and from a plugin', async () => {
  const { clientCertificateData: cert, clientKeyData: key } = holder;
  for (const client of [
    await clientOf({ 'client-certificate': 'cert', 'client-key': './key' }, {}, keys),
    await clientOf({ 'client-certificate-data': btoa(cert), 'client-key-data': btoa(key) }),
    await clientOf({ exec: plugin([holder]).exec }),
  ]) {
    expect((await whoAmI(client)).username).toBe('holder');
  }
});

test('a client certificate wins over a plugin, which never runs', async () => {
  const exec = { ...plugin([admin]).exec, command: './absent' };
  const kubeconfig = kubeconfigOf({ 'client-certificate': 'cert', 'client-key': 'key', exec }, {}, keys);
  expect((await sameAsKubectl(kubeconfig)).username).toBe('holder');
});

test('a renewed client certificate is used within a minute, but not before its key is written too', async () => {
  const folder = temporaryFolder();
  writeFileSync(join(folder, 'cert'), holder.clientCertificateData);
  writeFileSync(join(folder, 'key'), holder.clientKeyData);
  const client = await clientOf({ 'client-certificate': 'cert', 'client-key': 'key' }, {}, folder);
  vi.useFakeTimers({ toFake: ['Date'] });
  onTestFinished(() => void vi.useRealTimers());
  const aMinuteLater = async () => {
    vi.setSystemTime(Date.now() + 60_000);
    return (await whoAmI(client)).username;
  };
  expect(await aMinuteLater()).toBe('holder');
  writeFileSync(join(folder, 'cert'), heir.clientCertificateData);
  expect(await aMinuteLater()).toBe('holder');
  writeFileSync(join(folder, 'key'), heir.clientKeyData);
  expect(await aMinuteLater()).toBe('heir');
});

test('a token file wins over a token, unless it cannot be read', async () => {
  const folder = temporaryFolder();
  expect(await sameAsKubectl(kubeconfigOf({ ...admin, tokenFile: 'token' }, {}, folder))).toMatchObject(isAdmin);
  writeFileSync(join(folder, 'token'), `${plane.token}\n`);
  expect(await sameAsKubectl(kubeconfigOf({ token: 'old', tokenFile: 'token' }, {}, folder))).toMatchObject(isAdmin);
});

test('a user name and password are sent as basic authentication, and the plugin never runs', async () => {
  const proxy = await useFaultProxy(plane);
  const user = { username: 'zoë', password: 'a:b', exec: { command: './absent' } };
  await (await clientOf(user, { server: proxy.server })).request('GET', '/version');
  expect(proxy.requests()[0]!.headers.authorization).toBe('Basic em/DqzphOmI=');
});

test('a login in the server’s URL is sent as kubectl sends it, even beside a token', async () => {
  const proxy = await useFaultProxy(plane);
  const kubeconfig = kubeconfigOf(admin, { server: proxy.server.replace('//', '//bob:p%40ss@') });
  await new Running(plane.kubectlPath, ['get', '--raw=/version'], { kubeconfig }).exited;
  const client = await connect({ kubeconfig });
  await client.request('GET', '/version');

  const sent = proxy.requests().map(({ headers }) => headers.authorization);
  expect(sent).toEqual(Array(2).fill(`Basic ${btoa('bob:p@ss')}`));
  expect(client.config.server).toBe(proxy.server);
});

test.each([
  { server: 'https://bob:hunter2@ADDRESS' },
  { server: 'bob:hunter2@ADDRESS' },
  { server: 'https://bob:hunter2/x@ADDRESS' },
  { server: 'ftp://bob:hunter2@ADDRESS' },
  { 'proxy-url': 'http://bob:hunter2@ADDRESS' },
  { 'proxy-url': 'https://bob:hunter2@ADDRESS' },
  { 'proxy-url': 'socks5://bob:hunter2@ADDRESS' },
  { 'proxy-url': 'http://bob:hunter2/x@ADDRESS' },
])('no error shows the password of %o', async (cluster) => {
  const address = await listen(createServer((socket) => socket.destroy()));
  const error = await whoAmI(clientOf(admin, JSON.parse(JSON.stringify(cluster).replace('ADDRESS', address)))).catch(
    (error) => error,
  );
  expect(error.message).toContain(address);
  expect(inspect(error, { depth: null })).not.toContain('hunter2');
});

test('a plugin is found in our PATH although it sets its own, and may print YAML', async () => {
  const folder = temporaryFolder();
  const script = `#!/bin/sh
echo "apiVersion: client.authentication.k8s.io/v1beta1
kind: ExecCredential
status: { token: '$TOKEN' }"`;
  writeFileSync(join(folder, 'log-in'), script, { mode: 0o755 });
  vi.stubEnv('PATH', `${folder}:${process.env.PATH}`);
  const env = Object.entries({ PATH: '/nonexistent', TOKEN: plane.token }).map(([name, value]) => ({ name, value }));
  const exec = { apiVersion: 'client.authentication.k8s.io/v1beta1', command: 'log-in', env };
  expect(await sameAsKubectl(kubeconfigOf({ exec }))).toMatchObject(isAdmin);
});

test('a 401 runs the plugin once more for all callers, and each request is tried again', async () => {
  const proxy = await useFaultProxy(plane);
  const { exec, runs } = plugin([{ token: 'expired' }, admin]);
  const client = await clientOf({ exec }, { server: proxy.server });
  for (const user of await Promise.all(Array.from({ length: 20 }, () => whoAmI(client))))
    expect(user).toMatchObject(isAdmin);
  expect(proxy.requests({ where: ({ status }) => status === 401 })).toHaveLength(20);
  expect(runs()).toHaveLength(2);
  expect(runs()[0].spec.cluster.server).toBe(proxy.server);
});

test('a plugin runs again once its credential has expired, and not before', async () => {
  const expiring = ['2001', '2999'].map((year) => ({ ...admin, expirationTimestamp: `${year}-01-01T00:00:00Z` }));
  const { exec, runs } = plugin(expiring);
  const client = await clientOf({ exec });
  for (let count = 0; count < 4; count++) await whoAmI(client);
  expect(runs()).toHaveLength(2);
});

test('a plugin is given a CA file whose comments are not Latin-1', async () => {
  const { exec, runs } = plugin([admin]);
  const data = Buffer.from(`# Főtanúsítvány\n${readFileSync(plane.caFile)}`).toString('base64');
  await whoAmI(clientOf({ exec }, { 'certificate-authority-data': data }));
  expect(runs()[0].spec.cluster['certificate-authority-data']).toBe(data);
});

test('a plugin that is missing, fails or prints nonsense is explained', async () => {
  const run = (exec: object) => whoAmI(clientOf({ exec }));
  await expect(run({ command: './absent', installHint: 'Get it from IT.' })).rejects.toThrow(/absent.*Get it from IT/);
  await expect(run({ command: process.execPath, args: ['-e', 'process.exit(3)'] })).rejects.toThrow('status 3');
  await expect(run({ command: process.execPath, args: ['-p', '1'] })).rejects.toThrow('printed no ExecCredential');
  await expect(run({ command: 'log-in', interactiveMode: 'Always' })).rejects.toThrow('Run this in a terminal');
});

test('in a pod, the account is used and its rotated token is read again', async () => {
  const directory = temporaryFolder();
  writeFileSync(join(directory, 'token'), 'expired');
  writeFileSync(join(directory, 'namespace'), 'shop');
  writeFileSync(join(directory, 'ca.crt'), readFileSync(plane.caFile));
  vi.stubEnv('HOME', directory);
  vi.stubEnv('KUBECONFIG', '');
  vi.stubEnv('KUBERNETES_SERVICE_HOST', '127.0.0.1');
  vi.stubEnv('KUBERNETES_SERVICE_PORT', new URL(plane.server).port);
  const client = new Client(await loadConfig({ serviceAccountDirectory: directory }));
  onTestFinished(() => client.close());
  expect(client.config.namespace).toBe('shop');
  await expect(whoAmI(client)).rejects.toThrow('refused the credentials');
  writeFileSync(join(directory, 'token'), `${plane.token}\r\n`);
  expect(await whoAmI(client)).toMatchObject(isAdmin);
});

test('impersonation carries the user, uid, groups and extras', async () => {
  const extra = { 'example.com/scope': ['read', 'write'] };
  const user = { ...admin, as: 'zoë', 'as-uid': '7', 'as-groups': ['a', '运维'], 'as-user-extra': extra };
  const groups = ['a', '运维', 'system:authenticated'];
  expect(await sameAsKubectl(kubeconfigOf(user))).toEqual({ username: 'zoë', uid: '7', groups, extra });
});

test('the server’s certificate is checked against the CA and the name, unless that is turned off', async () => {
  const wrongCa = { 'certificate-authority': join(keys, 'cert') };
  await expect(whoAmI(clientOf(admin, wrongCa))).rejects.toThrow('Check certificate-authority');
  await expect(whoAmI(clientOf(admin, { 'tls-server-name': 'other.example' }))).rejects.toThrow('altnames');
  expect(await whoAmI(clientOf(admin, { 'tls-server-name': 'kubernetes' }))).toMatchObject(isAdmin);
  expect(await whoAmI(clientOf(admin, { ...wrongCa, 'insecure-skip-tls-verify': true }))).toMatchObject(isAdmin);
});

const apiServer = { host: '127.0.0.1', port: Number(new URL(plane.server).port) };

async function listen(server: Server): Promise<string> {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  return `127.0.0.1:${(server.address() as AddressInfo).port}`;
}

function relayToApiServer(socket: Socket, upstream = connectTcp(apiServer)): void {
  upstream.on('error', () => socket.destroy());
  socket.on('error', () => upstream.destroy());
  socket.pipe(upstream).pipe(socket);
}

/** A load balancer that ends TLS with a certificate from the intermediate CA. Returns its URL. */
async function startFront(): Promise<string> {
  const relay = (socket: Socket) =>
    relayToApiServer(socket, connectTls({ ...apiServer, ca: readFileSync(plane.caFile) }));
  return `https://${await listen(createTlsServer(frontTls, relay))}`;
}

test('the cluster’s CA may be an intermediate', async () => {
  const cluster = { server: await startFront(), 'certificate-authority': intermediate };
  expect(await sameAsKubectl(kubeconfigOf(admin, cluster))).toMatchObject(isAdmin);
});

test('an IPv6 address is checked against the certificate, however it is spelt', async () => {
  const cluster = { server: await startFront(), 'certificate-authority': intermediate };
  const named = (address: string) => kubeconfigOf(admin, { ...cluster, 'tls-server-name': address });
  expect(await sameAsKubectl(named('fd00:0::0:1'))).toMatchObject(isAdmin);
  await expect(sameAsKubectl(named('fd00::2'))).rejects.toThrow("fd00::2 is not among the certificate's altnames");
});

test.each(['SSL_CERT_FILE', 'SSL_CERT_DIR'])('%s is trusted, but only if the kubeconfig names no CA', async (name) => {
  const [server, folder] = [await startFront(), temporaryFolder()];
  const kubeconfig = kubeconfigOf(admin, { server, 'certificate-authority': undefined });
  await expect(sameAsKubectl(kubeconfig)).rejects.toThrow('Check certificate-authority');
  writeFileSync(join(folder, 'company.crt'), readFileSync(intermediate));
  vi.stubEnv(name, name === 'SSL_CERT_FILE' ? intermediate : `/nonexistent:${folder}`);
  expect(await sameAsKubectl(kubeconfig)).toMatchObject(isAdmin);
  await expect(whoAmI(clientOf(admin, { server }))).rejects.toThrow('Check certificate-authority');
});

test('the oidc auth-provider refreshes an expired token once, and saves it for kubectl', async () => {
  // A service account's token is a JWT that the API server accepts, so the issuer hands out one of those.
  const token = (await loadConfig({ kubeconfig: await plane.kubeconfigFor({ name: 'visitor' }) })).token;
  let refreshes = 0;
  const server = createHttpsServer(frontTls, async (request, response) => {
    if (request.method === 'GET') return response.end(JSON.stringify({ token_endpoint: `${issuer}/token` }));
    const form = await textOf(request);
    if (form !== 'grant_type=refresh_token&refresh_token=first&client_id=us&client_secret=hush' || refreshes++ > 0) {
      return response.writeHead(400).end('{"error":"invalid_grant"}');
    }
    return response.end(JSON.stringify({ id_token: token, refresh_token: 'second' }));
  });
  const issuer = `https://${await listen(server)}`;
  const config = {
    'idp-issuer-url': issuer,
    'idp-certificate-authority': intermediate,
    'client-id': 'us',
    'client-secret': 'hush',
    'id-token': `e30.${Buffer.from('{"exp":1}').toString('base64url')}.e30`,
    'refresh-token': 'first',
  };
  const expired = () => kubeconfigOf({ 'auth-provider': { name: 'oidc', config } });
  const read = (path: string) => parse(readFileSync(path, 'utf8'));

  const kubeconfig = expired();
  const expected = read(kubeconfig);
  Object.assign(expected.users[0].user['auth-provider'].config, { 'id-token': token, 'refresh-token': 'second' });
  expect((await sameAsKubectl(kubeconfig)).username).toBe('system:serviceaccount:default:visitor');
  await whoAmI(connect({ kubeconfig }));
  expect([read(kubeconfig), refreshes]).toEqual([expected, 1]);

  const spent = expired();
  await expect(sameAsKubectl(spent)).rejects.toThrow(/400 invalid_grant. Log in again/);
  expect(read(spent).users[0].user['auth-provider'].config).toEqual(config);
});

test('proxy-url tunnels through an HTTP proxy, with its login', async () => {
  const targets: unknown[] = [];
  const address = await listen(
    createHttpServer().on('connect', ({ url, headers }, socket: Socket) => {
      if (headers['proxy-authorization'] !== `Basic ${btoa('me:p@ss')}`) return socket.end('HTTP/1.1 407 Who\r\n\r\n');
      targets.push(url);
      socket.write('HTTP/1.1 200 OK\r\n\r\n');
      return relayToApiServer(socket);
    }),
  );
  expect(await whoAmI(clientOf(admin, { 'proxy-url': `http://me:p%40ss@${address}` }))).toMatchObject(isAdmin);
  expect(targets).toEqual([new URL(plane.server).host]);
  await expect(whoAmI(clientOf(admin, { 'proxy-url': `http://${address}` }))).rejects.toThrow('answered 407');
});

function acceptTunnel(_: unknown, socket: Socket): void {
  socket.write('HTTP/1.1 200 OK\r\n\r\n');
  relayToApiServer(socket);
}

test('proxy-url tunnels through an HTTPS proxy that the cluster’s CA or the system trusts', async () => {
  const through = async (tls: object) => ({
    'proxy-url': `https://${await listen(createHttpsServer(tls).on('connect', acceptTunnel))}`,
  });
  const own = await through({ cert: readFileSync(plane.caFile), key: readFileSync(plane.keyFile) });
  expect(await whoAmI(clientOf(admin, own))).toMatchObject(isAdmin);

  const foreign = await through(frontTls);
  await expect(whoAmI(clientOf(admin, foreign))).rejects.toThrow(/the proxy .* certificate.* SSL_CERT_FILE/);
  vi.stubEnv('SSL_CERT_FILE', intermediate);
  expect(await whoAmI(clientOf(admin, foreign))).toMatchObject(isAdmin);
});

test('a certificate that is renewed during a handshake is used by all who wait', async () => {
  const [arrived, released] = [gate(), gate()];
  let tunnels = 0;
  const proxy = createHttpServer().on('connect', async (request, socket: Socket) => {
    arrived.open();
    if (++tunnels === 1) await released.opened;
    acceptTunnel(request, socket);
  });
  const { exec } = plugin([{ ...holder, expirationTimestamp: '2001-01-01T00:00:00Z' }, heir]);
  const client = await clientOf({ exec }, { 'proxy-url': `http://${await listen(proxy)}` });
  const first = whoAmI(client);
  await arrived.opened;
  const second = whoAmI(client);
  // It shares the second's run of the plugin, and has a connection of its own.
  await whoAmI(client.with({ urgent: true }));
  released.open();
  expect([(await first).username, (await second).username, tunnels]).toEqual(['heir', 'heir', 3]);
});

/** A SOCKS5 proxy that asks for a login and gives this status for it. It keeps the client's messages. */
async function startSocksProxy(loginStatus = 0): Promise<{ address: string; heard: Buffer[] }> {
  const heard: Buffer[] = [];
  const answers = [
    [5, 2],
    [1, loginStatus],
    [5, 0, 0, 1, 127, 0, 0, 1, 0, 0],
  ];
  const address = await listen(
    createServer(async (socket) => {
      for (const answer of answers) {
        heard.push((await once(socket, 'data'))[0]);
        socket.write(Buffer.from(answer));
      }
      relayToApiServer(socket);
    }),
  );
  return { address, heard };
}

test('proxy-url tunnels through a SOCKS5 proxy, with its login, and the proxy resolves the name', async () => {
  const { address, heard } = await startSocksProxy();
  const cluster = {
    server: `https://api.invalid:${apiServer.port}`,
    'tls-server-name': apiServer.host,
    'proxy-url': `socks5://me:p%40ss@${address}`,
  };
  expect(await whoAmI(clientOf(admin, cluster))).toMatchObject(isAdmin);
  expect(heard[1]!.toString()).toBe('\x01\x02me\x04p@ss');
  expect(heard[2]!.subarray(0, -2).toString()).toBe('\x05\x01\x00\x03\x0bapi.invalid');
  expect(heard[2]!.readUInt16BE(16)).toBe(apiServer.port);
});

test('a refused SOCKS5 login names the proxy, and not the password', async () => {
  const { address } = await startSocksProxy(1);
  const error = await whoAmI(clientOf(admin, { 'proxy-url': `socks5://me:hunter2@${address}` })).catch((e) => e);
  expect(error.message).toContain(`the proxy ${address} failed with Socks5 Authentication failed. Check proxy-url`);
  expect(inspect(error, { depth: null })).not.toContain('hunter2');
});

test.each(['http', 'https', 'socks5'])('closing the client hangs up on a silent %s proxy', async (scheme) => {
  const proxy = createServer();
  const client = await clientOf(admin, { 'proxy-url': `${scheme}://${await listen(proxy)}` });
  const failure = whoAmI(client).catch((error) => error);
  const [socket] = await once(proxy, 'connection');
  await once(socket, 'data');
  client.close();
  await once(socket, 'close');
  expect(await failure).toBeInstanceOf(Error);
});
