import * as z from 'zod';
import type { ObjectOf } from '../../../kube/index.js';
import { type CelRule, defineKind, listMap, withRules } from '../../../runtime/index.js';
import {
  column,
  MAX_TARGETS,
  namespaceName,
  objectName,
  replicaCount,
  shortName,
  stageNumber,
  suspend,
  zoneName,
} from '../fields.js';
import {
  DATE_TIME,
  DAYS,
  DURATION,
  FIVE_FIELDS,
  matches,
  RELATIVE_SIZE,
  TIME_OF_DAY,
  WEEKDAY_IF_ANY,
} from '../validation/patterns.js';
import { namesKnownKind, onSpecChange, zoneRule } from '../validation/server-rules.js';
import { BUILT_IN_KINDS } from '../validation/target-kinds.js';
import { statusSchema } from './status-schema.js';

export const SCHEDULE_FINALIZER = 'tidewheel.dev/restore';
export const MAX_PERCENT = 10_000;

/** CEL runs only on the server, so each of these has a twin in the translation, for files. */
export const COMPLAINT = {
  nameOrSelector: 'give a name or a selector, and not both. The selector {} is all',
  anyKind: 'kind "*" takes a selector, and no name or apiVersion. The selector {} is all',
  oneNamespace: 'give a namespace or a namespaceSelector, and not both',
  values: 'In and NotIn need values; Exists and DoesNotExist take none',
  oneSize: 'give either replicas, or atLeast, or minReplicas and/or maxReplicas',
  relativeSize: `write a number with no quotes, original, or a whole percentage from 0% to ${MAX_PERCENT}%`,
  orderedBounds: 'maxReplicas is below minReplicas. Raise it, or leave it out',
  emptyNamespace: 'the namespace is empty. Name one, or leave it out for the schedule’s own',
} as const;

const requirement = withRules(
  z.object({
    key: z.string().min(1).max(317),
    operator: z.enum(['In', 'NotIn', 'Exists', 'DoesNotExist']),
    values: z.array(z.string().max(63)).max(500).optional(),
  }),
  {
    rule: "(self.operator in ['In', 'NotIn']) == (has(self.values) && size(self.values) > 0)",
    message: COMPLAINT.values,
  },
);

const selector = z.strictObject({
  matchLabels: z.record(z.string(), z.string().max(63)).optional(),
  matchExpressions: z.array(requirement).max(50).optional(),
});

export const scheduleTarget = withRules(
  z.strictObject({
    apiVersion: shortName.optional().describe('Needed for kinds that are not built in.'),
    kind: shortName.describe('A kind that can be scaled, or "*" for all of them except Job and DaemonSet.'),
    name: objectName.optional(),
    selector: selector.optional().describe('Selects by labels; {} is all.'),
    namespace: namespaceName.optional().describe('Default: the schedule’s own.'),
    namespaceSelector: selector.optional().describe('Selects namespaces by labels; {} is all.'),
    stage: stageNumber
      .optional()
      .describe('Lower stages wake first and sleep last. The label tidewheel.dev/stage beats this.'),
  }),
  { rule: 'has(self.name) != has(self.selector)', message: COMPLAINT.nameOrSelector },
  { rule: "self.kind != '*' || !(has(self.name) || has(self.apiVersion))", message: COMPLAINT.anyKind },
  { rule: '!(has(self.__namespace__) && has(self.namespaceSelector))', message: COMPLAINT.oneNamespace },
);

const sizeFields = {
  replicas: withRules(z.union([replicaCount(), z.string().max(20)]), {
    rule: `type(self) == int || ${matches('self', RELATIVE_SIZE)}`,
    message: COMPLAINT.relativeSize,
  })
    .optional()
    .describe('A number, original, or a percentage of the original. Under an HPA it is a floor. 0 is asleep.'),
  atLeast: replicaCount(1).optional().describe('A floor that lowers nothing.'),
  minReplicas: replicaCount().optional().describe('The HPA’s min. With no HPA, the least that the original counts as.'),
  maxReplicas: replicaCount(1).optional().describe('The HPA’s max. With no HPA, the most that the original counts as.'),
};

const sizeRules: CelRule[] = [
  {
    rule: '[has(self.replicas), has(self.atLeast), has(self.minReplicas) || has(self.maxReplicas)].exists_one(given, given)',
    message: COMPLAINT.oneSize,
  },
  {
    rule: '!has(self.minReplicas) || !has(self.maxReplicas) || self.minReplicas <= self.maxReplicas',
    message: COMPLAINT.orderedBounds,
  },
];

const timeOfDay = withRules(z.string().max(40), {
  rule: matches('self', TIME_OF_DAY),
  message: 'write 24-hour time, as "9:00", "19:00" or "19:00:30", or with a weekday, as "Fri 19:00"',
});

const crontab = z.string().min(1).max(200);

const duration = withRules(z.string().max(40), {
  rule: matches('self', DURATION),
  message: 'write a number and a unit, such as 90s, 5m or 1h30m',
});

const window = withRules(
  z.object({
    name: shortName.describe('Unique within this schedule.'),
    start: timeOfDay.optional().describe('Daily as 09:00, or weekly as Fri 19:00. Included.'),
    end: timeOfDay.optional().describe('Not included. Before start, it is on the next day.'),
    opens: crontab.optional().describe('In place of start: five cron fields, such as "0 9 * * MON-FRI".'),
    closes: crontab.optional().describe('In place of end. It is open while opens has run later than closes.'),
    days: z
      .string()
      .max(100)
      .optional()
      .describe('The days on which it opens: Mon-Fri, "Mon, Wed", Workdays, RestDays.'),
    daysOfMonth: z
      .array(z.int().min(-31).max(31))
      .max(62)
      .optional()
      .describe('Narrows days, counting among the days that match: 1 is the first, -1 the last.'),
    from: z.string().max(40).optional().describe('A date or date-time. Beside start and end, it bounds them.'),
    until: z.string().max(40).optional().describe('A date or date-time, not included.'),
    ...sizeFields,
    priority: z.int().min(-1e9).max(1e9).optional().describe('Only the open windows of the highest count. Default 0.'),
    leadTime: duration
      .optional()
      .describe(
        'Adds capacity this much earlier. A window that raises the size opens early, and one that lowers it ends early.',
      ),
    rampUp: duration
      .optional()
      .describe(
        'Moves to the window’s size in even steps over this long: before it opens if it raises the size, and after it opens if it lowers it.',
      ),
    rampDown: duration
      .optional()
      .describe(
        'Moves back in even steps over this long: after the window closes if it raises the size, and before it closes if it lowers it.',
      ),
  }),
  ...sizeRules,
  { rule: 'has(self.start) == has(self.end)', message: 'give both start and end' },
  { rule: 'has(self.opens) == has(self.closes)', message: 'give both opens and closes' },
  {
    rule: '!has(self.opens) || !(has(self.start) || has(self.days) || has(self.daysOfMonth))',
    message: 'opens and closes already say when the window is open. Remove start, end, days and daysOfMonth',
  },
  {
    rule: '!has(self.start) || !has(self.end) || self.start != self.end',
    message: 'start and end are the same. For a window that is always open, write 00:00 and 24:00',
  },
  {
    rule: 'has(self.start) || has(self.end) || has(self.opens) || has(self.closes) || has(self.days) || has(self.daysOfMonth) || has(self.from) || has(self.until)',
    message: 'the window has no time. Give it start and end, opens and closes, or from and until',
  },
);

const wakeFor = duration.describe('How long it then stays awake.');
const ignored = z.array(z.string().min(1).max(200)).max(50).optional();

const wakeOn = z.object({
  deploy: z
    .object({ for: wakeFor })
    .optional()
    .describe('Wakes when a target is created, or its pod template changes, while it should be asleep.'),
  request: z
    .object({
      for: wakeFor,
      services: selector.optional().describe('The Services that wake it, by their labels. Default: all.'),
      ignore: z
        .object({
          paths: ignored.describe('Whole paths. A final * stands for any ending. Replaces the defaults.'),
          userAgents: ignored.describe('Parts of a User-Agent, in any case. Replaces the defaults.'),
        })
        .optional()
        .describe('HTTP requests that wake nothing. Default: those of common probes and scrapers.'),
    })
    .optional()
    .describe('Wakes when a sleeping target’s Service is called. It needs the waker.'),
});

const spec = z.object({
  timeZone: zoneName.describe('An IANA name, such as Europe/Berlin.'),
  calendar: shortName
    .optional()
    .describe('The Calendar that defines Workdays and RestDays. Default: Monday to Friday.'),
  targets: z.array(scheduleTarget).min(1).max(MAX_TARGETS).describe('What to scale.'),
  windows: listMap(z.array(window).max(200), 'name')
    .optional()
    .describe('When to scale, and to what. With none, the schedule only keeps fallbacks off its targets.'),
  otherwise: withRules(z.object(sizeFields), ...sizeRules)
    .optional()
    .describe('Sizes for when no window is open. Absent, targets get their originals.'),
  stageTimeout: duration.optional().describe('How long a stage waits for the one before it. Default 10m.'),
  wakeOn: wakeOn.optional().describe('What wakes the targets that it has at zero, one namespace at a time.'),
  fallback: z.boolean().optional().describe('Applies only to the targets that no other schedule names.'),
  suspend,
});

function windowRule(field: string, test: (value: string) => string, fix: string): CelRule {
  return {
    rule: `!has(self.spec.windows) || self.spec.windows.all(w, !has(w.${field}) || ${test(`w.${field}`)})`,
    message: `a window has a bad ${field} field. ${fix}`,
  };
}

function targetRule(passes: string, message: string): CelRule {
  return { rule: `self.spec.targets.all(t, ${passes})`, message };
}

const rules = onSpecChange(
  zoneRule,
  targetRule(
    `t.kind == '*' || ${namesKnownKind('t')}`,
    `a target’s kind is not a built-in kind that can be scaled. Write one of ${BUILT_IN_KINDS.join(', ')}, or give the apiVersion of a custom kind`,
  ),
  targetRule("!has(t.__namespace__) || t.__namespace__ != ''", `in a target, ${COMPLAINT.emptyNamespace}`),
  windowRule(
    'days',
    (days) => matches(days, DAYS),
    'Write days such as Mon-Fri or "Mon, Wed", or Workdays or RestDays',
  ),
  windowRule(
    'daysOfMonth',
    (days) => `(size(${days}) > 0 && !(0 in ${days}))`,
    'List days from 1 to 31, or from -1 to -31 to count from the end',
  ),
  ...['start', 'end'].map((field) =>
    windowRule(field, (time) => matches(time, WEEKDAY_IF_ANY), 'Write a weekday as in "Fri 19:00"'),
  ),
  ...['opens', 'closes'].map((field) =>
    windowRule(field, (text) => matches(text, FIVE_FIELDS), 'Write five cron fields, as in "30 9 * * MON-FRI"'),
  ),
  ...['from', 'until'].map((field) =>
    windowRule(
      field,
      (time) => matches(time, DATE_TIME),
      'Write a date that exists, as 2027-11-10 or 2027-11-10T23:00',
    ),
  ),
);

export const ScalingSchedule = defineKind({
  group: 'tidewheel.dev',
  version: 'v1alpha1',
  kind: 'ScalingSchedule',
  plural: 'scalingschedules',
  shortNames: ['schedule', 'schedules'],
  categories: ['tidewheel'],
  description: 'Holds workloads and their autoscalers at sizes that follow the clock and a calendar.',
  spec,
  status: statusSchema,
  rules,
  printerColumns: [
    column.ready,
    { name: 'Targets', type: 'integer', jsonPath: '.status.targets' },
    column.now,
    column.next,
    column.zone,
    column.age,
    {
      name: 'Capacity',
      type: 'string',
      jsonPath: '.status.conditions[?(@.type=="CapacityReady")].reason',
      priority: 1,
    },
    column.message,
  ],
});

export type ScalingSchedule = ObjectOf<typeof ScalingSchedule>;
