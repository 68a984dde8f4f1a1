import { Multimap } from '../../common/multimap.js';
import {
  ANY_KIND,
  type Schedule,
  type TargetRef,
  type TargetRule,
  type TargetType,
  targetKey,
} from '../engine/index.js';

const ANY = '*';

/**
 * Finds the few schedules that could match an object. They are filed under their own namespace first, so a schedule that
 * may not act in a namespace costs the objects there nothing.
 */
export class RuleIndex {
  /** The schedules' keys: by their namespace, then by `namespace/kind/name` with `ANY` in place of a selector. */
  readonly #keys = new Map<string, Multimap<string, string>>();
  readonly #keysByKind = new Multimap<string, string>();
  readonly #outwardKeys = new Multimap<string, string>();
  /** The same keys, by the other namespace, or under `ANY` for a namespace selector. */
  readonly #outwardKeysByTarget = new Multimap<string, string>();
  readonly #fallbackKeys = new Set<string>();

  get hasFallbacks(): boolean {
    return this.#fallbackKeys.size > 0;
  }

  replace(before: Schedule | undefined, after: Schedule | undefined): void {
    if (before) this.#file('delete', before);
    if (after) this.#file('add', after);
  }

  /** Visits the schedules in the namespaces `from` that name the object, or that have a selector for its kind. */
  eachCandidate(ref: TargetRef, from: Iterable<string>, visit: (scheduleKey: string, named: boolean) => void): void {
    const { type, namespace } = ref;
    for (const origin of from) {
      const keys = this.#keys.get(origin);
      if (!keys) continue;
      for (const key of keys.get(targetKey(ref))) visit(key, true);
      for (const key of keys.get(`${namespace}/${type.id}/${ANY}`)) visit(key, false);
      for (const key of keys.get(`${ANY}/${type.id}/${ANY}`)) visit(key, false);
      if (this.namingKind(ANY_KIND).size === 0) continue;
      for (const key of keys.get(`${namespace}/${ANY_KIND.id}/${ANY}`)) visit(key, false);
      for (const key of keys.get(`${ANY}/${ANY_KIND.id}/${ANY}`)) visit(key, false);
    }
  }

  /** The keys of the schedules that have a rule for this kind. */
  namingKind({ id }: TargetType): ReadonlySet<string> {
    return this.#keysByKind.get(id);
  }

  /** The namespaces that have a schedule with a namespace selector, or with a target in another namespace. */
  outwardNamespaces(): Iterable<string> {
    return this.#outwardKeys.keys();
  }

  /** The keys of those schedules. */
  outwardSchedules(): string[] {
    return [...this.outwardNamespaces()].flatMap((namespace) => [...this.#outwardKeys.get(namespace)]);
  }

  /** The keys of those of them that name this namespace, or could select it. */
  pointingAt(namespace: string): ReadonlySet<string> {
    return new Set([...this.#outwardKeysByTarget.get(namespace), ...this.#outwardKeysByTarget.get(ANY)]);
  }

  isPointedAt(namespace: string): boolean {
    return this.#outwardKeysByTarget.get(namespace).size + this.#outwardKeysByTarget.get(ANY).size > 0;
  }

  #file(action: 'add' | 'delete', { key, namespace, targets, fallback }: Schedule): void {
    if (fallback) this.#fallbackKeys[action](key);
    const keys = this.#keys.get(namespace) ?? new Multimap<string, string>();
    for (const rule of targets) {
      keys[action](placeOf(rule), key);
      this.#keysByKind[action](rule.type.id, key);
      if (rule.namespace === namespace) continue;
      this.#outwardKeys[action](namespace, key);
      this.#outwardKeysByTarget[action](typeof rule.namespace === 'string' ? rule.namespace : ANY, key);
    }
    if (keys.size > 0) this.#keys.set(namespace, keys);
    else this.#keys.delete(namespace);
  }
}

function placeOf({ type, namespace, object }: TargetRule): string {
  if (typeof namespace !== 'string') return `${ANY}/${type.id}/${ANY}`;
  return `${namespace}/${type.id}/${typeof object === 'string' ? object : ANY}`;
}
