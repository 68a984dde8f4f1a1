import type { Decision } from './decide.js';
import { forbidsWrites } from './problem.js';
import { fieldsOf, isRaised, type SizeField } from './size.js';
import type { ObservedTarget, Role } from './target.js';

/** The size fields of one object that are in our `managedFields` entry. Owning one makes a server-side apply conflict. */
interface OwnedFields {
  /** The conflict would protect nothing, so these should leave our entry. */
  readonly needless: readonly SizeField[];
  /** These are held above the original. Unless an admission policy keeps them, an apply would cut that capacity. */
  readonly guarding: readonly SizeField[];
}

const NONE: OwnedFields = { needless: [], guarding: [] };

/** Both lists are empty while a write is left to make. */
export function ownedFields(target: ObservedTarget, decision: Decision, role: Role): OwnedFields {
  const object = target[role];
  const untouched = decision.state === 'frozen' || forbidsWrites(decision.problem);
  if (!object || untouched || decision.writes.length > 0) return NONE;
  const isHeld = decision.state === 'held' && role !== 'extraAutoscaler';
  const owned = fieldsOf(object.size).filter((field) => object.ownership[field]?.ours);
  const guarding = owned.filter((field) => isHeld && isRaised(object.size, object.holdLabels?.original, field));
  return { needless: owned.filter((field) => !guarding.includes(field)), guarding };
}

export function ownsAny({ needless, guarding }: OwnedFields): boolean {
  return needless.length + guarding.length > 0;
}
