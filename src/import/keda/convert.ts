import * as z from 'zod';
import { SCALED_OBJECT } from '../../scaling/drivers/index.js';
import { boundsOf } from '../../scaling/engine/index.js';
import type { Instant } from '../../scaling/time/index.js';
import type { Context, Conversion } from '../conversion.js';
import { LeftOut, type Report } from '../finding.js';
import { type Floor, replaceFloors } from '../floors.js';
import { contentOf, type PeerObject, subjectOf } from '../objects/peer-object.js';
import { observed, ownSizeOf } from '../objects/workloads.js';
import { readCronTrigger } from './trigger.js';

const count = z.int().min(0).optional();
const text = z.string().optional();

const withTriggers = z.object({ spec: z.object({ triggers: z.array(z.object({ type: z.string() })) }) });

const scaledObject = z.object({
  spec: z.strictObject({
    pollingInterval: count,
    fallback: z.unknown().optional(),
    scaleTargetRef: z.object({ name: z.string().min(1) }),
    minReplicaCount: count,
    maxReplicaCount: count,
    idleReplicaCount: count,
    cooldownPeriod: count,
    initialCooldownPeriod: count,
    advanced: z
      .object({
        scalingModifiers: z.object({ formula: text }).optional(),
        horizontalPodAutoscalerConfig: z.object({ behavior: z.unknown().optional() }).optional(),
      })
      .optional(),
    triggers: z.array(
      z.object({
        type: z.string(),
        name: text,
        metricType: text,
        metadata: z.record(z.string(), z.string()).optional(),
      }),
    ),
  }),
});

type Spec = z.infer<typeof scaledObject>['spec'];

/** In seconds. KEDA waits this long by default before it goes to zero. */
const USUAL_COOLDOWN = 300;

export async function convertKeda({ objects, findings, now }: Context): Promise<Conversion> {
  const hasCron = (object: PeerObject): boolean =>
    !object.isContext && contentOf(object, withTriggers).spec.triggers.some(({ type }) => type === 'cron');
  for (const job of (await objects.list({ group: 'keda.sh', kind: 'ScaledJob' }, { optional: true })).filter(hasCron))
    findings.add({ reason: 'NoEquivalent', subject: subjectOf(job), field: 'the cron trigger of a ScaledJob' });
  const converted = (await objects.list(SCALED_OBJECT))
    .filter(hasCron)
    .flatMap((object) => findings.attempt(subjectOf(object), (report) => convert(object, now, report)) ?? []);
  return { assignments: converted.flatMap(({ assignments }) => assignments), stop: converted.map(({ stop }) => stop) };
}

function convert(object: PeerObject, now: Instant, report: Report): ReturnType<typeof replaceFloors> {
  const { spec } = contentOf(object, scaledObject, report);
  if (spec.advanced?.scalingModifiers?.formula)
    throw new LeftOut({ reason: 'OtherFormula', field: 'spec.advanced.scalingModifiers' });
  const seen = observed(SCALED_OBJECT, object);
  const { min: idle = 0, max = 0, paused } = boundsOf(ownSizeOf(seen)) ?? {};
  if (paused || seen.details?.pinned) throw new LeftOut({ reason: 'Paused' });
  const least = seen.details?.activeMin || idle;

  const replaced = spec.triggers.flatMap(({ type }, index) => (type === 'cron' ? index : []));
  const floors = spec.triggers.flatMap(({ type, name, metricType = 'AverageValue', metadata = {} }, index): Floor[] => {
    if (type !== 'cron') return [];
    const field = `spec.triggers[${index}]`;
    if (metricType !== 'AverageValue') throw new LeftOut({ reason: 'OtherFormula', field: `${field}.metricType` });
    const { zone, times, desiredReplicas } = readCronTrigger(metadata, field, now, report);
    const replicas = Math.max(Math.min(Math.max(desiredReplicas, least), max), 1);
    return times.map((each) => ({ name: name?.slice(0, 60) || 'cron', zone, times: each, replicas }));
  });

  // A cpu or memory trigger never wakes a workload. So beside only those, it is the cron trigger that ends the night.
  const others = spec.triggers.filter(({ type }) => type !== 'cron');
  const sleepsBetween = idle === 0 && others.every(({ type }) => type === 'cpu' || type === 'memory');
  if (others.length > 0 && sleepsBetween && least === 0) report({ reason: 'NeedsMinReplicas' });
  if (sleepsBetween) reportCooldown(spec, report);
  if (others.length === 0 && spec.advanced?.horizontalPodAutoscalerConfig?.behavior)
    report({ reason: 'NoEquivalent', field: 'spec.advanced.horizontalPodAutoscalerConfig.behavior' });

  const otherwise = others.length === 0 || sleepsBetween ? idle : undefined;
  const list = { pointer: '/spec/triggers', identity: '/type', items: spec.triggers, replaced };
  return replaceFloors({ object, seen, resource: 'scaledobject.keda.sh', ...list, otherwise }, floors);
}

function reportCooldown({ cooldownPeriod = 0, initialCooldownPeriod }: Spec, report: Report): void {
  const reason = cooldownPeriod > USUAL_COOLDOWN ? 'LongCooldown' : 'Cooldown';
  if (cooldownPeriod > 0) report({ reason, field: 'spec.cooldownPeriod', value: `${cooldownPeriod}s` });
  if (initialCooldownPeriod) report({ reason: 'GracePeriod', field: 'spec.initialCooldownPeriod' });
}
