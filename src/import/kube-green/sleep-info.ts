import * as z from 'zod';
import type { GroupKind } from '../objects/peer-object.js';

export const SLEEP_INFO: GroupKind = { group: 'kube-green.com', kind: 'SleepInfo' };

const text = z.string().optional();
const flag = z.boolean().optional();

const filters = z
  .array(
    z.strictObject({
      apiVersion: text,
      kind: text,
      name: text,
      matchLabels: z.record(z.string(), z.string().max(63)).optional(),
    }),
  )
  .max(100)
  .optional();

export const sleepInfoSchema = z.object({
  spec: z.strictObject({
    weekdays: z.string(),
    sleepAt: z.string(),
    wakeUpAt: text,
    timeZone: text,
    suspendDeployments: flag,
    suspendStatefulSets: flag,
    suspendCronJobs: flag,
    includeRef: filters,
    excludeRef: filters,
    patches: z
      .array(z.strictObject({ target: z.strictObject({ group: z.string(), kind: z.string() }), patch: z.string() }))
      .optional(),
  }),
  status: z.object({ operation: text }).optional(),
});

export type SleepInfoSpec = z.infer<typeof sleepInfoSchema>['spec'];
