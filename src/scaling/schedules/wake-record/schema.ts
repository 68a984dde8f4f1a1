// What the operator and the waker tell each other about one schedule in one namespace. The operator writes the spec and
// the waker the status, so the waker reads no schedule, and its account can do no more than say that a request came.

import * as z from 'zod';
import type { ObjectOf } from '../../../kube/index.js';
import { defineKind } from '../../../runtime/index.js';
import { time } from '../fields.js';

const labels = z.record(z.string(), z.string());

/** `explain` prints the subject, so it has only the characters of a name. */
export const wakeEvent = z.object({
  at: time.max(40).describe('The wake lasts from then, for as long as the schedule says.'),
  subject: z
    .string()
    .max(320)
    .regex(/^[A-Za-z0-9./:_-]*$/)
    .describe('The workload that was deployed, or the Service that was called, as Kind/name.'),
});

export type WakeEvent = z.infer<typeof wakeEvent>;

const workload = z.object({
  group: z.string().optional().describe('The API group of its kind.'),
  kind: z.string(),
  name: z.string(),
  uid: z.string(),
  template: z.string().describe('A checksum of its pod template. Another one means a deploy.'),
  podLabels: labels.optional().describe('The labels of its pods, by which its Services are found.'),
  hasMoreLabels: z.boolean().optional().describe('It has no pod template, so only some of those labels are known.'),
  state: z
    .enum(['asleep', 'starting', 'awake', 'stopped'])
    .optional()
    .describe('It is asleep from when it is due at zero. No request would wake one that is stopped.'),
  sleepsSoon: z.boolean().optional().describe('The waker joins its Services, to see whether they are in use.'),
  cause: z.string().optional().describe('Why it is still starting, as a reason of the condition CapacityReady.'),
});

export type RecordedWorkload = z.infer<typeof workload>;

const requirement = z.object({ key: z.string(), operator: z.string(), values: z.array(z.string()).optional() });

const request = z.object({
  forSeconds: z.int(),
  services: z.object({ matchLabels: labels.optional(), matchExpressions: z.array(requirement).optional() }).optional(),
  ignore: z.object({ paths: z.array(z.string()).optional(), userAgents: z.array(z.string()).optional() }).optional(),
});

export const WakeRecord = defineKind({
  group: 'tidewheel.dev',
  version: 'v1alpha1',
  kind: 'WakeRecord',
  plural: 'wakerecords',
  description: 'The last deploy and request for a schedule with wakeOn, in one namespace. Only Tidewheel writes it.',
  spec: z.object({
    schedule: z.string().describe('Kind/namespace/name.'),
    request: request.optional().describe('The schedule’s wakeOn.request.'),
    workloads: z.array(workload).describe('The schedule’s targets in this namespace.'),
    lastDeploy: wakeEvent.optional(),
  }),
  status: z.object({
    observedGeneration: z.int().optional().describe('A waker has joined every Service that this generation needs.'),
    error: z.string().max(1024).optional().describe('Why a waker could not join one.'),
    lastRequest: wakeEvent.optional(),
  }),
  printerColumns: [
    { name: 'Schedule', type: 'string', jsonPath: '.spec.schedule' },
    { name: 'Deploy', type: 'date', jsonPath: '.spec.lastDeploy.at' },
    { name: 'Request', type: 'date', jsonPath: '.status.lastRequest.at' },
    { name: 'Called', type: 'string', jsonPath: '.status.lastRequest.subject' },
  ],
});

export type WakeRecord = ObjectOf<typeof WakeRecord>;
