import * as z from 'zod';
import type { CustomResourceDefinition, Draft, ObjectOf } from '../../../kube/index.js';
import { crdOf, defineKind } from '../../../runtime/index.js';
import { column, commonStatus, time } from '../fields.js';
import { wakeEvent } from '../wake-record/schema.js';

/** Each namespace has at most one report, and this is its name. */
export const REPORT_NAME = 'tidewheel';

const { timeZone, current, next } = commonStatus.shape;

const target = z.object({
  group: z.string().optional().describe('The API group of its kind.'),
  kind: z.string(),
  name: z.string(),
  stage: z.int().optional().describe('Default 0.'),
  gaveWay: z.boolean().optional().describe('The schedule is a fallback, and leaves this target to another.'),
  noLongerNamed: z.boolean().optional().describe('The schedule has stopped naming it, and still holds it.'),
});

export type ReportedTarget = z.infer<typeof target>;

const schedule = z.object({
  kind: z.enum(['ScalingSchedule', 'Scaler']),
  namespace: z.string(),
  name: z.string(),
  state: z.enum(['active', 'missingFinalizer', 'suspended', 'invalid', 'deleting']),
  fallback: z.boolean().optional(),
  current,
  next,
  spec: z.looseObject({}).optional().describe('The times and sizes of its spec. Absent while it is invalid.'),
  lastDeploy: wakeEvent.optional().describe('The last deploy here that its wakeOn applies to.'),
  lastRequest: wakeEvent.optional().describe('The last such request.'),
  targets: z.array(target).describe('The workloads in this namespace that it names or selects.'),
});

export type ReportedSchedule = z.infer<typeof schedule>;

const wait = z.object({
  schedule: z.string().describe('Kind/namespace/name.'),
  direction: z.string().describe('wake or sleep.'),
  stage: z.int().describe('The stage that others wait for.'),
  target: z.string().optional().describe('One of its targets that is not ready, or has pods left.'),
  since: time.describe('When the wait began.'),
});

const problem = z.object({
  schedule: z.string().optional().describe('Kind/namespace/name.'),
  reason: z.string().describe('As in a condition, such as TargetNotFound.'),
  message: z.string(),
  target: z.string().optional().describe('namespace/Kind/name, if it is about one target.'),
});

export type ReportedProblem = z.infer<typeof problem>;

export const reportStatus = z.object({
  updatedAt: time.optional().describe('When the operator last changed this report.'),
  scheduleNames: z.string().describe('The first few schedules, as namespace/name.'),
  targets: z.int().describe('How many workloads here they act on.'),
  held: z.int().describe('How many of those they hold now.'),
  gaveWay: z.int().describe('How many workloads here their fallbacks leave to other schedules.'),
  timeZone: timeZone.describe('The zone of the schedule whose change comes next.'),
  current: current.describe('What that schedule asks for now.'),
  next: next.describe('Its next change.'),
  namespace: z
    .object({
      override: z.string().optional().describe('The label tidewheel.dev/override.'),
      exclude: z.string().optional().describe('The label tidewheel.dev/exclude.'),
    })
    .describe('The labels of this Namespace that bear on sizes.'),
  schedules: z.array(schedule).describe('The schedules in other namespaces that reach this one.'),
  calendars: z
    .array(z.object({ name: z.string(), spec: z.looseObject({}) }))
    .optional()
    .describe('The Calendars that they name.'),
  waiting: z.array(wait).optional().describe('The stages here that others are waiting for.'),
  problems: z.array(problem).optional().describe('The first few things here that need attention.'),
  incomplete: z.boolean().optional().describe('Some schedules or targets did not fit, or could not be listed.'),
});

export type ReportStatus = z.infer<typeof reportStatus>;

export const ScalingReport = defineKind({
  group: 'tidewheel.dev',
  version: 'v1alpha1',
  kind: 'ScalingReport',
  plural: 'scalingreports',
  categories: ['tidewheel'],
  description: 'Tells a namespace what the schedules in other namespaces do to it. Only the operator writes it.',
  spec: z.object({}).optional(),
  status: reportStatus,
  printerColumns: [
    { name: 'Schedules', type: 'string', jsonPath: '.status.scheduleNames' },
    { name: 'Targets', type: 'integer', jsonPath: '.status.targets' },
    { name: 'Held', type: 'integer', jsonPath: '.status.held' },
    column.now,
    column.next,
    column.zone,
    { name: 'Problem', type: 'string', jsonPath: '.status.problems[0].reason' },
    { name: 'Updated', type: 'date', jsonPath: '.status.updatedAt' },
    { name: 'Gave way', type: 'integer', jsonPath: '.status.gaveWay', priority: 1 },
    { name: 'Override', type: 'string', jsonPath: '.status.namespace.override', priority: 1 },
    { name: 'Waiting for', type: 'string', jsonPath: '.status.waiting[0].target', priority: 1 },
    { name: 'Message', type: 'string', jsonPath: '.status.problems[0].message', priority: 1 },
  ],
});

export type ScalingReport = ObjectOf<typeof ScalingReport>;

/** A report is all status. Without that subresource, one request creates it whole. */
export function reportCrd(): Draft<CustomResourceDefinition> {
  const crd = crdOf(ScalingReport);
  for (const version of crd.spec.versions) delete version.subresources;
  return crd;
}
