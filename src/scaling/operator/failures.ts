import { isForbidden, messageOf } from '../../kube/index.js';
import type { Backoff } from '../../runtime/index.js';
import type { ClusterModel } from '../cluster/index.js';
import { LabelsDroppedError, type ServedKind } from '../drivers/index.js';
import type { TargetRef, WriteAction, WriteProblem } from '../engine/index.js';

/** For failed writes. It stays short, because a window that opens meanwhile waits for the retry. */
export const WRITE_BACKOFF: Backoff = { firstMs: 50, longestMs: 15_000 };

export function writeProblem(action: WriteAction, error: unknown): WriteProblem {
  const reason = error instanceof LabelsDroppedError ? 'LabelsDropped' : 'WriteFailed';
  return { ...action, reason: isForbidden(error) ? 'Forbidden' : reason, error: messageOf(error) };
}

/** Throws if the kind has vanished since the object was observed. */
export function servedKindOf(model: ClusterModel, { type }: TargetRef): ServedKind {
  const kind = model.kind(type);
  if (!kind) throw new Error(`${type.kind} is no longer served.`);
  return kind;
}
