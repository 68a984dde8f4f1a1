import type { CelRule } from '../../../runtime/index.js';
import { matches, ZONE } from './patterns.js';
import { BUILT_IN_KINDS, KNOWN_CUSTOM_KINDS } from './target-kinds.js';

/**
 * Rules for the whole object that check its spec only when it is created or edited.
 *
 * An object that was stored before a rule existed may break it. Before Kubernetes 1.33, an ordinary rule would then
 * refuse our status, and before 1.30 the removal of our finalizer. A rule that names `oldSelf` does not run on a
 * create, so it takes two rules. An object never has a status when it is created.
 */
export function onSpecChange(...rules: CelRule[]): CelRule[] {
  return rules.flatMap(({ rule, ...wording }) => [
    { rule: `has(self.status) || (${rule})`, ...wording },
    { rule: `!has(self.status) || self.spec == oldSelf.spec || (${rule})`, ...wording },
  ]);
}

/** A zone that is newer than our list is accepted if the API server knows it. `getHours` fails if it does not. */
export const zoneRule: CelRule = {
  rule: [
    '!has(self.spec.timeZone)',
    matches('self.spec.timeZone', ZONE),
    "(self.spec.timeZone.contains('/') && timestamp('2000-01-01T00:00:00Z').getHours(self.spec.timeZone) >= 0)",
  ].join(' || '),
  message: 'spec.timeZone is not an IANA time zone. Write a name such as Europe/Berlin, Asia/Shanghai or UTC',
};

/** The CEL twin of `typeAt`. `ref` is an expression for an object with a `kind` and maybe an `apiVersion`. */
export function namesKnownKind(ref: string): string {
  const isBuiltIn = matches(`${ref}.kind`, `(?i)^(${[...BUILT_IN_KINDS, 'HPA'].join('|')})$`);
  const isKnown = `${ref}.kind in ['${KNOWN_CUSTOM_KINDS.join("', '")}']`;
  return `${isBuiltIn} || ${isKnown} || (has(${ref}.apiVersion) && ${ref}.apiVersion.contains('.'))`;
}
