// Zalando's schedules name no target. Each HPA that has one as a metric gets its value as a floor.

import * as z from 'zod';
import { parseQuantity } from '../../kube/index.js';
import { AUTOSCALER } from '../../scaling/drivers/index.js';
import { boundsOf } from '../../scaling/engine/index.js';
import { parseDuration, parseZone, TimeError } from '../../scaling/time/index.js';
import type { Context, Conversion } from '../conversion.js';
import { LeftOut, type Report } from '../finding.js';
import { type Floor, replaceFloors } from '../floors.js';
import { contentOf, type PeerObject, subjectOf } from '../objects/peer-object.js';
import { findToolDeployments } from '../objects/tool-deployment.js';
import { observed, ownSizeOf } from '../objects/workloads.js';
import { readSetting } from '../time/crontab.js';
import { type Defaults, type Step, scheduleSchema, stepsOf } from './steps.js';

const GROUP = 'zalando.org';
const KINDS = ['ScalingSchedule', 'ClusterScalingSchedule'];

const metric = z.object({
  object: z
    .object({
      describedObject: z.object({ apiVersion: z.string().optional(), kind: z.string(), name: z.string() }).optional(),
      target: z.object({ averageValue: z.union([z.number(), z.string()]).optional() }).optional(),
    })
    .optional(),
});

const autoscalerSchema = z.object({
  spec: z.object({ metrics: z.array(metric).optional(), behavior: z.unknown().optional() }),
});

/** Finds a schedule by its subject. Undefined for one that is missing, or has been left out. */
type Schedules = (subject: string) => readonly Step[][] | undefined;

export async function convertZalando(context: Context): Promise<Conversion> {
  const { objects, findings, now } = context;
  const defaults = await adapterDefaults(context);
  const listed = (
    await Promise.all(KINDS.map((kind) => objects.list({ group: GROUP, kind }, { optional: kind !== KINDS[0] })))
  ).flat();
  const bySubject = new Map(listed.map((object) => [subjectOf(object), object]));
  const known = new Map<string, ReturnType<Schedules>>();
  // Only a schedule that is used is read, so that nothing is reported of other teams' ClusterScalingSchedules.
  const schedules: Schedules = (subject) => {
    const object = bySubject.get(subject);
    if (object && defaults && !known.has(subject)) {
      const read = (report: Report): Step[][] =>
        stepsOf(contentOf(object, scheduleSchema, report), defaults, now, report);
      known.set(subject, findings.attempt(subject, read));
    }
    return known.get(subject);
  };

  const imported = new Set(listed.filter(({ isContext }) => !isContext).map(subjectOf));
  const unused = new Set(imported);
  const converted = (await objects.list(AUTOSCALER)).flatMap((object) => {
    const used = (contentOf(object, autoscalerSchema).spec.metrics ?? []).flatMap(
      (each) => scheduleOf(each, object) ?? [],
    );
    if (!used.some((key) => !object.isContext || imported.has(key))) return [];
    for (const key of used) unused.delete(key);
    return findings.attempt(subjectOf(object), (report) => convert(object, schedules, report)) ?? [];
  });
  for (const subject of unused)
    findings.add({ reason: objects.source === 'files' ? 'AutoscalerNotInFiles' : 'Unused', subject });
  return { assignments: converted.flatMap(({ assignments }) => assignments), stop: converted.map(({ stop }) => stop) };
}

/** The subject of the schedule that a metric names, if it names one of Zalando's. */
function scheduleOf({ object }: z.infer<typeof metric>, { metadata }: PeerObject): string | undefined {
  const { apiVersion = `${GROUP}/`, kind = '', name = '' } = object?.describedObject ?? {};
  if (!apiVersion.startsWith(`${GROUP}/`) || !KINDS.includes(kind)) return undefined;
  return subjectOf({ kind, metadata: { name, namespace: kind === KINDS[0] ? metadata.namespace : '' } });
}

function convert(
  object: PeerObject,
  schedules: Schedules,
  report: Report,
): ReturnType<typeof replaceFloors> | undefined {
  const { metrics = [], behavior } = contentOf(object, autoscalerSchema).spec;
  const seen = observed(AUTOSCALER, object);
  const { min = 1, max = 1 } = boundsOf(ownSizeOf(seen)) ?? {};
  const replaced: number[] = [];
  const floors = metrics.flatMap((each, index): Floor[] => {
    const key = scheduleOf(each, object);
    if (key === undefined) return [];
    const field = `spec.metrics[${index}]`;
    const entries = schedules(key);
    if (!entries) {
      report({ reason: 'ScheduleNotFound', field, detail: key });
      return [];
    }
    const perPod = readAverage(each.object?.target?.averageValue, `${field}.object.target`);
    replaced.push(index);
    const name = each.object?.describedObject?.name.slice(0, 60) ?? '';
    return entries.flatMap((steps) =>
      floorsOf(steps, name, (value) => Math.min(Math.ceil((value * 1000) / perPod), max), min),
    );
  });
  if (replaced.length === 0) return undefined;
  const isAll = replaced.length === metrics.length;
  if (isAll && behavior) report({ reason: 'NoEquivalent', field: 'spec.behavior' });
  const list = { pointer: '/spec/metrics', identity: '/object/describedObject', items: metrics, replaced };
  return replaceFloors({ object, seen, resource: 'hpa', ...list, otherwise: isAll ? min : undefined }, floors);
}

/** Of the steps that come to the same number of pods, only the widest is needed. None is at or below the HPA's min. */
function floorsOf(steps: readonly Step[], name: string, podsFor: (value: number) => number, min: number): Floor[] {
  const widest = new Map(steps.map((step) => [podsFor(step.value), step]));
  const [highest] = widest.keys();
  return [...widest]
    .filter(([replicas]) => replicas > min)
    .map(([replicas, { zone, times }]) => ({
      name: replicas === highest ? name : `${name}-ramp-${replicas}`,
      zone,
      times,
      replicas,
    }));
}

/** In thousandths, as the HPA counts. */
function readAverage(value: string | number | undefined, field: string): number {
  if (value === undefined) throw new LeftOut({ reason: 'OtherFormula', field });
  try {
    const average = Number(parseQuantity(value, 'milli'));
    if (average > 0) return average;
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
  }
  throw new LeftOut({
    reason: 'Unreadable',
    field: `${field}.averageValue`,
    value: String(value),
    detail: 'It must be a quantity above zero.',
  });
}

async function adapterDefaults(context: Context): Promise<Defaults | undefined> {
  const [adapter] = await findToolDeployments(context, /kube-metrics-adapter[^/]*$/);
  if (!adapter) context.findings.add({ reason: 'ToolNotFound' });
  const flag = <T>(name: string, usual: string, read: (text: string) => T): T =>
    readSetting(`--scaling-schedule-${name}`, adapter?.flags.get(`scaling-schedule-${name}`) ?? usual, read);
  return context.findings.attempt(adapter ? subjectOf(adapter.object) : '', () => ({
    zone: flag('default-time-zone', context.defaultZone?.name ?? 'Europe/Berlin', parseZone),
    ramp: flag('default-scaling-window', '10m', parseDuration),
    rampSteps: flag('ramp-steps', '10', (text) => {
      if (/^[1-9]\d{0,2}$/.test(text)) return Number(text);
      throw new TimeError('It must be a number from 1 to 999.');
    }),
  }));
}
