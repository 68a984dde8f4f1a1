import { fieldsOf, fieldValue, type SizeField } from './size.js';
import type { ObservedObject, ObservedTarget, Ownership } from './target.js';
import type { Write } from './writes.js';

const OURS: Ownership = { ours: true };

/** The object as the API server would have it after `write`. Only `holdLabels` shows the new labels, not `labels`. */
export function objectAfterWrite(
  object: ObservedObject,
  { size, holdLabels, dropsPeerOriginal }: Omit<Write, 'role'>,
  resourceVersion = object.resourceVersion,
): ObservedObject {
  const ownership: Partial<Record<SizeField, Ownership>> = { ...object.ownership };
  for (const field of size ? fieldsOf(size) : []) {
    if (fieldValue(size, field) !== fieldValue(object.size, field)) ownership[field] = OURS;
  }
  // Every field is listed, because a copy of so many fields by a spread or by Object.assign is several times slower.
  return {
    type: object.type,
    namespace: object.namespace,
    name: object.name,
    uid: object.uid,
    resourceVersion,
    labels: object.labels,
    size: size ?? object.size,
    ownership,
    lastApplied: object.lastApplied,
    holdLabels: holdLabels === undefined ? object.holdLabels : (holdLabels ?? undefined),
    copiedHoldLabels: holdLabels === undefined ? object.copiedHoldLabels : undefined,
    needsUidLabel: object.needsUidLabel,
    lostOriginal: object.lostOriginal,
    unreadableOriginal: object.unreadableOriginal,
    controller: object.controller,
    scales: object.scales,
    unusableRef: object.unusableRef,
    scaleOnly: object.scaleOnly,
    generation: object.generation,
    deletesVolumes: object.deletesVolumes,
    template: object.template,
    requests: object.requests,
    pods: size && object.pods?.status === 'current' ? { ...object.pods, status: 'outdated' as const } : object.pods,
    details: dropsPeerOriginal ? { ...object.details, peerOriginal: undefined } : object.details,
  } satisfies Record<keyof ObservedObject, unknown>;
}

export function afterWrite(target: ObservedTarget, write: Write): ObservedTarget {
  const object = target[write.role];
  return object ? Object.assign({}, target, { [write.role]: objectAfterWrite(object, write) }) : target;
}
