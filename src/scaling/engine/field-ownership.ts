import type { Decision } from './decide.js';
import { forbidsWrites } from './problem.js';
import { fieldsOf, isRaised, type SizeField } from './size.js';
import type { ObservedTarget, Role } from './target.js';

/**
 * The size fields of one object that should leave our `managedFields` entry. Owning a field makes a server-side apply
 * conflict, which is right only where the apply would cut held capacity. This waits until no write is left to make.
 */
export function fieldsToRelease(target: ObservedTarget, decision: Decision, role: Role): SizeField[] {
  const object = target[role];
  const untouched = decision.state === 'frozen' || forbidsWrites(decision.problem);
  if (!object || untouched || decision.writes.length > 0) return [];
  const isHeld = decision.state === 'held' && role !== 'extraAutoscaler';
  return fieldsOf(object.size).filter(
    (field) => object.ownership[field]?.ours && !(isHeld && isRaised(object.size, object.holdLabels?.original, field)),
  );
}
