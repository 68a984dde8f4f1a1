import type { Instant } from '../time/index.js';
import { afterWrite } from './after-write.js';
import { type CronEffect, type CronRun, cronEffectAt } from './cron-run.js';
import { desiredAt } from './desired.js';
import type { Desired, KeepReason } from './hold.js';
import { sameHoldLabels } from './hold-labels.js';
import { isAsleepUnderKubeGreen, originalsOf } from './original.js';
import { type OverrideInForce, overrideAt } from './override.js';
import { forbidsWrites, type Problem } from './problem.js';
import { type Reason, reasonForOwnSize } from './reason.js';
import { writeToFixLabels } from './relabel.js';
import type { Originals } from './size.js';
import type { ObservedTarget } from './target.js';
import type { WakeInForce } from './wake.js';
import { type Write, writesFor } from './writes.js';

export interface Decision {
  /**
   * `held` by a window or an override, `free` of any, or `frozen` by an override. It is `leftAsIs` if its holder is
   * suspended or unreadable, its original is unreadable, or lowering it would delete volumes.
   */
  readonly state: 'held' | 'free' | 'leftAsIs' | 'frozen';
  /** Why it has the size that it has once the writes are done. */
  readonly reason: Reason;
  /** Present while it is held. */
  readonly desired?: Desired | undefined;
  /** The cron run that the writes carry out. It counts as handled only once they have all succeeded. */
  readonly cronRun?: CronRun | undefined;
  readonly override?: OverrideInForce | undefined;
  /** The wake on demand without which it would have less. */
  readonly wake?: WakeInForce | undefined;
  /** The target's own sizes, once the writes are done. */
  readonly originals: Originals;
  /** In order. Each is conditional on the object as it was observed, or as the write before it left it. */
  readonly writes: readonly Write[];
  /** Why nothing acts on the target. */
  readonly problem?: Problem | undefined;
  /** What needs a person's attention, although the decision is carried out. */
  readonly warning?: Problem | undefined;
  /** When to decide again if nothing else changes. Infinity means never. */
  readonly requeueAt: Instant;
}

/** What to write to one workload and its HPA at `now`, and why. It has no side effects, and reads no clock. */
export function decide(target: ObservedTarget, now: Instant): Decision {
  const { ref, workload } = target;
  const override = overrideAt(target, now);
  const overrideEnd = override?.until ?? Infinity;
  const problem = obstacleIn(target);

  // 1. Some targets get no write at all.
  const untouched = untouchedBecause(target, override, problem);
  if (untouched) {
    return { ...untouched, override, originals: originalsOf(target), writes: [], problem, requeueAt: overrideEnd };
  }

  // 2. The hold labels are put right, and the rest is decided as if that were done.
  const fix = writeToFixLabels(target, override, problem);
  if (fix) {
    const rest = decide(afterWrite(target, fix), now);
    const changesNothing = fix.holdLabels && sameHoldLabels(fix.holdLabels, workload?.copiedHoldLabels);
    return changesNothing ? rest : { ...rest, writes: [fix, ...rest.writes] };
  }

  // 3. Find the originals: the sizes in the hold labels or, without labels, the present ones. A size that someone has
  // applied during a hold replaces the one in the label. A cron run that is due changes the originals too.
  const ignoresSchedules = problem !== undefined || override?.value === 'original';
  const schedules = ignoresSchedules ? [] : target.schedules.filter(({ state }) => state === 'active');
  const mayLower = override?.value !== 'awake' && !workload?.deletesVolumes;
  const cron = cronEffectAt(target, originalsOf(target), ignoresSchedules ? undefined : schedules, mayLower, now);
  const { originals } = cron;

  // 4. Windows and the override may hold it at another size. An override of `original` restores the size even if the
  // target has a problem. No other override applies then.
  const applied = problem && override?.value !== 'original' ? undefined : override?.value;
  const result = desiredAt(target, { schedules, override: applied, originals, now });
  const { desired, leftAlone } = result;

  // 5. The difference from what was observed becomes writes.
  const keepReason = cron.size === undefined ? result.keepReason : undefined;
  const keepCurrentSize = keepReason !== undefined;
  const { writes, keptVolumes } = writesFor(target, { desired, originals, cronSize: cron.size, keepCurrentSize });

  const warning: Problem | undefined =
    keptVolumes || (cron.deferred && workload?.deletesVolumes)
      ? { reason: 'VolumesProtected', target: ref }
      : (result.warning ??
        unknownOriginalIn(target, originals) ??
        inactiveAutoscalerIn(target) ??
        ignoredCronRulesIn(target));
  return {
    state: desired ? 'held' : keepCurrentSize || keptVolumes ? 'leftAsIs' : 'free',
    reason: desired?.reason ?? reasonNotHeld(target, { override, problem, warning, cron, keepReason, leftAlone }, now),
    desired,
    cronRun: cron.run,
    override,
    wake: result.wake,
    originals,
    writes,
    problem,
    warning,
    requeueAt: Math.min(result.nextAt, cron.nextAt, overrideEnd),
  };
}

function untouchedBecause(
  { workload, autoscaler, extraAutoscaler }: ObservedTarget,
  override: OverrideInForce | undefined,
  problem: Problem | undefined,
): Pick<Decision, 'state' | 'reason'> | undefined {
  if (override?.value === 'frozen') {
    return { state: 'frozen', reason: workload ? { type: 'Frozen', on: override.on } : { type: 'NotFound' } };
  }
  if (problem && forbidsWrites(problem)) return { state: 'leftAsIs', reason: { type: 'Problem', problem } };
  // The watch reports a target when it appears. Until then, following its windows would be work for nothing.
  return workload || autoscaler || extraAutoscaler ? undefined : { state: 'free', reason: { type: 'NotFound' } };
}

interface Findings extends Pick<Decision, 'override' | 'problem' | 'warning'> {
  readonly cron: CronEffect;
  readonly keepReason: KeepReason | undefined;
  readonly leftAlone: Reason | undefined;
}

function reasonNotHeld(
  target: ObservedTarget,
  { override, problem, warning, cron, keepReason, leftAlone }: Findings,
  now: Instant,
): Reason {
  if (!target.workload) return { type: 'NotFound' };
  if (problem) return { type: 'Problem', problem };
  if (override?.value === 'original') return { type: 'OverrideOriginal', on: override.on };
  if (override?.value === 'awake') return { type: 'Awake', on: override.on };
  if (warning?.reason === 'VolumesProtected') return { type: 'Problem', problem: warning };
  if (cron.wokenBy) return { type: 'WokenOnce', schedule: cron.wokenBy, replicas: cron.originals.replicas };
  return keepReason ?? leftAlone ?? reasonForOwnSize(target, cron.run, now);
}

/** Why no window, override or cron rule may act on the target. */
function obstacleIn({ ref: target, workload, autoscaler }: ObservedTarget): Problem | undefined {
  const object = workload?.unreadableOriginal === undefined ? autoscaler : workload;
  if (object?.unreadableOriginal !== undefined) {
    return { reason: 'BadOriginal', target, object, label: object.unreadableOriginal };
  }
  const hindered = workload?.details?.obstacle ? workload : autoscaler;
  if (hindered?.details?.obstacle) {
    const { type, complaint } = hindered.details.obstacle;
    return {
      reason: type === 'Refused' ? 'TargetNotScalable' : 'FieldUnreadable',
      target,
      object: hindered,
      complaint,
    };
  }
  if (autoscaler?.controller === undefined) return undefined;
  const { type, name, controller } = autoscaler;
  return { reason: 'AutoscalerControlled', target, kind: type.kind, autoscaler: name, controller };
}

function unknownOriginalIn({ ref: target, workload }: ObservedTarget, { replicas }: Originals): Problem | undefined {
  return replicas === 0 && workload && isAsleepUnderKubeGreen(workload)
    ? { reason: 'OriginalUnknown', target }
    : undefined;
}

function inactiveAutoscalerIn({ ref: target, extraAutoscaler }: ObservedTarget): Problem | undefined {
  if (extraAutoscaler?.unusableRef === undefined || extraAutoscaler.details?.scalesOtherField) return undefined;
  const { name, unusableRef } = extraAutoscaler;
  return { reason: 'AutoscalerInactive', target, autoscaler: name, scaleTargetRef: unusableRef };
}

function ignoredCronRulesIn({ ref: target, workload, schedules }: ObservedTarget): Problem | undefined {
  const ignored = workload?.size.type === 'switch' && schedules.some(({ cronRules }) => cronRules.length > 0);
  return ignored ? { reason: 'CronRulesIgnored', target } : undefined;
}
