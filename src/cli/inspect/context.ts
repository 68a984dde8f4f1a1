import { Client, loadConfig } from '../../kube/index.js';
import { localZoneName } from '../../scaling/schedules/index.js';
import { parseZone, TimeError, type Zone } from '../../scaling/time/index.js';
import type { NamespaceFlags } from './flags.js';

export async function withClient<T>(
  { kubeconfig, context, namespace }: NamespaceFlags,
  use: (client: Client, namespace: string) => Promise<T>,
): Promise<T> {
  const client = new Client(await loadConfig({ kubeconfig, context }));
  try {
    return await use(client, namespace ?? client.config.namespace);
  } finally {
    client.close();
  }
}

/** Calls `read`, and puts the flag's name before the message of a TimeError that it throws. */
export function inFlag<T>(flag: string, read: () => T): T {
  try {
    return read();
  } catch (error) {
    throw error instanceof TimeError ? new Error(`${flag}: ${error.message}`) : error;
  }
}

export function localZone(): Zone {
  return inFlag('TZ', () => parseZone(localZoneName()));
}
