import { type KubeObject, messageOf, type ObservedWrite, type WriteFinisher } from '../../kube/index.js';
import { keyOf } from '../keys.js';
import { type ListWatch, type Matcher, matcherOf } from './list-watch.js';
import type { Reflector } from './reflector.js';
import type { Store } from './store.js';

/** How long a write waits for the watch to bring it, before we ask the server instead. */
const WATCH_PATIENCE_MS = 2000;

/**
 * Makes the store show each of our writes by the time that the write resolves. A reply with the whole object is stored
 * directly. If the reply has only the new version, we wait for the watch. If it has no version, as after a deletion, we
 * read the object back.
 */
export class OwnWrites<T> {
  readonly #listWatch: ListWatch;
  readonly #store: Store<T>;
  readonly #reflector: Reflector;
  readonly #matcher: Matcher;

  constructor(listWatch: ListWatch, store: Store<T>, reflector: Reflector) {
    this.#listWatch = listWatch;
    this.#store = store;
    this.#reflector = reflector;
    this.#matcher = matcherOf(listWatch.selection);
  }

  begin(write: ObservedWrite): WriteFinisher {
    const { echoes } = this.#store;
    const heldKey = replacedVersion(write) === undefined ? undefined : keyOf(write.ref);
    if (heldKey) echoes.hold(heldKey);
    return (reply) => {
      try {
        return reply && this.#finish(write, reply);
      } finally {
        if (heldKey) echoes.release(heldKey);
      }
    };
  }

  #finish(write: ObservedWrite, reply: Partial<KubeObject>): Promise<void> | undefined {
    const { awaitCache, subresource } = write;
    const ref = { namespace: write.ref.namespace, name: write.ref.name || (reply.metadata?.name ?? '') };
    if (!survives(write, reply)) return awaitCache ? this.#readBack(ref) : undefined;

    const [key, version] = [keyOf(ref), reply.metadata.resourceVersion];
    const { selective, labels, fields } = this.#matcher;
    const hasLabels = subresource !== 'scale';
    const whole = hasLabels && this.#suffices(write);
    const excluded = hasLabels ? !labels(reply) || (whole && !fields(reply)) : selective && !this.#store.has(key);
    if (excluded) {
      this.#store.learn(key, version, undefined);
      return undefined;
    }
    const replaced = replacedVersion(write);
    if (replaced !== undefined) this.#store.echoes.expect(replaced, version);
    if (!whole) return awaitCache ? this.#catchUp(ref, version) : undefined;
    // The caller gets the reply too, and is free to change it.
    if (!this.#store.shows(key, version)) this.#store.learn(key, version, this.#copyOf(reply));
    return undefined;
  }

  /** Whether the reply holds all that the watch would send, and all that its selector reads. */
  #suffices(write: ObservedWrite): boolean {
    const { kind, selection } = this.#listWatch;
    if (!write.metadataOnly && write.kind.version === kind.version) return true;
    return selection.metadataOnly && selection.fieldSelector === '';
  }

  #copyOf(reply: KubeObject): KubeObject {
    if (!this.#listWatch.selection.metadataOnly) return structuredClone(reply);
    return { kind: 'PartialObjectMetadata', apiVersion: 'meta.k8s.io/v1', metadata: structuredClone(reply.metadata) };
  }

  async #catchUp(ref: ObservedWrite['ref'], version: string): Promise<void> {
    const patience = this.#reflector.error ? 0 : WATCH_PATIENCE_MS;
    if (!(await this.#store.whenShown(keyOf(ref), version, patience))) await this.#readBack(ref);
  }

  /**
   * This reads with a list and not a get. A list needs no further RBAC verb, applies the selector, and gives a
   * resourceVersion even if the object is absent.
   */
  async #readBack(ref: ObservedWrite['ref']): Promise<void> {
    const { client, kind, selection } = this.#listWatch;
    const { synced, error, signal } = this.#reflector;
    if (error && !synced) return;
    const byName = `metadata.name=${ref.name.replace(/[\\,=]/g, '\\$&')}`;
    const fieldSelector = selection.fieldSelector ? `${selection.fieldSelector},${byName}` : byName;
    try {
      for await (const page of client.pages(kind, { ...selection, namespace: ref.namespace, fieldSelector, signal })) {
        this.#store.learn(keyOf(ref), page.resourceVersion, page.items[0]);
      }
    } catch (cause) {
      if (!synced || signal.aborted) return;
      throw new Error(`${kind.kind} ${keyOf(ref)} was written, but not read back: ${messageOf(cause)}`, { cause });
    }
  }
}

/** The version that the write is sure to replace, if we can know it. A create replaces the empty version. */
function replacedVersion({ verb, subresource, basedOn }: ObservedWrite): string | undefined {
  if (verb === 'create') return subresource ? undefined : '';
  return basedOn || undefined;
}

/**
 * Whether the reply gives the version of an object that still exists. Removing the last finalizer returns a deleted
 * one.
 */
function survives({ verb }: ObservedWrite, reply: Partial<KubeObject>): reply is KubeObject {
  if (verb === 'delete' || !reply.metadata?.resourceVersion) return false;
  const { deletionTimestamp, deletionGracePeriodSeconds, finalizers } = reply.metadata;
  return !deletionTimestamp || Boolean(deletionGracePeriodSeconds || finalizers?.length);
}
