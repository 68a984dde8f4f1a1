import type { Instant } from '../time/index.js';
import { formatLabelTime, parseLabelTime } from './label-time.js';
import type { Problem } from './problem.js';
import type { Labels } from './ref.js';
import { MAX_REPLICAS } from './size.js';
import type { ObservedTarget } from './target.js';

export const OVERRIDE_LABEL = 'tidewheel.dev/override';

export interface Override {
  /** `awake`: no window holds the target below its original, and no cron rule lowers it. */
  readonly value: number | 'awake' | 'original' | 'frozen';
  /** From this instant on it is ignored; Infinity if it has no end. */
  readonly until: Instant;
}

export interface OverrideInForce extends Override {
  readonly on: 'workload' | 'autoscaler' | 'namespace';
}

const OVERRIDE = /^(\d+|awake|original|frozen)(?:_until_(.+))?$/i;

/** Undefined for a bad value. Only a workload takes a size. */
export function parseOverride(text: string, takesSize: boolean): Override | undefined {
  const [, word, time] = OVERRIDE.exec(text) ?? [];
  const until = time === undefined ? Infinity : parseLabelTime(time);
  if (word === undefined || until === undefined) return undefined;
  const name = word.toLowerCase();
  if (name === 'awake' || name === 'original' || name === 'frozen') return { value: name, until };
  return takesSize && Number(word) <= MAX_REPLICAS ? { value: Number(word), until } : undefined;
}

/** The label's value. The end is rounded up to a second, and shows its seconds only if it has any. */
export function formatOverride({ value, until }: Override): string {
  if (until === Infinity) return `${value}`;
  return `${value}_until_${formatLabelTime(Math.ceil(until / 1000) * 1000)}`;
}

/** Set if `labels` have an override that is ignored because its value is bad. */
export function badOverrideIn(labels: Labels, takesSize: boolean): Problem | undefined {
  const label = labels[OVERRIDE_LABEL];
  return label === undefined || parseOverride(label, takesSize)
    ? undefined
    : { reason: 'BadOverride', label, takesSize };
}

function liveOverride(
  labels: Labels | undefined,
  on: OverrideInForce['on'],
  now: Instant,
): OverrideInForce | undefined {
  const text = labels?.[OVERRIDE_LABEL];
  const override = text === undefined ? undefined : parseOverride(text, on === 'workload');
  return override && now < override.until ? { ...override, on } : undefined;
}

/** A target's label beats its Namespace's. A workload and its HPA are one target, which either can freeze. */
export function overrideAt(target: ObservedTarget, now: Instant): OverrideInForce | undefined {
  const { workload, autoscaler, extraAutoscaler, namespace, schedules } = target;
  // Controllers copy their object's labels to what they own, and would fight us for its size.
  const copied = workload?.controller !== undefined && schedules.length === 0;
  const onWorkload = copied ? undefined : liveOverride(workload?.labels, 'workload', now);
  const onAutoscaler =
    liveOverride(autoscaler?.labels, 'autoscaler', now) ?? liveOverride(extraAutoscaler?.labels, 'autoscaler', now);
  if (onAutoscaler?.value === 'frozen') return onAutoscaler;
  const onTarget = onWorkload ?? onAutoscaler;
  const onNamespace = liveOverride(namespace?.labels, 'namespace', now);
  // Whoever wakes a workload may not be able to see that its Namespace is frozen, and lifts no freeze.
  if (onTarget?.value === 'awake' && onNamespace?.value === 'frozen') return onNamespace;
  return onTarget ?? onNamespace;
}
