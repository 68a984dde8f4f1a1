import { isBuiltInSwitch } from '../../drivers/index.js';
import type { CronRule, Schedule, TargetRule } from '../../engine/index.js';
import { type Instant, nextRun, parseCron, parseExclusion, type Series, type Zone } from '../../time/index.js';
import {
  attempt,
  type Manifest,
  scheduleId,
  shortHash,
  stateOf,
  type TranslationContext,
  zoneOf,
} from '../translation.js';
import { checkedSpec, inField, refuseDuplicateNames, SpecError } from '../validation/spec-error.js';
import { typeAt } from '../validation/target-kinds.js';
import { CronHPA } from './schema.js';

/** The basis while it asks for nothing. When that ends the rules start afresh, so no run in between is made up. */
const PAUSED = 'paused';

interface Parsed {
  readonly zone: Zone;
  readonly target: TargetRule;
  readonly series: readonly Series[];
  readonly basis: string;
}

export function translateCronHPA(object: Manifest<CronHPA>, context: TranslationContext): Schedule {
  const id = scheduleId('CronHPA', object.metadata);
  const { value, problem } = attempt(() => readSpec(id.namespace, object, context));
  const state = stateOf(object, undefined, problem, context);
  const basis = state === 'active' && value ? value.basis : PAUSED;
  const crons = Array.isArray(object.spec?.crons) ? object.spec.crons.filter(Boolean) : [];
  const cronRules = crons.map(({ name, schedule, targetSize: size, runOnce = false }, index) => {
    const rule = {
      name,
      size,
      runOnce,
      hash: shortHash([name, schedule, size, runOnce]),
      series: value?.series[index],
    };
    return withProgress(rule, basis, object, context);
  });
  const [earlier] = context.previous?.targets ?? [];
  const named = value?.target ?? attempt(() => readTarget(id.namespace, object)).value;
  const mayWake = state === 'invalid' && (earlier ?? named) && !object.spec?.suspend;
  const wakeTo = mayWake ? sizeToWakeAt(object, context) : undefined;
  // The wake is for the target that it put to sleep, even if the bad edit names another.
  const target = wakeTo === undefined ? (named ?? earlier) : (earlier ?? named);
  return {
    ...id,
    uid: object.metadata.uid ?? id.key,
    generation: object.metadata.generation,
    state,
    problem,
    zone: value?.zone,
    targets: target ? [target] : [],
    holdsTargets: false,
    windows: [],
    cronRules,
    basis,
    wakeTo,
  };
}

/**
 * An invalid CronHPA runs no rule, so a target that its last run put to sleep would stay asleep for good. That target
 * gets the size of the run before. The status then tells of the pause, so that this happens once.
 */
function sizeToWakeAt({ spec, status }: Manifest<CronHPA>, { previous }: TranslationContext): number | undefined {
  if (status?.basis === undefined || status.basis === PAUSED) return undefined;
  if (previous?.state === 'invalid') return previous.wakeTo;
  const crons = Array.isArray(spec?.crons) ? spec.crons : [];
  const stored = (status.jobs ?? []).map(({ name, lastFiredAt }) => ({
    size: crons.find((cron) => cron?.name === name)?.targetSize ?? Number.NaN,
    lastRunAt: instantOf(lastFiredAt),
  }));
  const latestFirst = (previous?.cronRules ?? stored).toSorted(
    (a, b) => (b.lastRunAt ?? 0) - (a.lastRunAt ?? 0) || a.size - b.size,
  );
  const asleep = latestFirst[0]?.lastRunAt !== undefined && latestFirst[0].size === 0;
  return asleep ? latestFirst.find(({ size }) => size > 0)?.size : undefined;
}

function readTarget(namespace: string, { spec }: Manifest<CronHPA>): TargetRule | undefined {
  const { data: ref } = CronHPA.definition.spec.shape.scaleTargetRef.safeParse(spec?.scaleTargetRef);
  return ref && { type: typeAt('spec.scaleTargetRef', ref), namespace, object: ref.name };
}

function readSpec(namespace: string, object: Manifest<CronHPA>, context: TranslationContext): Parsed {
  const { scaleTargetRef, crons, excludeDates = [], timeZone } = checkedSpec(CronHPA, object);
  refuseDuplicateNames('spec.crons', crons);
  const zone = zoneOf(timeZone, context);
  const type = typeAt('spec.scaleTargetRef', scaleTargetRef);
  if (isBuiltInSwitch(type)) {
    throw new SpecError(
      'spec.scaleTargetRef.kind',
      `A ${type.kind} has no size. To suspend one, use a ScalingSchedule.`,
    );
  }
  const basis = shortHash([zone.name, type.id, scaleTargetRef.name, excludeDates]);
  // What has been worked out about a list of exclusions is remembered by the list's identity, so the list is reused.
  const known = context.previous?.basis === basis ? context.previous.cronRules[0]?.series?.exclusions : undefined;
  const exclusions =
    known ?? excludeDates.map((text, index) => inField(`spec.excludeDates[${index}]`, () => parseExclusion(text)));
  const series = crons.map(({ schedule }, index) => ({
    cron: inField(`spec.crons[${index}].schedule`, () => parseCron(schedule)),
    exclusions,
    zone,
  }));
  return { zone, target: { type, namespace, object: scaleTargetRef.name }, series, basis };
}

/** Joins what the status records of a rule with what this process knows and has not yet recorded. */
function withProgress(
  rule: Omit<CronRule, 'handledUntil' | 'used'>,
  basis: string,
  { metadata, status }: Manifest<CronHPA>,
  { now, previous }: TranslationContext,
): CronRule {
  const stored = status?.jobs?.find(({ hash }) => hash === rule.hash);
  const known = previous?.cronRules.find(({ hash }) => hash === rule.hash);
  const createdAt = instantOf(metadata.creationTimestamp) ?? now;

  const storedCursor = status?.basis === basis ? instantOf(stored?.handledUntil) : undefined;
  const knownCursor = previous?.basis === basis ? known?.handledUntil : undefined;
  const firstCursor = status ? (storedCursor ?? now) : createdAt;
  const handledUntil = previous ? Math.max(knownCursor ?? now, storedCursor ?? -Infinity) : firstCursor;

  // Another controller's status does not say what has run, so whatever was due is taken to have.
  const takingOver = status !== undefined && status.basis === undefined && !previous;
  const wasDue = takingOver && rule.runOnce && rule.series && nextRun(rule.series, createdAt, now) !== undefined;
  const used = Boolean(stored?.used || known?.used || wasDue);
  // It supersedes other schedules' runs on the same target, so it must not follow the rule to another.
  const lastRunAt = Math.max(
    (status?.basis === basis ? instantOf(stored?.lastFiredAt) : undefined) ?? -Infinity,
    (previous?.basis === basis ? known?.lastRunAt : undefined) ?? -Infinity,
  );
  return { ...rule, handledUntil, used, lastRunAt: Number.isFinite(lastRunAt) ? lastRunAt : undefined };
}

function instantOf(time: string | undefined): Instant | undefined {
  const instant = Date.parse(time ?? '');
  return Number.isNaN(instant) ? undefined : instant;
}
