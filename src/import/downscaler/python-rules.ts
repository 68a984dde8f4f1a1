import { TimeError } from '../../scaling/time/index.js';
import { byPeriods, firstSpec, firstValue, parseReplicas, type Rules, type Scope, type Scopes } from './scope.js';
import { ALWAYS, type Grammar, NEVER, parseExcludeUntil, parseTimeSpec, type TimeSpec } from './time-spec.js';

const EXCLUDED: Rules = { specs: [], isAwake: () => true, downtimeReplicas: 0 };

/** The Python downscaler looks up each key by itself. So a workload's downtime combines with its Namespace's uptime. */
export function pythonRules(scopes: Scopes, grammar: Grammar): Rules {
  const [workload, namespace] = scopes;
  const annotated = [workload, namespace];
  if (annotated.some(({ values }) => (values.get('exclude') ?? 'false').toLowerCase() !== 'false')) return EXCLUDED;

  const forced = (key: string): TimeSpec | undefined =>
    firstValue([namespace], key, (text, report) => {
      if (/^(true|false)$/i.test(text)) return /^true$/i.test(text) ? ALWAYS : NEVER;
      return parseTimeSpec(text, grammar, report);
    });
  const keptAwake = [...annotated.flatMap(excludedUntil), ...(forced('force-uptime') ?? NEVER)];
  const keptAsleep = forced('force-downtime');

  const hasPeriod = ['upscale-period', 'downscale-period'].some(
    (key) => (firstValue(scopes, key, (text) => text) ?? 'never') !== 'never',
  );
  const up = hasPeriod
    ? firstSpec(scopes, 'upscale-period', grammar)
    : (firstSpec(scopes, 'uptime', grammar) ?? ALWAYS);
  const down = firstSpec(scopes, hasPeriod ? 'downscale-period' : 'downtime', grammar);
  return {
    specs: [up, down, keptAwake, keptAsleep],
    isAwake: (matches) => {
      if (matches(keptAwake)) return true;
      if (matches(keptAsleep)) return false;
      return hasPeriod ? byPeriods(matches(up), matches(down)) : matches(up) && !matches(down);
    },
    downtimeReplicas: firstValue(scopes, 'downtime-replicas', parseReplicas) ?? 0,
  };
}

function excludedUntil(scope: Scope): TimeSpec {
  const spec = firstValue([scope], 'exclude-until', (text, report) => {
    try {
      return parseExcludeUntil(text, 'python');
    } catch (error) {
      if (!(error instanceof TimeError)) throw error;
      report({ reason: 'BadExcludeUntil' });
      return NEVER;
    }
  });
  return spec ?? NEVER;
}
