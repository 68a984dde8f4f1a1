import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, openSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { parse, stringify } from 'yaml';
import type { Operator } from './operator.js';
import { waitFor } from './waiting.js';

interface Launch {
  /** Its folder also takes the operator's log. */
  readonly kubeconfig: string;
  readonly flags?: readonly string[];
  readonly nodeOptions?: readonly string[];
}

/** Starts the built `tidewheel run`, with the kubeconfig rewritten as the block YAML that kubectl writes. */
export async function startLocalOperator({ kubeconfig, flags = [], nodeOptions = [] }: Launch): Promise<Operator> {
  const yamlPath = join(dirname(kubeconfig), 'operator.yaml');
  writeFileSync(yamlPath, stringify(parse(readFileSync(kubeconfig, 'utf8')), { lineWidth: 0 }), { mode: 0o600 });
  const logPath = join(dirname(kubeconfig), 'operator.log');
  const log = openSync(logPath, 'w');
  const args = ['dist/bin/tidewheel.js', 'run', `--kubeconfig=${yamlPath}`, '--http-address=127.0.0.1:0', ...flags];
  const child = spawn(process.execPath, [...nodeOptions, ...args], { stdio: ['ignore', 'inherit', log] });
  closeSync(log);

  const kill = (): boolean => child.kill('SIGKILL');
  const fail = (): never => {
    throw new Error(`The operator ended early:\n${readFileSync(logPath, 'utf8').slice(-4000)}`);
  };
  process.once('exit', kill);
  child.once('exit', fail);
  const address = await waitFor(
    'the operator to listen',
    20,
    () => /"address":"([^"]+)"/.exec(readFileSync(logPath, 'utf8'))?.[1],
  );
  return {
    pid: child.pid ?? Number.NaN,
    async get(path): Promise<string | undefined> {
      const response = await fetch(`http://${address}${path}`);
      const body = await response.text();
      return response.ok ? body : undefined;
    },
    async stop(): Promise<void> {
      process.off('exit', kill);
      // An orderly exit takes time, and is needed only by options such as --cpu-prof, which write a file then.
      child.off('exit', fail).kill(nodeOptions.length > 0 ? 'SIGTERM' : 'SIGKILL');
      await once(child, 'exit');
    },
  };
}
