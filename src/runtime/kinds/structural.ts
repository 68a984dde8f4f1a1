import type * as z from 'zod';
import { RULE_PREFIX } from './markers.js';

interface Schema {
  type?: string;
  format?: string;
  pattern?: string;
  enum?: unknown[];
  properties?: Record<string, Schema>;
  additionalProperties?: Schema | boolean;
  items?: Schema;
  anyOf?: Schema[];
  oneOf?: Schema[];
  allOf?: Schema[];
  [keyword: string]: unknown;
}

const KEPT = new Set([
  ...['type', 'description', 'title', 'default', 'example', 'enum', 'nullable', 'required'],
  ...['minimum', 'maximum', 'exclusiveMinimum', 'exclusiveMaximum', 'multipleOf'],
  ...['minLength', 'maxLength', 'minItems', 'maxItems', 'minProperties', 'maxProperties'],
]);
const SERVER_FORMATS = new Set(['date', 'date-time', 'uuid', 'email', 'uri', 'hostname', 'ipv4', 'ipv6', 'byte']);
const NOT_IN_GO = /\(\?<?[=!]|\\[1-9]/;

/** The OpenAPI subset that a CRD takes: every node has one type, and nothing refers to another. */
export function structuralSchema(schema: z.ZodType, path: string): Schema {
  const json: unknown = schema.toJSONSchema({ target: 'openapi-3.0', io: 'input' });
  const root = json as Schema & { definitions?: Record<string, Schema> };

  const convert = (node: Schema, at: string, ancestors: readonly unknown[]): Schema => {
    const { $ref, ...rest } = mergeAllOf(node);
    if ($ref === undefined) return convertNode(rest, at, (child, step) => convert(child, at + step, ancestors));
    const target = root.definitions?.[String($ref).replace('#/definitions/', '')];
    if (!target || ancestors.includes($ref)) refuse(at, 'contains itself', 'Use preserveUnknown() there');
    return convert({ ...target, ...rest }, at, [...ancestors, $ref]);
  };
  return convert(root, path, []);
}

/** zod uses `allOf` around references, and for a string with several patterns. The patterns stay in it. */
function mergeAllOf({ allOf = [], ...node }: Schema): Schema {
  const isPattern = (part: Schema): boolean => part.pattern !== undefined;
  const patterns = allOf.filter(isPattern).map(({ pattern }) => ({ pattern }));
  const parts = allOf.filter((part) => !isPattern(part)).map(mergeAllOf);
  return Object.assign(patterns.length > 0 ? { allOf: patterns } : {}, ...parts, node);
}

function convertNode(source: Schema, at: string, convert: (child: Schema, step: string) => Schema): Schema {
  const branches = source.anyOf ?? source.oneOf;
  const result: Schema = branches
    ? convertUnion(
        branches.map((branch) => convert(branch, '')),
        at,
      )
    : {};
  for (const [keyword, value] of Object.entries(source)) {
    if (KEPT.has(keyword) || keyword.startsWith('x-kubernetes-')) result[keyword] = value;
    if (keyword.startsWith(RULE_PREFIX)) {
      result['x-kubernetes-validations'] = [result['x-kubernetes-validations'] ?? [], value].flat();
    }
  }
  // zod bounds every integer by what JavaScript can count, which is noise in a CRD.
  if (result.minimum === Number.MIN_SAFE_INTEGER) delete result.minimum;
  if (result.maximum === Number.MAX_SAFE_INTEGER) delete result.maximum;
  if (source.items) result.items = convert(source.items, '[]');
  if (source.type === 'object') Object.assign(result, convertFields(source, convert));
  if (source.type === 'string') Object.assign(result, convertString(source, at));
  if (!result.type && !result['x-kubernetes-int-or-string']) result['x-kubernetes-preserve-unknown-fields'] = true;
  return result;
}

function convertFields(
  { properties = {}, additionalProperties: others }: Schema,
  convert: (child: Schema, step: string) => Schema,
): Schema {
  const fields = Object.entries(properties).map(([name, field]) => [name, convert(field, `.${name}`)]);
  if (fields.length === 0 && typeof others === 'object' && Object.keys(others).length > 0) {
    return { additionalProperties: convert(others, '.*') };
  }
  return {
    ...(fields.length > 0 && { properties: Object.fromEntries(fields) }),
    ...(others && { 'x-kubernetes-preserve-unknown-fields': true }),
  };
}

function convertString({ format, pattern, allOf }: Schema, at: string): Schema {
  if (format && SERVER_FORMATS.has(format) && !allOf) return { format };
  const patterns = [pattern, ...(allOf ?? []).map((part) => part.pattern)];
  const unusable = patterns.find((candidate) => candidate && NOT_IN_GO.test(candidate));
  if (unusable) {
    refuse(at, `has the pattern ${unusable}`, 'Go has no look-around or back-reference: use withRules() for those');
  }
  return { ...(pattern && { pattern }), ...(allOf && { allOf }) };
}

function convertUnion(branches: Schema[], at: string): Schema {
  const [first, ...others] = branches;
  if (first && others.length === 0) return first;
  if (branches.every((branch) => branch.enum && branch.type === first?.type)) {
    return { type: first?.type, enum: branches.flatMap((branch) => branch.enum) };
  }
  const integer = branches.find((branch) => branch.type === 'integer');
  const text = branches.find((branch) => branch.type === 'string');
  if (!integer || !text || branches.length > 2) {
    refuse(at, 'is a union', 'Use one object with optional fields, and withRules() to say which go together');
  }
  // Each limit applies only to values of its own type, so the two sets can share a node. An enum applies to both.
  const { type: _, enum: choices, ...limits } = { ...integer, ...text };
  if (choices) refuse(at, 'joins integers with an enum', 'Use z.string().regex() for the words');
  return { ...limits, anyOf: [{ type: 'integer' }, { type: 'string' }], 'x-kubernetes-int-or-string': true };
}

function refuse(at: string, problem: string, fix: string): never {
  throw new TypeError(`${at} ${problem}, which a CRD cannot express. ${fix}.`);
}
