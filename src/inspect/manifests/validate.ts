import * as z from 'zod';
import type { DefinedKind } from '../../runtime/index.js';
import { outlineOf, strayFields } from '../../scaling/schedules/index.js';
import type { InputProblem } from '../input.js';
import { entriesAsWritten, type ManifestDocument } from './documents.js';

const SUBDOMAIN = /^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$/;
const KEY = /^([a-z0-9]([-a-z0-9.]{0,251}[a-z0-9])?\/)?[a-zA-Z0-9]([-\w.]{0,61}[a-zA-Z0-9])?$/;
const LABEL_CHARACTERS = 'at most 63 letters, digits, "-", "_" and ".", with a letter or digit at each end';

const key = z.string().regex(KEY);
export const metadataSchema = z.object({
  name: z.string().max(253).regex(SUBDOMAIN, 'Write lower-case letters, digits, "-" and ".", such as office-hours.'),
  namespace: z
    .string()
    .regex(/^([a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?)?$/, 'Write lower-case letters, digits and "-".')
    .optional(),
  labels: z
    .record(key, z.string().regex(/^([a-zA-Z0-9]([-\w.]{0,61}[a-zA-Z0-9])?)?$/, `Write ${LABEL_CHARACTERS}.`))
    .optional(),
  annotations: z.record(key, z.string()).optional(),
});

const METADATA_FIELDS =
  `name namespace labels annotations generateName uid resourceVersion generation selfLink finalizers
  creationTimestamp deletionTimestamp deletionGracePeriodSeconds ownerReferences managedFields`.split(/\s+/);

type Validator = (document: ManifestDocument) => InputProblem[];

const validators = new Map<DefinedKind, Validator>();

/** Checks what the API server checks by the kind's schema. Its CEL rules have their twins in the translation. */
export function validate(kind: DefinedKind, document: ManifestDocument): InputProblem[] {
  const validator = validators.get(kind) ?? validatorFor(kind);
  validators.set(kind, validator);
  return validator(document);
}

function validatorFor(kind: DefinedKind): Validator {
  const schema = z.object({ metadata: metadataSchema, spec: kind.definition.spec });
  const { properties } = outlineOf(kind);
  const metadataOutline = { properties: Object.fromEntries(METADATA_FIELDS.map((name) => [name, {}])) };
  // A status that was exported along with the object is dropped on the way in.
  const outline = {
    properties: { ...properties, metadata: metadataOutline, ...(properties?.status && { status: {} }) },
  };
  return (document) => {
    const strays = [...strayFields(document.value, outline, entriesAsWritten)];
    return [
      ...strays.map(({ path, complaint }) => document.problemAt(path, complaint)),
      ...schemaProblems(document, schema),
    ];
  };
}

export function schemaProblems(document: ManifestDocument, schema: z.ZodType): InputProblem[] {
  const issues = schema.safeParse(document.value, { reportInput: true }).error?.issues ?? [];
  // `strayFields` reports each unknown field on its own line.
  const others = issues.filter(({ code }) => code !== 'unrecognized_keys');
  return others.map((issue) => document.problemAt(issue.path, complaintOf(issue)));
}

const TYPE_NAMES: Readonly<Record<string, string>> = {
  string: 'text',
  number: 'a whole number',
  int: 'a whole number',
  boolean: 'true or false',
  array: 'a list',
  object: 'a set of fields',
  record: 'a set of fields',
};

function show(value: unknown): string {
  if (typeof value === 'object' && value !== null) return Array.isArray(value) ? 'A list' : 'A set of fields';
  const text = typeof value === 'string' ? JSON.stringify(value) : String(value);
  return text.length > 60 ? `${text.slice(0, 60)}…` : text;
}

function complaintOf(issue: z.core.$ZodIssue): string {
  const { input } = issue;
  if (input === undefined && issue.code !== 'invalid_key') return 'This field is required. Add it.';
  switch (issue.code) {
    case 'invalid_type':
      return `${show(input)} is not ${TYPE_NAMES[issue.expected] ?? issue.expected}. ${typeFix(issue.expected, input)}`;
    case 'invalid_union': {
      // A number or a word. The branch for the value's own type has the complaint that fits.
      const [first] = issue.errors[typeof input === 'string' ? 1 : 0] ?? [];
      return first ? complaintOf({ ...first, input } as z.core.$ZodIssue) : issue.message;
    }
    case 'too_big':
      return limitComplaint(input, 'at most', issue.maximum);
    case 'too_small':
      return limitComplaint(input, 'at least', issue.minimum);
    case 'invalid_value':
      return `${show(input)} is not allowed. Write one of ${issue.values.join(', ')}.`;
    case 'invalid_key':
      return `This is not a valid key. After an optional prefix such as example.com/, write ${LABEL_CHARACTERS}.`;
    default:
      return `${show(input)} is not allowed. ${issue.message}`;
  }
}

function typeFix(expected: string, input: unknown): string {
  if (expected === 'string' && typeof input === 'boolean') {
    return 'Put it in quotes: YAML reads on, off, yes, no, y and n as true or false.';
  }
  if (expected === 'string') return typeof input === 'number' ? 'Put it in quotes.' : 'Write one value, in quotes.';
  if (expected === 'array') return 'Put "- " before each item, or [ ] around them.';
  if (expected === 'object' || expected === 'record') return 'Write each as "name: value", and check the indentation.';
  return expected === 'boolean' ? 'Write one of them, with no quotes.' : 'Write digits alone, with no quotes.';
}

function limitComplaint(input: unknown, side: string, limit: number | bigint): string {
  if (Array.isArray(input)) return `The list has ${input.length} items. Give it ${side} ${limit}.`;
  if (typeof input === 'string') return `${show(input)} has ${input.length} characters. Write ${side} ${limit}.`;
  return `${show(input)} is out of range. Write ${side} ${limit}.`;
}
