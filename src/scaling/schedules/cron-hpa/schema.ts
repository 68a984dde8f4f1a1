import * as z from 'zod';
import type { ObjectOf } from '../../../kube/index.js';
import { defineKind, listMap, withRules } from '../../../runtime/index.js';
import { column, commonStatus, objectName, optionalZone, replicaCount, shortName, suspend, time } from '../fields.js';
import { matches, SPACE, WORD } from '../validation/patterns.js';
import { namesKnownKind, onSpecChange, zoneRule } from '../validation/server-rules.js';

const expression = z.string().min(1).max(256);

const FIVE_FIELDS = `${WORD}(${SPACE}+${WORD}){4}`;
const IS_DESCRIPTOR = matches('self', `^${SPACE}*@`);
const DESCRIPTOR = String.raw`(?is)^${SPACE}*@(yearly|annually|monthly|weekly|daily|midnight|hourly|every${SPACE}+\d.*)${SPACE}*$`;

const schedule = withRules(
  expression,
  {
    rule: matches('self', `^${SPACE}*(@|${FIVE_FIELDS})`),
    message:
      'write six fields: second, minute, hour, day of month, month and day of week, as in "0 30 9 * * MON-FRI", or a descriptor such as @daily',
  },
  {
    rule: `!${IS_DESCRIPTOR} || ${matches('self', DESCRIPTOR)}`,
    message: 'write @yearly, @monthly, @weekly, @daily, @hourly, or @every and a duration, as in "@every 15m"',
  },
  {
    rule: `${IS_DESCRIPTOR} || !${matches('self', `^${SPACE}*${FIVE_FIELDS}${SPACE}*$`)} || ${matches('self', `(^|,|${SPACE})/`)}`,
    message:
      'five fields are ambiguous. Put "0 " before a crontab line, or " *" after one that begins with the seconds',
    messageExpression: `'five fields are ambiguous. Write "0 ' + self + '" if it is a crontab line, or "' + self + ' *" if it begins with the seconds'`,
  },
);

const rule = z.object({
  name: shortName.describe('Unique within this object.'),
  schedule: schedule.describe(
    'Second, minute, hour, day of month, month and day of week, or a descriptor such as @daily.',
  ),
  targetSize: replicaCount().describe('The size to set.'),
  runOnce: z
    .boolean()
    .optional()
    .describe('Runs until it has succeeded once. After an edit of the rule, it runs once more.'),
});

const crons = withRules(listMap(z.array(rule).max(200), 'name'), {
  // The list type refuses any duplicate. This rule adds the fix, while comparing each pair stays cheap.
  rule: 'size(self) > 60 || self.all(a, self.exists_one(b, a.name == b.name))',
  message: 'two cron rules have the same name. Give each its own',
});

const spec = z.object({
  scaleTargetRef: z
    .object({ apiVersion: shortName.optional(), kind: shortName, name: objectName })
    .describe('An HPA, or anything with a /scale subresource, in this namespace.'),
  crons: crons.describe('The cron rules.'),
  excludeDates: z
    .array(expression)
    .max(1000)
    .optional()
    .describe('A run is skipped when its instant matches one of these six-field expressions.'),
  timeZone: optionalZone,
  suspend,
});

const ruleStatus = z.object({
  name: z.string(),
  hash: z.string().describe('Of the cron rule’s spec.'),
  handledUntil: time.describe('No run at or before this instant is still to be applied.'),
  used: z.boolean().optional().describe('A runOnce rule that will not run again.'),
  lastFiredAt: time.optional(),
  lastSkippedAt: time.optional().describe('The last run that was reported as skipped by excludeDates.'),
});

export type CronRuleStatus = z.infer<typeof ruleStatus>;

export const CronHPA = defineKind({
  group: 'cce.baidubce.com',
  version: 'v1',
  kind: 'CronHPA',
  plural: 'cronhpas',
  categories: ['tidewheel'],
  description: 'Sets the size of a workload, or the bounds of its HPA, at the instants of cron expressions.',
  spec,
  status: commonStatus.extend({
    basis: z.string().optional().describe('A hash of the zone, target and exclusions to which status.jobs applies.'),
    jobs: z.array(ruleStatus).optional(),
  }),
  rules: onSpecChange(zoneRule, {
    rule: namesKnownKind('self.spec.scaleTargetRef'),
    message:
      'spec.scaleTargetRef.kind is not a built-in kind that can be scaled. Write Deployment, StatefulSet or HorizontalPodAutoscaler, or give the apiVersion of a custom kind',
  }),
  printerColumns: [
    { name: 'Target', type: 'string', jsonPath: '.spec.scaleTargetRef.name' },
    column.ready,
    { ...column.now, name: 'Last' },
    column.next,
    column.zone,
    column.age,
    column.message,
  ],
});

export type CronHPA = ObjectOf<typeof CronHPA>;
