import * as z from 'zod';
import { type LabelSelector, messageOf } from '../../kube/index.js';
import { type ClusterModel, observeNamespace } from '../../scaling/cluster/index.js';
import {
  assumedKind,
  DEPLOYMENT,
  isAutoscalerKind,
  observe,
  type ScalableKind,
  targetType,
} from '../../scaling/drivers/index.js';
import {
  ANY_KIND,
  boundsOf,
  type ObservedObject,
  type ObservedTarget,
  type Schedule,
  type TargetRef,
  type TargetType,
  targetKey,
  withReplicas,
} from '../../scaling/engine/index.js';
import type { ScalingSchedule } from '../../scaling/schedules/index.js';
import type { InputProblem } from '../input.js';
import type { Note } from '../notes.js';
import type { FileObject } from './objects.js';
import { schemaProblems } from './validate.js';

const texts = z.record(z.string(), z.string()).optional();
const count = z.int().min(0).optional();

/** The fields that a plan reads of a workload, an HPA or a Namespace. The rest is the API server's to judge. */
const readFields = z.object({
  metadata: z.object({ name: z.string(), labels: texts, annotations: texts }),
  spec: z.object({ replicas: count, minReplicas: count, maxReplicas: count }).optional(),
});

function kindIn(model: ClusterModel, type: TargetType): ScalableKind {
  return model.taughtKinds.entry(type) ?? assumedKind(type);
}

/** Adds the Namespaces, and the objects of every kind that the model's schedules could act on. */
export function addTargets(
  model: ClusterModel,
  objects: readonly FileObject[],
  problems: InputProblem[],
): ObservedObject[] {
  const wanted = new Set([...model.schedules.all()].flatMap(({ targets }) => targets.map(({ type }) => type.id)));
  const added: ObservedObject[] = [];
  for (const object of objects) {
    const type = targetType(object.kind, object.apiVersion);
    const isNamespace = object.apiVersion === 'v1' && object.kind === 'Namespace';
    if (!type || !(isNamespace || wanted.has(type.id) || model.taughtKinds.entry(type))) continue;
    const found = schemaProblems(object.document, readFields);
    problems.push(...found);
    if (found.length > 0) continue;
    try {
      if (isNamespace) model.setNamespace(object.metadata.name, observeNamespace(object));
      else added.push(observe(kindIn(model, type), object));
    } catch (error) {
      problems.push(object.document.problemAt([], `The ${object.kind} cannot be read: ${messageOf(error)}`));
    }
  }
  for (const observed of added) model.setObject(observed);
  return added;
}

/** Adds the objects that the schedules would reach in the cluster, unless the files define them. */
export function addLiveTargets(model: ClusterModel, live: ClusterModel): void {
  for (const ref of [...model.schedules.all()].flatMap((schedule) => live.resolveTargets(schedule).targets)) {
    const { workload, autoscaler, namespace } = live.observe(ref);
    if (namespace && !model.namespaces.get(namespace.name)) model.setNamespace(namespace.name, namespace);
    for (const object of [workload, autoscaler]) if (object && !model.objects.get(object)) model.setObject(object);
  }
}

/** Files seldom hold their Namespaces. A missing one is assumed to allow schedules from every namespace. */
export function assumeNamespaces(model: ClusterModel, objects: readonly ObservedObject[], notes: Note[]): void {
  const rules = [...model.schedules.all()].flatMap(({ targets }) => targets);
  const assumed = new Set<string>();
  for (const { namespace: name } of [...rules, ...objects]) {
    if (typeof name !== 'string' || model.namespaces.get(name)) continue;
    model.setNamespace(name, { ...observeNamespace({ metadata: { name } }), allowFrom: ['*'] });
    assumed.add(name);
  }
  for (const schedule of model.schedules.all()) {
    for (const namespace of new Set(model.resolveTargets(schedule).targets.map((ref) => ref.namespace))) {
      if (namespace === schedule.namespace || !assumed.has(namespace)) continue;
      notes.push({ type: 'NamespaceAssumed', namespace, from: schedule.namespace });
    }
  }
}

/** Gives each named target that the files lack a stand-in, and returns their keys. */
export function assumeWorkloads(model: ClusterModel, notes: Note[]): Set<string> {
  const missing = model.targets().filter((ref) => !model.objects.get(ref));
  for (const ref of missing) model.setObject(standIn(model, ref, boundsOf(model.observe(ref).autoscaler?.size)?.min));
  const [first] = missing;
  if (first) notes.push({ type: 'WorkloadsAssumed', first, more: missing.length - 1 });
  return new Set(missing.map(targetKey));
}

/** An HPA that the files lack stands for its unknown workload. */
function standIn(model: ClusterModel, { type, namespace, name }: TargetRef, replicas = 1): ObservedObject {
  const kind = kindIn(model, isAutoscalerKind(type) || type === ANY_KIND ? DEPLOYMENT : type);
  const observed = observe(kind, { metadata: { namespace, name } });
  return { ...observed, type, size: withReplicas(observed.size, replicas) };
}

/**
 * An example target for each selector that matches nothing. It is named after the selector:
 * `default/Deployment/{env=preview}`.
 */
export function examplesOf(
  model: ClusterModel,
  schedules: Iterable<[Schedule, ScalingSchedule['spec']]>,
): ObservedTarget[] {
  const examples = new Map<string, ObservedTarget>();
  for (const [schedule, spec] of schedules) {
    schedule.targets.forEach((rule, index) => {
      const { selector, namespaceSelector } = spec.targets[index] ?? {};
      if (!selector && !namespaceSelector) return;
      if (Object.values(model.resolveTargets({ ...schedule, targets: [rule] })).some((found) => found.length > 0))
        return;
      const workload = standIn(model, {
        type: rule.type,
        namespace: typeof rule.namespace === 'string' ? rule.namespace : spell(namespaceSelector),
        name: typeof rule.object === 'string' ? rule.object : spell(selector),
      });
      const schedules = [...(examples.get(targetKey(workload))?.schedules ?? []), schedule];
      examples.set(targetKey(workload), { ref: workload, workload, schedules });
    });
  }
  return [...examples.values()];
}

function spell({ matchLabels = {}, matchExpressions = [] }: LabelSelector = {}): string {
  const equalities = Object.entries(matchLabels).map(([key, value]) => `${key}=${value}`);
  const others = matchExpressions.map(({ key, operator, values = [] }) => [key, operator, ...values].join(' '));
  return `{${[...equalities, ...others].join(',') || 'all'}}`;
}
