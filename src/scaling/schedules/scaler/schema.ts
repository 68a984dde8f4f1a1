import * as z from 'zod';
import type { ObjectOf } from '../../../kube/index.js';
import { defineKind, withRules } from '../../../runtime/index.js';
import {
  column,
  commonStatus,
  MAX_TARGETS,
  namespaceName,
  objectName,
  optionalZone,
  replicaCount,
  suspend,
} from '../fields.js';
import { onSpecChange, zoneRule } from '../validation/server-rules.js';

export const SCALER_FINALIZER = 'scalers.api.scaler.com/finalizer';

export const listedDeployment = z.strictObject({
  name: objectName,
  namespace: namespaceName.optional().describe('Default: the Scaler’s own.'),
});

const spec = withRules(
  z.object({
    start: z.int().min(0).max(23).describe('The hour at which the window opens.'),
    end: z.int().min(0).max(24).describe('The hour at which it closes. Below start, it closes the next day.'),
    replicas: replicaCount().describe('The size inside the window.'),
    deployments: z.array(listedDeployment).max(MAX_TARGETS).describe('The Deployments to scale.'),
    timeZone: optionalZone,
    suspend,
  }),
  {
    rule: 'self.start != self.end',
    message: 'start and end are the same hour. For the whole day, write start: 0 and end: 24',
  },
);

const status = commonStatus.extend({
  status: z.string().optional().describe('Pending, Scaled, Restored or Failed.'),
  inheritedOriginals: z
    .array(z.object({ namespace: z.string(), name: z.string(), replicas: replicaCount() }))
    .optional()
    .describe('Originals that the earlier controller kept, until each can be moved to its Deployment.'),
});

export const Scaler = defineKind({
  group: 'api.scaler.com',
  version: 'v1',
  kind: 'Scaler',
  plural: 'scalers',
  categories: ['tidewheel'],
  description: 'Holds Deployments at one size between two hours of each day, and then gives their own sizes back.',
  spec,
  status,
  rules: onSpecChange(zoneRule),
  printerColumns: [
    { name: 'Status', type: 'string', jsonPath: '.status.status' },
    column.age,
    column.ready,
    column.next,
    column.zone,
    column.message,
  ],
});

export type Scaler = ObjectOf<typeof Scaler>;
