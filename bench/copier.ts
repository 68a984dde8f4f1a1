// Writing tens of thousands of objects through the API server takes minutes. So the server stores one, and the rest
// are copies of its bytes, put straight into etcd.
import type { ControlPlane } from '../src/testing/index.js';
import { Etcd } from './etcd.js';

interface Copier<Identity> {
  copy(identity: Identity): Promise<unknown>;
  /** Deletes the original, whatever finalizers it has. Copies can still be made afterwards. */
  deleteOriginal(): Promise<void>;
  close(): void;
}

/** A copy has the texts of its identity in place of the original's, which must be just as long. */
export async function openCopier<Identity extends Record<keyof Identity, string>>(
  plane: ControlPlane,
  original: Identity,
  keyOf: (identity: Identity) => string,
): Promise<Copier<Identity>> {
  const etcd = new Etcd(plane);
  const template = await etcd.get(keyOf(original));
  const variables = Object.keys(original) as (keyof Identity)[];
  return {
    copy: (identity): Promise<unknown> => {
      const value = variables.reduce((text, name) => text.replaceAll(original[name], identity[name]), template);
      return etcd.put(keyOf(identity), value);
    },
    deleteOriginal: () => etcd.delete(keyOf(original)),
    close: () => etcd.close(),
  };
}
