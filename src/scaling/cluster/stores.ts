import type { ObservedNamespace } from '../engine/index.js';
import type { AccessTable } from './access.js';
import type { ObjectStore } from './objects.js';
import type { ScheduleStore } from './schedules.js';

/** What the model knows, for those of its parts that only read. */
export interface Stores {
  readonly objects: ObjectStore;
  readonly schedules: ScheduleStore;
  readonly namespaces: ReadonlyMap<string, ObservedNamespace>;
  readonly access: AccessTable;
  /** Whether the operator cannot list some schedule that could act in the namespace. */
  readonly operatorLacksSchedules: (namespace: string) => boolean;
}
