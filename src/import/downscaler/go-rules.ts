import {
  byPeriods,
  firstSpec,
  firstValue,
  HOUR_KEYS,
  parseReplicas,
  type Rules,
  type Scope,
  type Scopes,
  Skipped,
} from './scope.js';
import { type Grammar, NEVER, parseExcludeUntil } from './time-spec.js';

const FORCE_KEYS = ['force-uptime', 'force-downtime'] as const;

/** The Go downscaler takes all the hours from one scope: the most specific that has any. */
export function goRules(scopes: Scopes, grammar: Grammar): Rules {
  const firstWith = (keys: readonly string[]): Scope[] =>
    scopes.filter(({ values }) => keys.some((key) => values.has(key))).slice(0, 1);
  for (const scope of scopes) refuseConflict(scope);

  const excluded = [
    ...(firstSpec(scopes, 'exclude', grammar) ?? NEVER),
    ...scopes.flatMap(
      (scope) => firstValue([scope], 'exclude-until', (text) => parseExcludeUntil(text, 'go')) ?? NEVER,
    ),
  ];
  const wakesExcluded = scopes.some(({ values }) => isTrue(values.get('upscale-excluded')));
  const [forcedUp, forcedDown] = FORCE_KEYS.map((key) => firstSpec(firstWith(FORCE_KEYS), key, grammar));
  const [uptime, downtime, upscale, downscale] = HOUR_KEYS.map((key) => firstSpec(firstWith(HOUR_KEYS), key, grammar));
  return {
    specs: [uptime, downtime, upscale, downscale, forcedUp, forcedDown, excluded],
    isAwake: (matches) => {
      if (matches(excluded)) return wakesExcluded || undefined;
      if (matches(forcedUp) || matches(forcedDown)) return byPeriods(matches(forcedUp), matches(forcedDown));
      if (uptime) return matches(uptime);
      return downtime ? !matches(downtime) : byPeriods(matches(upscale), matches(downscale));
    },
    downtimeReplicas: firstValue(scopes, 'downscale-replicas', parseReplicas) ?? 0,
  };
}

/** `uptime` and `downtime` each stand alone in their scope. Only the two periods go together. */
function refuseConflict({ values, fieldOf, report }: Scope): void {
  const [first, second] = HOUR_KEYS.filter((key) => values.has(key));
  if (!first || !second || first === 'upscale-period') return;
  report({ reason: 'ConflictingSettings', field: fieldOf(first), detail: fieldOf(second) });
  throw new Skipped();
}

export function isTrue(text: string | undefined): boolean {
  return /^(1|t|true)$/i.test(text ?? '');
}
