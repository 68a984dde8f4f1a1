import { Multimap } from '../../common/multimap.js';
import type { KubeObject, WatchEvent } from '../../kube/index.js';
import { keyOf } from '../keys.js';
import { Echoes } from './echoes.js';
import type { Change } from './subscription.js';
import { isNewer } from './versions.js';
import type { View } from './view.js';

interface Entry<T> {
  uid: string;
  version: string;
  value: T;
}

/** Gathers one list. Nothing shows until `commit`, so a list that fails half way changes nothing. */
export interface Listing {
  add(object: KubeObject): void;
  commit(version: string): void;
}

/**
 * The objects of one watch. Handlers get changes in the watch's own order, from `#watched`. Readers of the view see the
 * same, except where `#ahead` holds a version newer than `#position`. That is the result of one of our writes, which
 * the watch has not delivered yet.
 */
export class Store<T> {
  readonly echoes: Echoes<T>;
  readonly #view: View<T>;
  /** Undefined when the transform failed. */
  readonly #convert: (object: KubeObject) => T | undefined;
  #watched = new Map<string, Entry<T>>();
  /** An undefined value says that the object is absent at that version. */
  readonly #ahead = new Map<string, { version: string; value: T | undefined }>();
  readonly #waiters = new Multimap<string, () => void>();
  #position = '';

  constructor(view: View<T>, convert: (object: KubeObject) => T | undefined, publish: (change: Change<T>) => void) {
    this.#view = view;
    this.#convert = convert;
    this.echoes = new Echoes(publish);
  }

  /** The version up to which the watch has told us everything. */
  get position(): string {
    return this.#position;
  }

  apply({ type, object }: WatchEvent<KubeObject>): void {
    this.#position = object.metadata.resourceVersion;
    if (type === 'BOOKMARK') {
      this.#sweep();
      return;
    }
    const key = keyOf(object.metadata);
    const before = this.#watched.get(key);
    const after = type === 'DELETED' ? undefined : this.#entryOf(object, before);
    if (after) this.#watched.set(key, after);
    else this.#watched.delete(key);
    this.#show(key);
    this.#announce(key, before, after);
  }

  beginList(): Listing {
    const listed = new Map<string, Entry<T>>();
    // The list replaces these even if their versions are higher, as they can be after etcd is restored from a backup.
    const superseded = new Map(this.#ahead);
    return {
      add: (object): void => {
        const key = keyOf(object.metadata);
        const entry = this.#entryOf(object, this.#watched.get(key));
        if (entry) listed.set(key, entry);
      },
      commit: (version): void => {
        const earlier = this.#watched;
        this.#watched = listed;
        this.#position = version;
        for (const [key, known] of superseded) if (this.#ahead.get(key) === known) known.version = '';
        const gone = [...earlier.keys()].filter((key) => !listed.has(key));
        const keys = [...gone, ...listed.keys()];
        for (const key of keys) this.#show(key);
        for (const key of keys) this.#announce(key, earlier.get(key), listed.get(key));
        this.#sweep();
      },
    };
  }

  has(key: string): boolean {
    return this.#view.objects.has(key);
  }

  /** Whether readers see the key as it was at this version, or later. */
  shows(key: string, version: string): boolean {
    return !isNewer(version, this.#position) || !isNewer(version, this.#ahead.get(key)?.version ?? '');
  }

  /** Shows readers what the key held at this version, unless they see something as new already. */
  learn(key: string, version: string, object: KubeObject | undefined): void {
    if (this.shows(key, version)) return;
    const value = object && this.#convert(object);
    if (object && value === undefined) return;
    this.#ahead.set(key, { version, value });
    this.#show(key);
  }

  /** Resolves true once `shows`, or false after the timeout. */
  whenShown(key: string, version: string, timeoutMs: number): Promise<boolean> {
    return new Promise((resolve) => {
      const finish = (shown: boolean): void => {
        clearTimeout(timer);
        this.#waiters.delete(key, check);
        resolve(shown);
      };
      const check = (): unknown => this.shows(key, version) && finish(true);
      const timer = setTimeout(finish, timeoutMs, false);
      this.#waiters.add(key, check);
      check();
    });
  }

  #entryOf(object: KubeObject, before: Entry<T> | undefined): Entry<T> | undefined {
    const { uid, resourceVersion: version } = object.metadata;
    const same = before?.uid === uid ? before : undefined;
    if (same?.version === version) return same;
    const value = this.#convert(object);
    // A stale object misleads less than one that seems to be deleted.
    return value === undefined ? same : { uid, version, value };
  }

  #show(key: string): void {
    const ahead = this.#ahead.get(key);
    const isAhead = ahead !== undefined && isNewer(ahead.version, this.#position);
    if (ahead && !isAhead) this.#ahead.delete(key);
    this.#view.set(key, isAhead ? ahead.value : this.#watched.get(key)?.value);
    for (const check of this.#waiters.get(key)) check();
  }

  #sweep(): void {
    for (const key of [...this.#ahead.keys(), ...this.#waiters.keys()]) this.#show(key);
    this.echoes.forgetUpTo(this.#position);
  }

  #announce(key: string, before: Entry<T> | undefined, after: Entry<T> | undefined): void {
    if (before === after) return;
    if (before && before.uid === after?.uid) {
      const change: Change<T> = { type: 'update', key, object: after.value, previous: before.value, echo: false };
      this.echoes.pass({ change, from: before.version, to: after.version });
      return;
    }
    if (before)
      this.echoes.pass({ change: { type: 'delete', key, object: before.value, echo: false }, from: '', to: '' });
    if (after)
      this.echoes.pass({ change: { type: 'add', key, object: after.value, echo: false }, from: '', to: after.version });
  }

  /** The objects that handlers have been told about, without the changes that `echoes` is holding back. */
  *announced(): Iterable<[string, T]> {
    const held = this.echoes.firstHeld();
    for (const [key, { value }] of this.#watched) if (!held.has(key)) yield [key, value];
    for (const [key, change] of held) if (change.type !== 'add') yield [key, change.previous ?? change.object];
  }
}
