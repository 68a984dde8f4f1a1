import * as z from 'zod';
import { commonStatus, time } from '../fields.js';

const stageWait = z.object({
  namespace: z.string(),
  direction: z.string().describe('wake or sleep.'),
  stage: z.int().describe('The stage that others wait for.'),
  target: z.string().optional().describe('One of its targets that is not ready, or has pods left.'),
  since: time.describe('When the wait began. stageTimeout counts from here.'),
});

export type StageWaitRecord = z.infer<typeof stageWait>;

const scaleUp = z.object({
  plannedAt: time.describe('When it was due.'),
  readyAt: time.describe('When the last of its targets was ready.'),
  secondsToReady: z.int().describe('How long that took, with any wait for earlier stages.'),
  target: z.string().describe('That target, as namespace/Kind/name.'),
  window: z.string().describe('The window whose leadTime applies to it.'),
});

export type ScaleUpRecord = z.infer<typeof scaleUp>;

export const statusSchema = commonStatus.extend({
  labelSelectors: z
    .array(z.string())
    .optional()
    .describe('The selectors that have labels. A patch that empties one makes the schedule invalid.'),
  gaveWay: z.int().optional().describe('On a fallback: how many of its targets it leaves to other schedules.'),
  scalableKinds: z.array(z.string()).optional().describe('The kinds that "*" stands for.'),
  waiting: z.array(stageWait).optional().describe('The stages that others are waiting for.'),
  scaleUps: z.array(scaleUp).optional().describe('The last few scheduled scale-ups, latest first.'),
  suggestedLeadTime: z
    .string()
    .optional()
    .describe('A leadTime that would have been enough for them, if theirs was not.'),
});
