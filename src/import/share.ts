// Puts targets with the same hours into one schedule, and names it.

import { Multimap } from '../common/multimap.js';
import { apiVersionOf } from '../kube/index.js';
import { MAX_TARGETS, ScalingSchedule } from '../scaling/schedules/index.js';
import type { Assignment, Manifest } from './conversion.js';
import { type Hours, withUniqueNames } from './hours.js';

const MAX_NAME_LENGTH = 200;

interface Draft {
  readonly name: string;
  readonly spec: ScalingSchedule['spec'];
}

/**
 * Each schedule is in the namespace of its targets, where it needs nobody's permission, or else all are in `home`.
 * Fallbacks come last, so that whoever creates these in order puts no exception to sleep on the way.
 */
export function schedulesOf(assignments: readonly Assignment[], home: string | undefined): Manifest[] {
  const groups = new Multimap<string, Assignment>();
  for (const each of assignments)
    groups.add(JSON.stringify([home ?? each.namespace, Boolean(each.fallback), each.hours]), each);

  const drafts = new Multimap<string, Draft>();
  for (const key of groups.keys()) {
    const members = [...groups.get(key)];
    const [{ hours, fallback, name: wanted, namespace: first }] = members as [Assignment];
    const namespace = home ?? first;
    const name =
      (members.every((each) => each.name === wanted) && wanted?.slice(0, MAX_NAME_LENGTH).replace(/[.-]+$/, '')) ||
      nameOf(hours);
    const placed = members.map(({ target, namespace: own }) =>
      own === namespace ? target : { ...target, namespace: own },
    );
    const targets = [...new Map(placed.map((target) => [JSON.stringify(target), target])).values()];
    const { timeZone, ...sizes } = hours;
    for (let start = 0; start < targets.length; start += MAX_TARGETS) {
      const spec = {
        timeZone,
        ...(fallback && { fallback }),
        targets: targets.slice(start, start + MAX_TARGETS),
        ...sizes,
      };
      drafts.add(namespace, { name, spec });
    }
  }
  // Of two with one name, the fallback keeps it.
  const isFallback = ({ spec }: Draft): number => Number(spec.fallback ?? false);
  return [...drafts.keys()].flatMap((namespace) =>
    withUniqueNames([...drafts.get(namespace)].sort((a, b) => isFallback(b) - isFallback(a)))
      .sort((a, b) => isFallback(a) - isFallback(b))
      .map(
        ({ name, spec }): Manifest => ({
          apiVersion: apiVersionOf(ScalingSchedule),
          kind: 'ScalingSchedule',
          metadata: { name, namespace },
          spec,
        }),
      ),
  );
}

/** After its first window, such as `awake-mon-fri-0800-1800`. */
function nameOf({ windows: [first] = [], otherwise }: Hours): string {
  if (!first) return otherwise ? (otherwise.replicas === 0 ? 'always-asleep' : 'always-small') : 'not-scheduled';
  const { name, days, start, end } = first;
  const small = [otherwise, first].map((size) => size?.maxReplicas ?? size?.minReplicas).find(Boolean);
  const words = [name, days, start, end, small && `down-to-${small}`]
    .filter(Boolean)
    .join('-')
    .toLowerCase()
    .replaceAll(':', '');
  return words.replace(/[^a-z0-9]+/g, '-').replace(/^-|-$/g, '') || 'imported';
}
