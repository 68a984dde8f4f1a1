import type { Decision } from './decide.js';
import { afterDecision } from './forecast.js';
import type { Problem } from './problem.js';
import { ANY_KIND } from './ref.js';
import type { Schedule, TargetRule } from './schedule.js';
import { boundsOf, replicasOf } from './size.js';
import type { Direction } from './stage-wait.js';
import { type ObservedObject, type ObservedTarget, objectsOf } from './target.js';

/** On a workload: its place in the order in which a schedule's targets wake. */
export const STAGE_LABEL = 'tidewheel.dev/stage';
export const MAX_STAGE = 1000;

/** A label's value cannot begin with a minus sign, so the stages around the default have names. */
const NAMED_STAGES = new Map([
  ['first', -1],
  ['last', 1],
]);

/** Undefined if the object has no such label, or a bad one. */
export function labelledStage({ labels }: ObservedObject): number | undefined {
  const text = labels[STAGE_LABEL];
  if (text === undefined) return undefined;
  return /^\d+$/.test(text) && Number(text) <= MAX_STAGE ? Number(text) : NAMED_STAGES.get(text.toLowerCase());
}

export function badStageIn(object: ObservedObject | undefined): Problem | undefined {
  const label = object?.labels[STAGE_LABEL];
  if (!object || label === undefined || labelledStage(object) !== undefined) return undefined;
  return { reason: 'BadStage', target: object, label };
}

/** Whether the rule names or selects the workload, or its autoscaler. */
export function ruleMatches({ type, namespace, object }: TargetRule, target: ObservedTarget): boolean {
  const isHere =
    typeof namespace === 'string' ? namespace === target.ref.namespace : namespace(target.namespace?.labels ?? {});
  const candidates =
    type === ANY_KIND ? [target.workload] : objectsOf(target).filter((each) => each.type.id === type.id);
  return (
    isHere &&
    candidates.some((each) => each && (typeof object === 'string' ? each.name === object : object(each.labels)))
  );
}

/** A rule with a name is more specific than one with a selector, and that more than one for any kind. */
function generality({ type, object, stage }: TargetRule): number {
  if (type === ANY_KIND) return stage === undefined ? 3 : 2;
  return typeof object === 'string' ? 0 : 1;
}

const stagedRules = new WeakMap<Schedule['targets'], TargetRule[]>();

/** The rules that can give a target another stage than 0, the most specific first. */
export function rulesWithStages({ targets }: Schedule): readonly TargetRule[] {
  let rules = stagedRules.get(targets);
  if (!rules) {
    rules = targets.filter(({ type, stage }) => stage !== undefined || type === ANY_KIND);
    stagedRules.set(
      targets,
      rules.sort((a, b) => generality(a) - generality(b)),
    );
  }
  return rules;
}

/** `kindsStage` is the default of the target's kind, which applies under `kind: "*"`. */
export function stageOf(target: ObservedTarget, schedule: Schedule, kindsStage: number | undefined): number {
  const [labelled] = objectsOf(target).flatMap((object) => labelledStage(object) ?? []);
  const rule = labelled === undefined ? rulesWithStages(schedule).find((each) => ruleMatches(each, target)) : undefined;
  return labelled ?? (rule && (rule.stage ?? kindsStage)) ?? 0;
}

/** Set if the decision takes the workload away from zero, or to it. A cron run belongs to no stage. */
export function directionOf(target: ObservedTarget, decision: Decision): Direction | undefined {
  if (!target.workload || decision.cronRun || !decision.writes.some(({ size }) => size)) return undefined;
  const { workload, autoscaler } = afterDecision(target, decision);
  if (replicasOf(target.workload.size) !== 0) return replicasOf(workload?.size) === 0 ? 'sleep' : undefined;
  const unpauses = boundsOf(target.autoscaler?.size)?.paused && !boundsOf(autoscaler?.size)?.paused;
  return replicasOf(workload?.size) !== 0 || unpauses ? 'wake' : undefined;
}
