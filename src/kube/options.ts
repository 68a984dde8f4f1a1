import type { Kind } from './kind.js';
import type { TransportOptions } from './transport/transport.js';
import type { KubeObject, LabelSelector, ObjectRef } from './types.js';

/** What `client.with` can change. */
export interface ClientDefaults {
  /** The name under which the server records our writes. Default `tidewheel`. */
  fieldManager?: string;
  /** The server checks and answers each write, and stores none. */
  dryRun?: boolean;
  /** For each try, from when it is sent. Default 30 s. */
  timeoutMs?: number;
  /** Aborts every call that has no signal of its own. */
  signal?: AbortSignal;
  /** Uses a connection of its own, outside the concurrency limit. For a Lease. */
  urgent?: boolean;
  /** Runs just before each write leaves, and refuses it by throwing. */
  guard?: () => void;
  /** How a cache follows this client's writes. */
  observer?: WriteObserver;
}

export interface ClientOptions extends ClientDefaults, TransportOptions {}

export interface RequestOptions {
  signal?: AbortSignal;
  timeoutMs?: number;
}

export interface ReadOptions<MetadataOnly extends boolean = false> extends RequestOptions {
  /** The reply holds only `metadata`, which is cheaper to send and to parse. */
  metadataOnly?: MetadataOnly;
}

export type Returned<T, MetadataOnly extends boolean> = MetadataOnly extends true ? KubeObject : T;

export interface Selection {
  /** Default: all namespaces. */
  namespace?: string;
  labelSelector?: string | LabelSelector;
  fieldSelector?: string;
  /** Parses each object's `managedFields` at once, which is quicker for a caller that always reads them. */
  readsManagedFields?: boolean;
}

export interface ListOptions<MetadataOnly extends boolean = false> extends Selection, ReadOptions<MetadataOnly> {
  /** Default 500. */
  pageSize?: number;
}

export interface WatchOptions<MetadataOnly extends boolean = false> extends Selection, ReadOptions<MetadataOnly> {
  /** Events start after this version, which usually comes from a list. */
  resourceVersion?: string;
  /** A streaming list: the existing objects, then a bookmark annotated `k8s.io/initial-events-end`. */
  sendInitialEvents?: boolean;
  /** Called once the server has accepted the watch. */
  onOpen?: () => void;
}

export interface ChangeOptions extends RequestOptions {
  fieldManager?: string;
  dryRun?: boolean;
  /** What the server does with a field that the kind does not have. By default it warns, and drops the field. */
  fieldValidation?: 'Ignore' | 'Warn' | 'Strict';
  /**
   * When a reply is not the whole object (a scale, binding, deletion or `metadataOnly`), a manager's client resolves
   * only once its caches show the write. False resolves on the reply, and gives up reading this write back.
   */
  awaitCache?: boolean;
}

export interface WriteOptions<MetadataOnly extends boolean = false> extends ChangeOptions, ReadOptions<MetadataOnly> {
  /** One that answers with the object's own kind, such as `status`. */
  subresource?: string;
}

export interface ConditionalOptions {
  /** The write fails with a conflict unless the object is still at this version. */
  resourceVersion?: string;
}

export interface BindOptions extends ChangeOptions, ConditionalOptions {
  /** Set on the pod in the same write. */
  annotations?: Record<string, string>;
}

export interface DeleteOptions extends ChangeOptions, ConditionalOptions {
  uid?: string;
  gracePeriodSeconds?: number;
  /** Default `Background`, as in kubectl. */
  propagationPolicy?: 'Background' | 'Foreground' | 'Orphan';
}

export interface ObservedWrite {
  kind: Kind;
  /** The name is empty when the server is to generate it. */
  ref: ObjectRef;
  verb: string;
  subresource: string | undefined;
  /** The version that the write is conditional on. */
  basedOn: string | undefined;
  metadataOnly: boolean;
  awaitCache: boolean;
}

/** Takes the server's reply (the object, its metadata, a Scale or a Status), or nothing after a failure. */
export type WriteFinisher = (reply?: Partial<KubeObject>) => Promise<unknown> | undefined;

/** Called before each write. The write resolves only after the returned finisher has. */
export type WriteObserver = (write: ObservedWrite) => WriteFinisher | undefined;
