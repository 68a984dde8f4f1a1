import type { ClusterModel } from '../scaling/cluster/index.js';
import type { ObservedTarget } from '../scaling/engine/index.js';
import type { Note } from './notes.js';

/** Schedules and targets as they were at one time, in a cluster or in files. */
export interface Snapshot {
  readonly model: ClusterModel;
  /** What could not be read, or had to be assumed. */
  readonly notes: readonly Note[];
  /** What the user may not read, although the operator acts on it. A plan that lacks one of these fails. */
  readonly gaps?: readonly Note[];
  /** The keys of targets that files name but do not define. Each is taken to have one replica. */
  readonly assumed?: ReadonlySet<string>;
  /** For each selector that matches nothing in the files, what it would do to a workload. */
  readonly examples?: readonly ObservedTarget[];
}
