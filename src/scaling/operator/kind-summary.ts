// What a schedule's status says of its kinds and selectors.

import { type Access, type ClusterModel, hidesObjects, readProblem } from '../cluster/index.js';
import { isInWildcard, SCALED_OBJECT } from '../drivers/index.js';
import {
  ANY_KIND,
  type ObservedTarget,
  type Problem,
  type ReadProblem,
  ruleMatches,
  type Schedule,
  subjectOf,
  type TargetScope,
} from '../engine/index.js';

const MAX_SELECTOR_NOTICES = 3;

export function accessTo(model: ClusterModel, { type, namespace }: TargetScope): Access {
  return model.access(type, namespace);
}

interface HeldKinds {
  readonly heldKinds: string[];
  /** The kinds that it held, and now cannot list. */
  readonly unseen: ReadProblem[];
  readonly mayHoldUnseen: boolean;
}

/** The labels of a kind that cannot be listed cannot be seen. Only our own record tells whether we hold any of it. */
export function heldKindsOf(
  { key }: Schedule,
  model: ClusterModel,
  held: readonly ObservedTarget[],
  scopes: readonly TargetScope[],
): HeldKinds {
  const before = model.schedules.stored(key)?.status?.heldKinds ?? [];
  const ofAutoscalers = before.includes(SCALED_OBJECT.id)
    ? scopes.map((each) => ({ ...each, type: SCALED_OBJECT }))
    : [];
  const onceHeld = [...scopes, ...ofAutoscalers].filter(({ type }) => before.includes(type.id));
  const unseen = readProblemsIn(onceHeld, model, hidesObjects);
  // While `kind: "*"` is still being looked up, any kind that it held may be missing from `scopes`.
  const searching = scopes.some(({ type }) => type === ANY_KIND) ? before : [];
  const pending = onceHeld.filter((scope) => accessTo(model, scope) === 'pending');
  const hidden = [...searching, ...[...unseen.map(({ scope }) => scope), ...pending].map(({ type }) => type.id)];
  const seen = held.flatMap(({ ref, autoscaler }) =>
    autoscaler?.holdLabels && autoscaler.type.id === SCALED_OBJECT.id ? [ref.type.id, SCALED_OBJECT.id] : ref.type.id,
  );
  return { heldKinds: [...new Set([...seen, ...hidden])].sort(), unseen, mayHoldUnseen: hidden.length > 0 };
}

/** A kind that a schedule names must be there. One that only `kind: "*"` includes may be missing or forbidden. */
export function kindProblemsOf(
  { targets, namespace }: Schedule,
  model: ClusterModel,
  unlisted: readonly TargetScope[],
  unseen: readonly ReadProblem[],
): Problem[] {
  const named = new Map(targets.map(({ type }) => [type.id, type]));
  const unread = readProblemsIn(
    unlisted.filter(({ type }) => named.has(type.id)),
    model,
    (access) => access instanceof Error,
  );
  // A kind that is refused is still watched if it had held objects.
  const refused = [...named.values()].flatMap((type): Problem | [] => {
    const error = model.kind(type)?.refusal;
    if (error === undefined) return [];
    return {
      reason: 'TargetNotScalable',
      action: 'read',
      scope: { type, namespace },
      error: `It cannot be scaled: ${error}`,
    };
  });
  // A kind that is refused for its TargetKind has that in its own message.
  const ignored = [...named.values()].flatMap((type) =>
    model.taughtKinds.entry(type) ? model.taughtKinds.problems(type) : [],
  );
  return [...unread, ...refused, ...unseen.filter(({ scope }) => !named.has(scope.type.id)), ...ignored];
}

export function scalableKindsOf(schedule: Schedule, model: ClusterModel): string[] | undefined {
  if (!schedule.targets.some(({ type }) => type === ANY_KIND)) return undefined;
  const watched = model.wildcardKinds(schedule).filter((type) => model.kind(type) && !model.kind(type)?.refusal);
  return watched.map(({ id }) => id).sort();
}

/** The selectors that match nothing, and the invalid TargetKinds that keep a kind out of `kind: "*"`. */
export function selectorNotices(
  { state, targets: rules }: Schedule,
  model: ClusterModel,
  targets: readonly ObservedTarget[],
  skipped: readonly Problem[],
): Problem[] {
  if (state !== 'active') return [];
  const matched = [
    ...targets,
    ...skipped.flatMap((each) => subjectOf(each).target ?? []).map((ref) => model.observe(ref)),
  ];
  const notices: Problem[] = [];
  for (const [index, rule] of rules.entries()) {
    const selects = typeof rule.object !== 'string' || typeof rule.namespace !== 'string';
    if (selects && notices.length < MAX_SELECTOR_NOTICES && !matched.some((target) => ruleMatches(rule, target)))
      notices.push({ reason: 'SelectorMatchesNothing', field: `spec.targets[${index}]` });
  }
  const taught = rules.some(({ type }) => type === ANY_KIND) ? model.taughtKinds.types().filter(isInWildcard) : [];
  return [...notices, ...taught.flatMap((type) => model.taughtKinds.problems(type))];
}

/** One problem for each kind whose access `counts`. */
function readProblemsIn(
  scopes: readonly TargetScope[],
  model: ClusterModel,
  counts: (access: Access) => access is Error,
): ReadProblem[] {
  const byKind = new Map<string, ReadProblem>();
  for (const scope of scopes) {
    const access = accessTo(model, scope);
    if (counts(access) && model.mayExist(scope.namespace)) byKind.set(scope.type.id, readProblem(scope, access));
  }
  return [...byKind.values()];
}
