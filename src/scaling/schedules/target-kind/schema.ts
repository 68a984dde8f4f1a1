import * as z from 'zod';
import type { ObjectOf } from '../../../kube/index.js';
import { defineKind, withRules } from '../../../runtime/index.js';
import { SIZE_POINTER } from '../../drivers/index.js';
import { column, replicaCount, shortName, stageNumber } from '../fields.js';

/** CEL runs only on the server, so each of these has a twin in the translation. */
export const COMPLAINT = {
  oneWay: 'give either switch or replicas',
  oneTest: 'give either a condition, or a path and what it equals',
  sizePath:
    'write a JSON pointer to a field under /spec or /metadata/annotations, such as /spec/state. Write a "/" in a key as ~1. It cannot lead into a list',
} as const;

const sizePath = withRules(z.string().max(400), {
  rule: `self.matches(r'${SIZE_POINTER.source}')`,
  message: COMPLAINT.sizePath,
}).describe('A JSON pointer under /spec or /metadata/annotations. Write a "/" in a key as ~1.');

const statusTest = withRules(
  z.object({
    condition: shortName.optional().describe('The type of a condition that is then True.'),
    path: z
      .string()
      .max(400)
      .regex(/^\/status(\/[^/]+)+$/, 'Write a JSON pointer under /status, such as /status/phase.')
      .optional(),
    equals: z.unknown().optional().describe('The text, number or boolean that is then at the path.'),
  }),
  { rule: 'has(self.condition) != has(self.path)', message: COMPLAINT.oneTest },
);

export const TargetKind = defineKind({
  group: 'tidewheel.dev',
  version: 'v1alpha1',
  kind: 'TargetKind',
  plural: 'targetkinds',
  scope: 'Cluster',
  categories: ['tidewheel'],
  description: 'Tells Tidewheel by which field a custom kind sleeps, and when it is ready.',
  spec: withRules(
    z.object({
      group: shortName.regex(
        /^[a-z0-9][-a-z0-9.]*$/,
        'Write the API group alone, with no version, such as example.com.',
      ),
      kind: shortName.regex(/^[A-Za-z][A-Za-z0-9-]*$/, 'Write the kind alone, such as Warehouse.'),
      switch: z
        .object({ path: sizePath, asleep: z.unknown().describe('The text, number or boolean that puts it to sleep.') })
        .optional()
        .describe('For a kind that only runs or sleeps.'),
      replicas: z
        .object({
          path: sizePath,
          default: replicaCount().optional().describe('The size if the field is absent. Default 1.'),
        })
        .optional()
        .describe('For a kind with a number of replicas.'),
      ready: statusTest.optional().describe('When it is ready. Absent, nothing waits for it.'),
      stopped: statusTest.optional().describe('When it has no pods left. Default for a switch: when it is not ready.'),
      stage: stageNumber.optional().describe('Its stage under kind: "*". Default 0.'),
    }),
    { rule: 'has(self.switch) != has(self.replicas)', message: COMPLAINT.oneWay },
  ),
  printerColumns: [
    { name: 'Group', type: 'string', jsonPath: '.spec.group' },
    { name: 'Kind', type: 'string', jsonPath: '.spec.kind' },
    column.age,
  ],
});

export type TargetKind = ObjectOf<typeof TargetKind>;
