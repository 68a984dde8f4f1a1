import { keyOf, sizeOf } from './server.js';

/** A Warehouse is awake at any `state` but one, and with none. The ledger knows only that, so this keeps the value. */
export class SwitchOracle {
  /** By UID: the state that the operator last found while it was awake. The operator writes no new one. */
  readonly #awake = new Map<string, string | undefined>();

  /** Returns whether the write has woken it. */
  operatorWrote(before: any, after: any): boolean {
    const { uid } = after.metadata;
    const [wasAwake, isAwake] = [before, after].map((object) => sizeOf(object)[0] > 0);
    if (wasAwake) this.#awake.set(uid, before.spec.state);
    const own = this.#awake.get(uid);
    if (isAwake && (!this.#awake.has(uid) || after.spec.state !== own))
      throw new Error(`field changed: ${keyOf(after)} has the state ${after.spec.state}, and its owner had ${own}`);
    return isAwake && !wasAwake;
  }
}
