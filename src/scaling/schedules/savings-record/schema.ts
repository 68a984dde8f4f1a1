import * as z from 'zod';
import type { CustomResourceDefinition, Draft, ObjectOf } from '../../../kube/index.js';
import { crdOf, defineKind } from '../../../runtime/index.js';
import { DAY, formatInstant, type Instant } from '../../time/index.js';
import { time } from '../fields.js';

export const DAYS_KEPT = 400;

const status = z.object({
  recordedUntil: time.describe('Nothing before this time is added again.'),
  holding: z
    .string()
    .optional()
    .describe('A checksum of what was saving or adding replicas at recordedUntil. Absent if nothing was.'),
  gaps: z
    .array(z.object({ from: time, until: time }))
    .optional()
    .describe('The times of this day for which the sizes are unknown.'),
  namespaces: z.int().describe('How many rows there are.'),
  labelKeys: z.array(z.string()).optional().describe('The Namespace labels whose values end each row.'),
  rows: z
    .array(z.string())
    .describe(
      'One for each namespace, with commas between: its name; replica-hours saved, and added; net hours saved of ' +
        'CPU, GiB and GPU; "capped"; the kinds whose requests are unknown; a value for each of labelKeys.',
    ),
});

export type SavingsStatus = z.infer<typeof status>;

export const SavingsRecord = defineKind({
  group: 'tidewheel.dev',
  version: 'v1alpha1',
  kind: 'SavingsRecord',
  plural: 'savingsrecords',
  // It has no category, since `kubectl get tidewheel` must work for a team that may not read these.
  scope: 'Cluster',
  description: 'What one operator saved on one UTC day. Only that operator writes it. Read it with tidewheel savings.',
  spec: z.object({}).optional(),
  status,
  printerColumns: [
    { name: 'Namespaces', type: 'integer', jsonPath: '.status.namespaces' },
    { name: 'Recorded until', type: 'string', jsonPath: '.status.recordedUntil' },
    { name: 'First gap', type: 'string', jsonPath: '.status.gaps[0].from' },
  ],
});

export type SavingsRecord = ObjectOf<typeof SavingsRecord>;

/** A record is all status. Without that subresource, one request creates it whole. */
export function savingsRecordCrd(): Draft<CustomResourceDefinition> {
  const crd = crdOf(SavingsRecord);
  for (const version of crd.spec.versions) delete version.subresources;
  return crd;
}

/** The start of the UTC day. */
export function startOfDay(instant: Instant): Instant {
  return Math.floor(instant / DAY) * DAY;
}

/** Such as `2027-01-04`. */
export function formatDay(instant: Instant): string {
  return formatInstant(instant).slice(0, 10);
}

/** `2027-01-04` or, from an operator that has only some namespaces, `2027-01-04.RECORDER`. */
export function recordName(day: Instant, recorder: string | undefined): string {
  return recorder === undefined ? formatDay(day) : `${formatDay(day)}.${recorder}`;
}

export function parseRecordName(name: string): { day: Instant; recorder: string | undefined } | undefined {
  const [, date, recorder] = /^(\d{4}-\d\d-\d\d)(?:\.(.+))?$/.exec(name) ?? [];
  const day = Date.parse(`${date}T00:00:00Z`);
  return Number.isNaN(day) || formatDay(day) !== date ? undefined : { day, recorder };
}
