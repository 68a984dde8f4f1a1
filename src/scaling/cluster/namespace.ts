import type { TargetObject } from '../drivers/index.js';
import { ALLOW_FROM_ANNOTATION, type ObservedNamespace } from '../engine/index.js';

export function observeNamespace({ metadata }: TargetObject): ObservedNamespace {
  const allowed = metadata.annotations?.[ALLOW_FROM_ANNOTATION] ?? '';
  return {
    name: metadata.name,
    uid: metadata.uid,
    // The server adds this label, which a file lacks and a selector may use.
    labels: { 'kubernetes.io/metadata.name': metadata.name, ...metadata.labels },
    allowFrom: allowed
      .toLowerCase()
      .split(/[\s,]+/)
      .filter(Boolean),
  };
}
