// The old tool's own Deployment, whose flags and variables are settings too.

import * as z from 'zod';
import { DEPLOYMENT, valueAt } from '../../scaling/drivers/index.js';
import type { Context, Kubectl } from '../conversion.js';
import type { Report } from '../finding.js';
import { contentOf, type PeerObject, type PeerObjects, subjectOf } from './peer-object.js';

const words = z.array(z.string()).optional();
const reference = z.object({ name: z.string(), key: z.string().optional(), optional: z.boolean().optional() });

const container = z.object({
  image: z.string().optional(),
  command: words,
  args: words,
  env: z
    .array(
      z.object({
        name: z.string(),
        value: z.string().optional(),
        valueFrom: z
          .object({ configMapKeyRef: reference.optional(), fieldRef: z.object({ fieldPath: z.string() }).optional() })
          .optional(),
      }),
    )
    .optional(),
  envFrom: z.array(z.object({ prefix: z.string().optional(), configMapRef: reference.optional() })).optional(),
});

type Container = z.infer<typeof container>;

const deployment = z.object({
  spec: z.object({ template: z.object({ spec: z.object({ containers: z.array(container) }) }) }),
});
const configMap = z.object({ data: z.record(z.string(), z.string()).optional() });

export interface ToolDeployment {
  readonly object: PeerObject;
  readonly image: string;
  /** By name, without the dashes. A flag with no value is `true`. */
  readonly flags: ReadonlyMap<string, string>;
  readonly env: ReadonlyMap<string, string>;
}

/** The Deployments that run an image. `variables` matches the names of those that the import needs. */
export async function findToolDeployments(
  { objects, findings }: Context,
  image: RegExp,
  variables?: RegExp,
): Promise<ToolDeployment[]> {
  const isTool = (each: unknown): boolean => image.test(String(valueAt(each, ['image'])));
  const runsTool = ({ spec }: PeerObject): boolean =>
    [valueAt(spec, ['template', 'spec', 'containers'])].flat().some(isTool);
  const read = async (object: PeerObject): Promise<ToolDeployment> => {
    const tool = contentOf(object, deployment).spec.template.spec.containers.find(isTool) ?? {};
    const env = variables
      ? await envOf(tool, object.metadata.namespace, variables, objects, findings.about(subjectOf(object)))
      : new Map<string, string>();
    const expand = (word: string): string => word.replace(/\$\((\w+)\)/g, (whole, name) => env.get(name) ?? whole);
    const line = [...(tool.command ?? []), ...(tool.args ?? [])].map(expand);
    const usesShell = /(^|\/)(ba|a|da)?sh$/.test(line[0] ?? '');
    if (usesShell) findings.add({ reason: 'ShellCommand', subject: subjectOf(object) });
    const flags = flagsOf(usesShell ? [] : line);
    return { object, image: tool.image ?? '', flags, env };
  };
  return Promise.all((await objects.search(DEPLOYMENT, runsTool)).map(read));
}

function flagsOf(args: readonly string[]): Map<string, string> {
  const flags = new Map<string, string>();
  args.forEach((word, index) => {
    const [, name, value] = /^--?([a-z][\w-]*)(?:=(.*))?$/is.exec(word) ?? [];
    const next = args[index + 1];
    if (name) flags.set(name, value ?? (next === undefined || next.startsWith('-') ? 'true' : next));
  });
  return flags;
}

/** No Secret is read for this. A value that is in one, or in a missing ConfigMap, is reported. */
async function envOf(
  { env = [], envFrom = [] }: Container,
  namespace: string,
  needed: RegExp,
  objects: PeerObjects,
  report: Report,
): Promise<Map<string, string>> {
  const dataOf = async (ref: z.infer<typeof reference> | undefined, field: string): Promise<Record<string, string>> => {
    const found = ref && (await objects.find({ group: '', kind: 'ConfigMap' }, namespace, ref.name));
    if (!found && !ref?.optional) report({ reason: 'VariableUnknown', field, value: ref?.name });
    return (found && contentOf(found, configMap).data) ?? {};
  };
  const values = new Map<string, string>();
  for (const { prefix = '', configMapRef } of envFrom) {
    for (const [name, value] of Object.entries(await dataOf(configMapRef, 'envFrom'))) values.set(prefix + name, value);
  }
  for (const { name, value = '', valueFrom } of env) {
    if (!valueFrom) values.set(name, value);
    else if (valueFrom.fieldRef?.fieldPath === 'metadata.namespace') values.set(name, namespace);
    else if (needed.test(name)) {
      const found = (await dataOf(valueFrom.configMapKeyRef, name))[valueFrom.configMapKeyRef?.key ?? ''];
      if (found !== undefined) values.set(name, found);
    }
  }
  return values;
}

/** A kubectl command about one object. `resource` has its group, since other projects use the same short names. */
export function kubectl(verb: string, resource: string, { metadata }: PeerObject, ...more: string[]): Kubectl {
  return [verb, `${resource}/${metadata.name}`, `--namespace=${metadata.namespace}`, ...more];
}
