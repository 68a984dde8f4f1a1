import type { ClusterModel } from '../scaling/cluster/index.js';
import {
  afterDecision,
  boundsOf,
  type Decision,
  decide,
  fewestUnder,
  type Labels,
  type ObservedTarget,
  OVERRIDE_LABEL,
  type Override,
  parseOverride,
  replicasOf,
} from '../scaling/engine/index.js';
import type { Instant } from '../scaling/time/index.js';

/** The override in `labels`, unless it is bad or has ended. */
export function overrideIn(labels: Labels | undefined, takesSize: boolean, now: Instant): Override | undefined {
  const override = parseOverride(labels?.[OVERRIDE_LABEL] ?? '', takesSize);
  return override && now < override.until ? override : undefined;
}

/** `original` counts too: people write it by hand, and earlier releases of `wake` wrote it. */
export function isWake(value: Override['value'] | undefined): boolean {
  return value === 'awake' || value === 'original';
}

/** Why a wake until `until` must leave the override on a Namespace or a workload as it is, if it must. */
function reasonToKeep(present: Override | undefined, until: Instant): string | undefined {
  if (present?.value === 'frozen')
    return 'is frozen, and a wake leaves a freeze in place. Run "tidewheel freeze --clear" on it first.';
  if (present && isWake(present.value) && present.until > until) return 'is already awake for longer.';
  return undefined;
}

export interface Kept {
  readonly kept: string;
  readonly frozen: boolean;
}

/** Why a wake until `until` leaves a Namespace with these labels as it is, if it does. */
export function keptOnNamespace(
  name: string,
  labels: Labels | undefined,
  until: Instant,
  now: Instant,
): Kept | undefined {
  const present = overrideIn(labels, false, now);
  const reason = reasonToKeep(present, until);
  return reason === undefined
    ? undefined
    : { kept: `Namespace ${name} ${reason}`, frozen: present?.value === 'frozen' };
}

/** Why a wake must not label the workload, if it must not. `woken` is the target as it would be with that label. */
export function reasonNotToWake(
  target: ObservedTarget,
  woken: ObservedTarget,
  until: Instant,
  now: Instant,
): string | undefined {
  const { workload, autoscaler, namespace } = target;
  // The label would do nothing now, and would act unasked once the freeze is cleared.
  if (overrideIn(namespace?.labels, false, now)?.value === 'frozen') return 'Its Namespace is frozen.';
  if (overrideIn(autoscaler?.labels, false, now)?.value === 'frozen') return 'Its HPA is frozen.';
  const own = overrideIn(workload?.labels, true, now);
  const kept = reasonToKeep(own, until);
  if (kept) return `It ${kept}`;
  if (typeof own?.value !== 'number') return undefined;

  const { originals } = decide(target, now);
  const margin = own.value - fewestUnder(undefined, originals);
  const givesMore = margin > 0 || (margin === 0 && own.until > until) || lowers(target, woken, now);
  return givesMore ? `Its override of ${own.value} stays, since a wake would give it no more.` : undefined;
}

/** Whether the workload has no replicas once `decision` is carried out. Beneath a min of zero it is only idle. */
export function staysAsleep(target: ObservedTarget, decision: Decision): boolean {
  const { workload, autoscaler } = afterDecision(target, decision);
  return replicasOf(workload?.size) === 0 && boundsOf(autoscaler?.size)?.min !== 0;
}

/** Why a workload that is awake by its label still has no replicas. */
export function reasonForNoSize(model: ClusterModel, { ref, schedules }: ObservedTarget): string {
  const switchPath = model.taughtKinds.entry(ref.type)?.driver.paths.on;
  if (switchPath) return `It is suspended, and no window holds it. Change its ${switchPath.join('.')}.`;
  const why = schedules.some(({ cronRules }) => cronRules.some(({ size }) => size === 0))
    ? 'A cron run keeps no original, so there is no size to wake it to.'
    : 'Its own size is zero.';
  return `${why} Give it one with "tidewheel override --replicas".`;
}

/** A new label also ends a `kubectl scale` that was made under the old one. */
function lowers(before: ObservedTarget, after: ObservedTarget, now: Instant): boolean {
  const [was, is] = [before, after].map((target) => {
    const { workload, autoscaler } = afterDecision(target, decide(target, now));
    const bounds = boundsOf(autoscaler?.size);
    return [replicasOf(workload?.size) ?? 0, bounds?.min ?? 0, bounds?.max ?? 0];
  });
  return (was ?? []).some((size, field) => size > (is?.[field] ?? 0));
}
