import type { ClusterModel } from '../cluster/index.js';
import { LabelsDroppedError, sendWrite, type TargetClient } from '../drivers/index.js';
import {
  type ObservedObject,
  type ObservedTarget,
  objectsOf,
  type Size,
  sameSize,
  type Write,
} from '../engine/index.js';
import { servedKindOf } from './failures.js';

interface DroppedLabelsIO {
  readonly model: ClusterModel;
  readonly client: TargetClient;
}

/**
 * A mutating webhook may remove our labels from a write and let its size through. That size would be for good, since
 * nothing records the original. This restores the size, and remembers the object until a write to it works.
 */
export class DroppedLabels {
  readonly #io: DroppedLabelsIO;
  /** By the UID of each object that has lost its labels: the size that it has yet to get back, if any. */
  readonly #sizesToRestore = new Map<string, Size | undefined>();

  constructor(io: DroppedLabelsIO) {
    this.#io = io;
  }

  happenedTo({ uid }: ObservedObject): boolean {
    return this.#sizesToRestore.has(uid);
  }

  forget({ uid }: ObservedObject): void {
    this.#sizesToRestore.delete(uid);
  }

  hasSizeToRestore(target: ObservedTarget): boolean {
    return this.#sizesToRestore.size > 0 && objectsOf(target).some(({ uid }) => this.#sizesToRestore.get(uid));
  }

  /** It throws because the decision at hand has taken the size that we left for the original. */
  async restoreSizesAndThrow(target: ObservedTarget): Promise<never> {
    for (const object of objectsOf(target)) await this.#restoreSize(object);
    throw new LabelsDroppedError('its labels were dropped, and its size has been put back.');
  }

  /** Tries the labels without the size, so that no retry stops and starts the pods again. Returns the new version. */
  async sendLabelsFirst(before: ObservedObject, { size, holdLabels }: Write): Promise<ObservedObject> {
    if (!holdLabels || !size) return before;
    const labels = { original: holdLabels.original, held: before.size, heldBy: holdLabels.heldBy };
    try {
      return { ...before, resourceVersion: await this.#send(before, { holdLabels: labels }) };
    } catch (error) {
      if (error instanceof LabelsDroppedError) await this.undo(before, { holdLabels });
      throw error;
    }
  }

  /** Call it when the reply to a write shows that its labels are gone. */
  async undo(before: ObservedObject, { size = before.size, holdLabels }: Omit<Write, 'role'>): Promise<void> {
    if (!holdLabels) return;
    const original = before.lostOriginal ?? holdLabels.original;
    // A size that is not the held one is an HPA's doing, and not ours to take back.
    const staysAsItIs = sameSize(size, original) || !sameSize(size, holdLabels.held) || before.deletesVolumes;
    this.#sizesToRestore.set(before.uid, staysAsItIs ? undefined : original);
    await this.#restoreSize(before);
  }

  async #restoreSize(object: ObservedObject): Promise<void> {
    const size = this.#sizesToRestore.get(object.uid);
    if (!size) return;
    // This write is not conditional, since the workload's own controller is writing its status by now.
    await this.#send({ ...object, resourceVersion: '' }, { size });
    this.#sizesToRestore.set(object.uid, undefined);
  }

  #send(object: ObservedObject, write: Omit<Write, 'role'>): Promise<string> {
    return sendWrite(this.#io.client, servedKindOf(this.#io.model, object), object, write);
  }
}
