// What happened to a namespace's workloads and pods, in the order in which the API server stored it.
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { Running } from '../../support/processes.js';
import { inCluster, installation, kubectl } from './programs.js';

interface Fact {
  version: number;
  text: string;
}

/** Undefined for a state that is not worth a line. */
function stateOf({ metadata, spec, status }: any, type?: string): string | undefined {
  if (spec.replicas !== undefined) return `${metadata.name} is scaled to ${spec.replicas}`;
  if (type === 'DELETED') return `a pod of ${metadata.labels.app} is gone`;
  const isReady = status.conditions?.some((each: any) => each.type === 'Ready' && each.status === 'True');
  return isReady ? `a pod of ${metadata.labels.app} is ready` : undefined;
}

async function watchFacts(path: string): Promise<() => Fact[]> {
  const { metadata, items } = JSON.parse(await kubectl(['get', `--raw=${path}`]));
  const args = ['get', `--raw=${path}?watch=true&resourceVersion=${metadata.resourceVersion}`];
  const watch = new Running(join(installation.tools, 'kubectl'), args, inCluster({ keep: true }));
  onTestFinished(async () => void (await watch.stop()));
  return () => {
    const states = new Map(items.map((object: any) => [object.metadata.uid, stateOf(object)]));
    // The last line is empty, or has not fully arrived.
    const lines = watch.stdout.split('\n').slice(0, -1);
    return lines.flatMap((line) => {
      const { type, object } = JSON.parse(line);
      const text = stateOf(object, type);
      if (text === undefined || text === states.get(object.metadata.uid)) return [];
      states.set(object.metadata.uid, text);
      return { version: Number(object.metadata.resourceVersion), text };
    });
  };
}

/**
 * Returns a function that lists what has happened since. The three kinds are in one etcd, so their resourceVersions
 * give the true order, however late a watch delivers them.
 */
export async function recordTimeline(namespace: string): Promise<() => string[]> {
  const watches = await Promise.all([
    watchFacts(`/api/v1/namespaces/${namespace}/pods`),
    watchFacts(`/apis/apps/v1/namespaces/${namespace}/deployments`),
    watchFacts(`/apis/apps/v1/namespaces/${namespace}/statefulsets`),
  ]);
  return () =>
    watches
      .flatMap((facts) => facts())
      .sort((a, b) => a.version - b.version)
      .map(({ text }) => text);
}
