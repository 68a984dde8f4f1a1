import type { PodInfo } from '../cluster/pod-info.js';
import { claimName, classOf, migratedDisk, type Storage, type VolumeSource } from '../cluster/storage.js';

/** Why a pod stays pending, as its `PodScheduled` condition tells it. */
export interface Obstacle {
  /** Node autoscalers answer `Unschedulable` with a new node, which would not help in the other two cases. */
  reason: 'Unschedulable' | 'Unsupported' | 'SchedulerError';
  message: string;
}

export function unschedulable(nodes: number, why: string): Obstacle {
  return { reason: 'Unschedulable', message: `0/${nodes} nodes are available${why && `: ${why}`}.` };
}

function unsupported(what: string): Obstacle {
  return {
    reason: 'Unsupported',
    message: `Tidewheel does not place pods with ${what}. Remove spec.schedulerName to use the default scheduler.`,
  };
}

/** Returns an Obstacle for a volume that we do not support, or a string that says what the volume is waiting for. */
function volumeObstacle(pod: PodInfo, source: VolumeSource, storage: Storage): Obstacle | string | undefined {
  const name = claimName(pod, source);
  if (name === undefined) {
    const type = migratedDisk(source)?.type ?? ['rbd', 'iscsi'].find((each) => each in source);
    return type && unsupported(`an in-tree disk (volume "${source.name}" is ${type})`);
  }
  const subject = `persistentvolumeclaim "${name}"`;
  const claim = storage.claim(pod.namespace, name);
  if (!claim) return `${subject} not found`;
  const { deletionTimestamp, ownerReferences, annotations } = claim.metadata;
  if (deletionTimestamp) return `${subject} is being deleted`;
  if (source.ephemeral && !ownerReferences?.some((owner) => owner.controller && owner.uid === pod.uid)) {
    return `${subject} was not created for this pod`;
  }
  const volumeName = claim.spec?.volumeName;
  if (!volumeName && classOf(claim, storage)?.volumeBindingMode === 'WaitForFirstConsumer') {
    return unsupported(`an unbound WaitForFirstConsumer volume (${subject})`);
  }
  if (!volumeName || annotations?.['pv.kubernetes.io/bind-completed'] === undefined) {
    return 'pod has unbound immediate PersistentVolumeClaims';
  }
  const volume = storage.volume(volumeName);
  if (!volume || claim.status?.phase === 'Lost')
    return `${subject} bound to non-existent persistentvolume "${volumeName}"`;
  const disk = migratedDisk(volume.spec);
  return disk && unsupported(`an in-tree disk (persistentvolume "${volumeName}" is ${disk.type})`);
}

/**
 * What keeps a pod off every node, whatever the nodes are like. An unsupported feature is reported first, since waiting
 * will not fix it.
 */
export function podObstacle(pod: PodInfo, storage: Storage, nodes: number): Obstacle | undefined {
  if (pod.spec.resourceClaims?.length) return unsupported('resource claims');
  const found = (pod.spec.volumes ?? []).flatMap((source) => volumeObstacle(pod, source, storage) ?? []);
  const first = found.find((each) => typeof each !== 'string') ?? found[0];
  return typeof first === 'string' ? unschedulable(nodes, first) : first;
}
