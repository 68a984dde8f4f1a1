// A schedule may have 500 selectors. Rules, Namespaces and labels are immutable, so each answer is worked out once.

import type { Labels, LabelTest, ObservedNamespace, Schedule, TargetRule, TargetType } from '../engine/index.js';

/** All that a schedule's selectors look for among the objects of one kind in one namespace. */
export interface Search {
  readonly type: TargetType;
  /** Names that are given beside a namespace selector. Unlike other names, these need not exist. */
  readonly names: ReadonlySet<string>;
  /** Whether any of its label selectors matches. */
  readonly selects: LabelTest | undefined;
}

/** By the id of the kind. */
type Searches = ReadonlyMap<string, Search>;

interface Answers {
  readonly selected: WeakMap<ObservedNamespace, boolean>;
  readonly inSelected: WeakMap<ObservedNamespace, Searches>;
  readonly inNamed: Map<string, Searches>;
}

export const NO_SEARCHES: Searches = new Map();
/** Fewer selectors than this are quicker to try again than to remember. */
const REMEMBER_FROM = 8;

const answersByRules = new WeakMap<readonly TargetRule[], Answers>();

function answersFor(rules: readonly TargetRule[]): Answers {
  const answers = answersByRules.get(rules) ?? {
    selected: new WeakMap(),
    inSelected: new WeakMap(),
    inNamed: new Map(),
  };
  answersByRules.set(rules, answers);
  return answers;
}

/** Whether any of the schedule's namespace selectors matches. */
export function selectsNamespace({ targets }: Schedule, namespace: ObservedNamespace): boolean {
  const { selected } = answersFor(targets);
  const selects = selected.get(namespace) ?? targets.some((rule) => matchesNamespace(rule, namespace));
  selected.set(namespace, selects);
  return selects;
}

/** What the schedule searches for in the namespace `name`. Without `selectable`, its namespace selectors do not count. */
export function searchesIn(schedule: Schedule, name: string, selectable: ObservedNamespace | undefined): Searches {
  const { targets } = schedule;
  const { inSelected, inNamed } = answersFor(targets);
  const searchesByName = (rule: TargetRule): boolean => rule.namespace === name && typeof rule.object !== 'string';
  if (selectable && selectsNamespace(schedule, selectable)) {
    const searches =
      inSelected.get(selectable) ??
      merged(targets.filter((rule) => searchesByName(rule) || matchesNamespace(rule, selectable)));
    inSelected.set(selectable, searches);
    return searches;
  }
  const searches = inNamed.get(name) ?? merged(targets.filter(searchesByName));
  // Only the names in the rules are kept, since namespaces come and go.
  if (searches.size > 0) inNamed.set(name, searches);
  return searches;
}

function matchesNamespace({ namespace: wanted }: TargetRule, { labels }: ObservedNamespace): boolean {
  return typeof wanted !== 'string' && wanted(labels);
}

function merged(rules: readonly TargetRule[]): Searches {
  if (rules.length === 0) return NO_SEARCHES;
  const byKind = new Map<string, { type: TargetType; names: Set<string>; tests: LabelTest[] }>();
  for (const { type, object } of rules) {
    const search = byKind.get(type.id) ?? { type, names: new Set<string>(), tests: [] };
    if (typeof object === 'string') search.names.add(object);
    else search.tests.push(object);
    byKind.set(type.id, search);
  }
  return new Map([...byKind].map(([id, { type, names, tests }]) => [id, { type, names, selects: anyOf(tests) }]));
}

function anyOf(tests: readonly LabelTest[]): LabelTest | undefined {
  const any: LabelTest = (labels) => tests.some((test) => test(labels));
  if (tests.length < REMEMBER_FROM) return tests.length > 0 ? any : undefined;
  const answers = new WeakMap<Labels, boolean>();
  return (labels) => {
    const matches = answers.get(labels) ?? any(labels);
    answers.set(labels, matches);
    return matches;
  };
}
