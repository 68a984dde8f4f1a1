import { expect, onTestFinished } from 'vitest';
import { startDashboard } from '../../src/dashboard/index.js';
import { loadConfig } from '../../src/kube/index.js';

/** A dashboard in this process, which stops when the test ends. */
export async function useDashboard(kubeconfig: string, options: any = {}) {
  const dashboard = await startDashboard({ config: await loadConfig({ kubeconfig }), ...options });
  onTestFinished(() => dashboard.stop());
  return { ...dashboard, ...apiAt(dashboard.url) };
}

/** What the page does, without a browser. */
export function apiAt(url: string) {
  const { origin, hash } = new URL(url);
  const headers = { authorization: `Bearer ${hash.replace('#token=', '')}` };
  return {
    origin,
    headers,
    async ask(name: string, body: unknown): Promise<any> {
      const response = await fetch(`${origin}/api/${name}`, { method: 'POST', headers, body: JSON.stringify(body) });
      return { status: response.status, ...((await response.json()) as object) };
    },
    /** Follows the event stream until the dashboard stops. Resolves once it has loaded. */
    async watch() {
      const seen = { updates: [] as any[], rows: {} as Record<string, any>, overview: undefined as any };
      const { body } = await fetch(`${origin}/api/events`, { headers });
      const read = async () => {
        let partial = '';
        for await (const text of body!.pipeThrough(new TextDecoderStream())) {
          const lines = (partial + text).split('\n');
          partial = lines.pop()!;
          for (const update of lines.map((line) => JSON.parse(line))) {
            seen.updates.push(update);
            seen.overview = update.overview ?? seen.overview;
            for (const row of update.rows) seen.rows[row.name] = row;
            for (const key of update.removed) delete seen.rows[key.split('/').at(-1)];
          }
        }
      };
      read().catch(() => {});
      await expect.poll(() => seen.overview?.loading).toBe(false);
      return seen;
    },
  };
}

/** The rights of a developer who may read a namespace, and do `verbs` to its Deployments. */
export const developerRules = (verbs: string[] = []) => [
  { apiGroups: ['*'], resources: ['*'], verbs: ['get', 'list', 'watch'] },
  ...(verbs.length > 0 ? [{ apiGroups: ['apps'], resources: ['deployments'], verbs }] : []),
];

export const calendar = (name: string, spec: object) => ({
  apiVersion: 'tidewheel.dev/v1alpha1',
  kind: 'Calendar',
  metadata: { name },
  spec,
});
