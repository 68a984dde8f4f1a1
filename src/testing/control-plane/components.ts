import { execFile } from 'node:child_process';
import { generateKeyPairSync, randomUUID } from 'node:crypto';
import { existsSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { findBinary } from '../binaries/index.js';
import { type TetheredProcess, Workspace } from '../tether.js';
import {
  apiServerFlags,
  controllerManagerFlags,
  ETCD_SOCKET,
  etcdFlags,
  FILES,
  insecurePortFlags,
  schedulerConfig,
  servingFlags,
} from './flags.js';
import type { ComponentName, ControlPlaneOptions, Flags, SchedulerOptions } from './options.js';
import { claimPort, type PortClaim } from './ports.js';
import { answersOk, untilReady } from './readiness.js';

/** The processes of one control plane. Each `start` method returns when its component serves. */
export class Components {
  readonly token = randomUUID();
  readonly workspace = new Workspace(tmpdir(), 'tidewheel-');
  readonly #options: ControlPlaneOptions;
  readonly #running = new Map<ComponentName, TetheredProcess>();
  readonly #claims: PortClaim[] = [];

  constructor(options: ControlPlaneOptions) {
    this.#options = options;
  }

  file(name: keyof typeof FILES): string {
    return join(this.workspace.path, FILES[name]);
  }

  pid(name: ComponentName): number | undefined {
    return this.#running.get(name)?.pid;
  }

  async claimPort(): Promise<number> {
    const claim = await claimPort();
    this.#claims.push(claim);
    return claim.port;
  }

  writeCredentials(): void {
    const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
    writeFileSync(this.file('signingKey'), privateKey.export({ type: 'sec1', format: 'pem' }));
    writeFileSync(this.file('tokens'), `${this.token},admin,admin,system:masters\n`);
  }

  startEtcd(): Promise<void> {
    return this.#start('etcd', etcdFlags(this.#options), async () =>
      existsSync(join(this.workspace.path, ETCD_SOCKET)),
    );
  }

  startApiServer(port: number): Promise<void> {
    const isOk = (path: string): Promise<boolean> =>
      answersOk(`https://127.0.0.1:${port}${path}`, this.file('certificate'), this.token);
    return this.#start(
      'kube-apiserver',
      apiServerFlags(port),
      async () => (await isOk('/readyz')) && isOk('/api/v1/namespaces/default'),
    );
  }

  startControllerManager(): Promise<void> {
    return this.#startClient('kube-controller-manager', controllerManagerFlags(this.#options));
  }

  startScheduler(scheduler: SchedulerOptions): Promise<void> {
    writeFileSync(this.file('schedulerConfig'), JSON.stringify(schedulerConfig(scheduler, this.#options)));
    return this.#startClient('kube-scheduler', { config: FILES.schedulerConfig });
  }

  async kill(name: ComponentName): Promise<void> {
    await this.#running.get(name)?.kill();
  }

  async remove(): Promise<void> {
    await this.workspace.remove();
    for (const claim of this.#claims.splice(0)) claim.release();
  }

  async #startClient(name: ComponentName, flags: Flags): Promise<void> {
    const port = await this.claimPort();
    await this.#start(name, { ...servingFlags(port), ...flags }, () =>
      answersOk(`https://127.0.0.1:${port}/healthz`, this.file('certificate')),
    );
  }

  async #start(name: ComponentName, flags: Flags, isReady: () => Promise<boolean>): Promise<void> {
    const { signal } = this.#options;
    const program = await findBinary(name, { signal });
    const insecurePort = name === 'etcd' ? {} : insecurePortFlags(name, await minorVersionOf(program));
    signal?.throwIfAborted();
    if (this.#running.has(name)) throw new Error(`${name} is already running. Stop it first.`);
    const args = Object.entries({ ...flags, ...insecurePort, ...this.#options.flags?.[name] }).map(
      ([key, value]) => `--${key}=${value}`,
    );
    // None of our environment: a proxy, ETCD_* or a pod's KUBERNETES_* would point a component elsewhere.
    const component = this.workspace.spawn(program, args, { ETCD_UNSUPPORTED_ARCH: process.arch, GOGC: '200' });
    this.#running.set(name, component);
    void component.exited.then(() => this.#running.delete(name));
    await untilReady(component, isReady, signal);
  }
}

/** 34 for a program that prints `Kubernetes v1.34.3`. */
async function minorVersionOf(program: string): Promise<number> {
  const { stdout } = await promisify(execFile)(program, ['--version']);
  return Number(stdout.split('.')[1]);
}
