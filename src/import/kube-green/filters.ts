import { Multimap } from '../../common/multimap.js';
import { matchesLabels } from '../../kube/index.js';
import type { Labels, TargetType } from '../../scaling/engine/index.js';
import type { Report } from '../finding.js';
import type { TargetSpec } from '../hours.js';
import type { SleepInfoSpec } from './sleep-info.js';

type Refs = SleepInfoSpec['includeRef'];

/** What `includeRef` and `excludeRef` leave of one kind. */
export interface Filter {
  readonly type: TargetType;
  readonly selector: NonNullable<TargetSpec['selector']>;
  /** Only the object with this name. */
  readonly only: string | undefined;
  readonly except: readonly string[];
}

/** Every label pair of every entry must hold to include, and each excludes by itself. Undefined if nothing can match. */
export function filterOf(
  { includeRef = [], excludeRef = [] }: SleepInfoSpec,
  type: TargetType,
  report: Report,
): Filter | undefined {
  const [wanted, unwanted] = [labelValues(includeRef), labelValues(excludeRef)];
  const [only, ...others] = namesIn(includeRef, type);
  if (others.length > 0 || [...wanted.keys()].some((key) => wanted.get(key).size > 1)) {
    report({ reason: 'FilterMatchesNothing', field: 'spec.includeRef', value: type.kind });
    return undefined;
  }
  const matchLabels = Object.fromEntries([...wanted.keys()].map((key) => [key, [...wanted.get(key)].join()]));
  const matchExpressions = [...unwanted.keys()].map((key) => ({
    key,
    operator: 'NotIn' as const,
    values: [...unwanted.get(key)],
  }));
  const selector = { ...(wanted.size > 0 && { matchLabels }), ...(unwanted.size > 0 && { matchExpressions }) };
  return { type, selector, only, except: namesIn(excludeRef, type) };
}

export function passes({ selector, only, except }: Filter, name: string, labels: Labels): boolean {
  return (only ?? name) === name && !except.includes(name) && matchesLabels(selector, labels);
}

/** A name counts only beside a kind and an `apiVersion` with a group. */
export function reportIdleNames(spec: SleepInfoSpec, report: Report): void {
  for (const list of ['includeRef', 'excludeRef'] as const) {
    spec[list]?.forEach(({ apiVersion, kind, name }, index) => {
      if (name && !(kind && apiVersion?.includes('/')))
        report({ reason: 'FilterMatchesNothing', field: `spec.${list}[${index}]`, value: name });
    });
  }
}

function labelValues(refs: Refs = []): Multimap<string, string> {
  const values = new Multimap<string, string>();
  for (const [key, value] of refs.flatMap(({ matchLabels = {} }) => Object.entries(matchLabels)))
    values.add(key, value);
  return values;
}

function namesIn(refs: Refs = [], { group, kind }: TargetType): string[] {
  const ofKind = refs.filter((ref) => ref.kind === kind && ref.apiVersion?.startsWith(`${group}/`));
  return [...new Set(ofKind.flatMap(({ name }) => name || []))];
}
