import { isForbidden, isKindNotServed } from '../../kube/index.js';
import { NotScalableError } from '../drivers/index.js';
import type { ReadProblem, ScheduleKind, TargetRef, TargetScope, TargetType } from '../engine/index.js';

/** Whether the model has all the objects of a kind. An error says why they cannot be listed. */
export type Access = 'listed' | 'pending' | Error;

/** A kind that the model reads: a kind of target, or one of the others by its name. */
export type ReadKind = TargetType | ScheduleKind | 'Calendar' | 'WakeRecord' | 'Namespace';

export const EVERY_NAMESPACE = '';

/** Trying again will not help until someone grants a verb or installs a CRD. */
export function isRefusal(access: Access): boolean {
  return isForbidden(access) || isKindNotServed(access);
}

/** Whether there may be objects that we cannot see. A kind that is not installed, or not scalable, has none. */
export function hidesObjects(access: Access): access is Error {
  return access instanceof Error && !isKindNotServed(access) && !(access instanceof NotScalableError);
}

export function readProblem(scope: TargetScope, error: Error, target?: TargetRef): ReadProblem {
  const details = { action: 'read', scope, target, error: error.message } as const;
  if (error instanceof NotScalableError) return { reason: 'TargetNotScalable', ...details };
  if (isKindNotServed(error)) return { reason: 'TargetNotFound', ...details };
  return { reason: isForbidden(error) ? 'Forbidden' : 'TargetUnreadable', ...details };
}

/** What could be listed, by kind and namespace. Whatever it has not been told of counts as listed. */
export class AccessTable {
  readonly #byKind = new Map<string, Map<string, Access>>();
  readonly #types = new Map<string, TargetType>();

  get(kind: ReadKind, namespace = EVERY_NAMESPACE): Access {
    const scopes = this.#byKind.get(idOf(kind));
    return scopes?.get(namespace) ?? scopes?.get(EVERY_NAMESPACE) ?? 'listed';
  }

  /** By namespace, or under `EVERY_NAMESPACE`. */
  scopes(kind: ReadKind): ReadonlyMap<string, Access> {
    return this.#byKind.get(idOf(kind)) ?? new Map();
  }

  /** Replaces all that is known of the kind. Returns whether that has changed anything. */
  set(kind: ReadKind, scopes: ReadonlyMap<string, Access>): boolean {
    const before = this.scopes(kind);
    if (scopes.size > 0) this.#byKind.set(idOf(kind), new Map(scopes));
    else this.#byKind.delete(idOf(kind));
    if (scopes.size > 0 && typeof kind !== 'string') this.#types.set(kind.id, kind);
    else this.#types.delete(idOf(kind));
    // An error's text shows in status, so another text is a change.
    return before.size !== scopes.size || [...scopes].some(([scope, access]) => `${before.get(scope)}` !== `${access}`);
  }

  /** The kinds of target that it has been told of. */
  types(): Iterable<TargetType> {
    return this.#types.values();
  }

  /** Whether the cluster is known to have the kind. One that it may lack could be a misspelling. */
  serves(type: TargetType): boolean {
    return [...this.scopes(type).values()].every((access) => access === 'listed' || isForbidden(access));
  }
}

function idOf(kind: ReadKind): string {
  return typeof kind === 'string' ? kind : kind.id;
}
