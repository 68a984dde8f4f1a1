import { setTimeout as sleep } from 'node:timers/promises';
import { type Client, isConflict, isNotFound, kinds, type Pod } from '../../kube/index.js';

const RETRY_MS = 250;
const BOUND_PODS = { fieldSelector: 'spec.nodeName!=' };

/**
 * Does the two things that the rest of Kubernetes waits on a kubelet for: it reports bound pods as running, and
 * confirms their deletion. It keeps no state, so it recovers from any failure by starting over.
 */
export async function actAsKubelet(client: Client, stopped: AbortSignal): Promise<void> {
  while (!stopped.aborted) await followPods(client).catch(() => sleep(RETRY_MS, undefined, { ref: false }));
}

async function followPods(client: Client): Promise<void> {
  const failed = new AbortController();
  const tend = (pod: Pod): void => {
    advance(client, pod).catch((error: unknown) => {
      // After a conflict, the event of the write that beat ours brings the pod back here.
      if (!isConflict(error) && !isNotFound(error)) failed.abort(error);
    });
  };
  let resourceVersion: string | undefined;
  for await (const page of client.pages(kinds.Pod, BOUND_PODS)) {
    page.items.forEach(tend);
    resourceVersion = page.resourceVersion;
  }
  await client.watch(kinds.Pod, { ...BOUND_PODS, resourceVersion, signal: failed.signal }, ({ type, object }) => {
    if (type === 'ADDED' || type === 'MODIFIED') tend(object);
  });
}

async function advance(client: Client, { metadata, spec, status }: Pod): Promise<void> {
  if (metadata.deletionTimestamp) {
    if (metadata.deletionGracePeriodSeconds === 0) return;
    await client.delete(kinds.Pod, metadata, { gracePeriodSeconds: 0, uid: metadata.uid });
  } else if (status?.phase === 'Pending') {
    const now = new Date().toISOString();
    const conditions = ['PodScheduled', 'Initialized', 'ContainersReady', 'Ready'].map((type) => ({
      type,
      status: 'True',
      lastTransitionTime: now,
    }));
    const containerStatuses = spec?.containers.map(({ name, image = '' }) => ({
      name,
      image,
      imageID: '',
      ready: true,
      started: true,
      restartCount: 0,
      state: { running: { startedAt: now } },
    }));
    const running = { phase: 'Running', startTime: now, conditions, containerStatuses };
    const { resourceVersion } = metadata;
    await client.patchStatus(kinds.Pod, metadata, running, { resourceVersion, metadataOnly: true });
  }
}
