import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { delimiter, isAbsolute, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { ConfigError, messageOf } from '../errors.js';
import type { Config, ExecPlugin } from './config.js';
import type { Credential } from './credential.js';
import { parseYaml } from './yaml.js';

interface ExecStatus {
  token?: string;
  clientCertificateData?: string;
  clientKeyData?: string;
  expirationTimestamp?: string;
}

/** Long enough to log in through a browser. */
const PLUGIN_TIMEOUT_MS = 300_000;

export async function runExecPlugin(plugin: ExecPlugin, config: Config): Promise<Credential> {
  const status = parseOutput(await run(plugin, config));
  if (!status?.token && !status?.clientCertificateData) {
    throw new ConfigError(`The credential plugin ${plugin.command} printed no ExecCredential. Try it by hand.`);
  }
  return {
    authorization: status.token && `Bearer ${status.token}`,
    ...(status.clientCertificateData && { certificate: status.clientCertificateData, key: status.clientKeyData }),
    expiresAt: Date.parse(status.expirationTimestamp ?? '') || Number.POSITIVE_INFINITY,
  };
}

function parseOutput(output: string): ExecStatus | undefined {
  try {
    const credential: { status?: ExecStatus } = parseYaml(output) ?? {};
    return credential.status;
  } catch {
    return undefined;
  }
}

async function run(plugin: ExecPlugin, config: Config): Promise<string> {
  const interactive = plugin.interactiveMode !== 'Never' && process.stdin.isTTY === true;
  if (plugin.interactiveMode === 'Always' && !interactive) {
    throw new ConfigError(
      `The credential plugin ${plugin.command} has interactiveMode: Always. Run this in a terminal.`,
    );
  }
  const spec = { interactive, cluster: plugin.provideClusterInfo ? clusterInfo(plugin, config) : undefined };
  const child = spawn(programOf(plugin), plugin.args ?? [], {
    env: {
      ...process.env,
      ...Object.fromEntries((plugin.env ?? []).map(({ name, value }) => [name, value ?? ''])),
      KUBERNETES_EXEC_INFO: JSON.stringify({ apiVersion: plugin.apiVersion, kind: 'ExecCredential', spec }),
    },
    // Plugins prompt, and explain their failures, on standard error.
    stdio: [interactive ? 'inherit' : 'ignore', 'pipe', 'inherit'],
  });
  const deadline = setTimeout(() => child.kill(), PLUGIN_TIMEOUT_MS);
  try {
    const [output, [code, signal]] = await Promise.all([text(child.stdout), once(child, 'close')]);
    if (code !== 0) throw new Error(`it ended with ${signal ?? `status ${code}`}`);
    return output;
  } catch (cause) {
    const fix = (child.pid === undefined && (plugin.installHint ?? 'Install it.')) || 'Log in again.';
    throw new ConfigError(`The credential plugin ${plugin.command} failed: ${messageOf(cause)}. ${fix}`, { cause });
  } finally {
    clearTimeout(deadline);
  }
}

/** kubectl looks for the command in its own PATH, whereas Node would look in the one that the plugin's `env` sets. */
function programOf({ command, env }: ExecPlugin): string {
  if (isAbsolute(command) || !env?.some(({ name }) => name === 'PATH')) return command;
  const folders = (process.env.PATH ?? '').split(delimiter).filter(isAbsolute);
  return folders.map((folder) => join(folder, command)).find(existsSync) ?? command;
}

function clusterInfo(plugin: ExecPlugin, config: Config): object {
  return {
    server: config.server,
    'tls-server-name': config.tlsServerName,
    'insecure-skip-tls-verify': config.insecureSkipTlsVerify,
    'certificate-authority-data':
      config.certificateAuthority && Buffer.from(config.certificateAuthority).toString('base64'),
    'proxy-url': config.proxyUrl,
    config: plugin.clusterConfig,
  };
}
