import * as z from 'zod';
import { isExcluded } from '../../scaling/cluster/index.js';
import { assumedKind, knownKind, observe, targetType } from '../../scaling/drivers/index.js';
import {
  type ObservedObject,
  originalOf,
  originalUnderPeer,
  type Size,
  type TargetType,
} from '../../scaling/engine/index.js';
import type { Report } from '../finding.js';
import type { TargetSpec } from '../hours.js';
import { contentOf, type PeerObject } from './peer-object.js';

const count = z.int().min(0).optional();

const scaleTargetRef = z.object({ apiVersion: z.string().optional(), kind: z.string().optional(), name: z.string() });

const sizeFields = z.object({
  spec: z
    .object({ replicas: count, minReplicas: count, maxReplicas: count, scaleTargetRef: scaleTargetRef.optional() })
    .optional(),
});

/** A workload or an autoscaler, as the operator would see it. */
export function observed(type: TargetType, object: PeerObject): ObservedObject {
  contentOf(object, sizeFields);
  return observe(assumedKind(type), object);
}

/** The size that its owner gave it, whichever tool holds it now. So an import gives the same result by day and by night. */
export function ownSizeOf(object: ObservedObject): Size {
  return (object.holdLabels ? undefined : originalUnderPeer(object)) ?? originalOf(object);
}

/** How a schedule names the kind. Only the group of an `apiVersion` counts. */
export function kindSpec(type: TargetType, apiVersion = `${type.group}/v1`): Pick<TargetSpec, 'apiVersion' | 'kind'> {
  const isKnownByName = knownKind(type) && targetType(type.kind)?.id === type.id;
  return { ...(!isKnownByName && { apiVersion }), kind: type.kind };
}

/** Reports what keeps Tidewheel from lowering a workload that the old tool lowers. */
export function checkCanSleep(workload: ObservedObject, bySelector: boolean, report: Report): void {
  if (workload.deletesVolumes) report({ reason: 'DeletesVolumes' });
  if (bySelector && isExcluded(workload)) report({ reason: 'ExcludedByLabel' });
}
