// Gives the objects of one namespace their hours, by selector where that says the same as their names.

import { isExcluded } from '../../scaling/cluster/index.js';
import {
  AUTOSCALER,
  DEPLOYMENT,
  DOWNSCALER_ORIGINAL,
  isAutoscalerKind,
  isCustom,
  SCALED_OBJECT,
} from '../../scaling/drivers/index.js';
import {
  boundsOf,
  describeTarget,
  fieldsOf,
  fieldValue,
  isRaised,
  type ObservedObject,
  ORIGINAL_LABEL,
  originalUnderPeer,
  replicasOf,
  targetKey,
} from '../../scaling/engine/index.js';
import type { Assignment } from '../conversion.js';
import type { Findings, Report } from '../finding.js';
import { NO_HOURS } from '../hours.js';
import { type PeerObject, subjectOf } from '../objects/peer-object.js';
import { checkCanSleep, kindSpec, observed, ownSizeOf } from '../objects/workloads.js';
import { isAnnotated, settingsOn } from './annotations.js';
import type { Instance } from './instance.js';
import { type Annotated, NO_PLAN, type Plan, type Planner } from './planner.js';
import { RESOURCES, type Resource } from './resources.js';

export interface NamespaceContent {
  readonly name: string;
  /** Absent if the files lack the Namespace. */
  readonly namespace: PeerObject | undefined;
  readonly members: readonly { readonly resource: Resource; readonly object: PeerObject }[];
}

interface Member {
  readonly resource: Resource;
  readonly object: PeerObject;
  readonly seen: ObservedObject;
  readonly report: Report;
  plan: Plan;
  /** Its autoscaler, or its workload. The operator takes over the saved sizes of both together. */
  partner?: Member | undefined;
}

export function assignNamespace(content: NamespaceContent, planner: Planner, findings: Findings): Assignment[] {
  const { name: namespace } = content;
  const { instance } = planner;
  const report = findings.about(`Namespace/${namespace}`);
  const values = content.namespace ? settingsOn(content.namespace, instance.grammar.dialect, report) : new Map();
  const shared: Annotated = { values, report };
  const members = planMembers(content, shared, planner, findings);

  // The hours of a workload that has no settings of its own. They must reach those that are created later too.
  const usual = new Map<Resource, Plan>();
  for (const resource of RESOURCES.filter((each) => takesSelector(each, content, instance))) {
    const plan = planner.planFor(resource.type, { values: new Map(), report }, shared, true);
    if (!plan.hours) continue;
    const [flags] = instance.scopes;
    if (values.size === 0) flags.report({ reason: 'NewNamespacesLeftOut' });
    if (instance.matchingLabels.length > 0) flags.report({ reason: 'NewWorkloadsLeftOut', field: '--matching-labels' });
    else usual.set(resource, plan);
  }
  if (usual.size > 0 && content.namespace && isExcluded(content.namespace.metadata))
    report({ reason: 'ExcludedByLabel' });

  const named: Assignment[] = [];
  let hasExceptions = false;
  for (const { resource, object, seen, plan, partner, report } of members) {
    const selected = seen.controller === undefined && !seen.details?.finished ? usual.get(resource) : undefined;
    const isCovered = selected?.key === plan.key;
    if (plan.hours) checkCanSleep(seen, isCovered, report);
    else if (originalUnderPeer(seen) && !object.isContext && !partner?.plan.hours)
      report({
        reason: 'LeftAsleep',
        field: DOWNSCALER_ORIGINAL,
        value: object.metadata.annotations?.[DOWNSCALER_ORIGINAL],
      });
    const isResized = seen.details?.mayBeAwake && fieldValue(seen.size, 'min') !== plan.downtimeReplicas;
    if (plan.hours && isResized && originalUnderPeer(seen))
      report({
        reason: 'StaleOriginal',
        field: DOWNSCALER_ORIGINAL,
        value: object.metadata.annotations?.[DOWNSCALER_ORIGINAL],
      });
    if (isCovered || (!selected && (!plan.hours || object.isContext))) continue;
    hasExceptions ||= selected !== undefined;
    const target = { ...kindSpec(resource.type, object.apiVersion), name: seen.name };
    named.push({ namespace, target, hours: plan.hours ?? NO_HOURS });
  }
  const selectors = [...usual].map(([resource, { hours = NO_HOURS }]): Assignment => {
    const apiVersion = members.find((each) => each.resource === resource)?.object.apiVersion;
    return {
      namespace,
      target: { ...kindSpec(resource.type, apiVersion), selector: {} },
      hours,
      fallback: hasExceptions,
    };
  });
  return [...named, ...selectors];
}

/** An autoscaler's hours depend on its own min, and a kind that is not installed would be reported as a problem. */
function takesSelector(resource: Resource, { namespace, members }: NamespaceContent, { resources }: Instance): boolean {
  const { name, type, isScaledByTidewheel } = resource;
  if (!isScaledByTidewheel || isAutoscalerKind(type) || resources?.has(name) === false) return false;
  if (namespace?.isContext && members.every(({ object }) => object.isContext)) return false;
  if (type.id === DEPLOYMENT.id || (resources && !isCustom(type))) return true;
  return members.some((each) => each.resource === resource && (resources || showsDownscaler(each.object)));
}

/**
 * Without its flags, only annotations show that the downscaler acts on a kind other than Deployments. Hold labels take
 * the place of one, so they count too.
 */
function showsDownscaler(object: PeerObject): boolean {
  return isAnnotated(object) || object.metadata.labels?.[ORIGINAL_LABEL] !== undefined;
}

function wasScaled({ metadata }: PeerObject): boolean {
  return metadata.annotations?.[DOWNSCALER_ORIGINAL] !== undefined;
}

function planMembers(content: NamespaceContent, shared: Annotated, planner: Planner, findings: Findings): Member[] {
  const { instance } = planner;
  const { resources, grammar } = instance;
  const evident = new Set(
    content.members.filter(({ object }) => showsDownscaler(object)).map(({ resource }) => resource),
  );
  const members: Member[] = [];
  for (const { resource, object } of content.members) {
    const report = findings.about(subjectOf(object));
    const values = settingsOn(object, grammar.dialect, report);
    const isIncluded = resources?.has(resource.name) ?? (resource.type.id === DEPLOYMENT.id || evident.has(resource));
    if (!isIncluded && values.size > 0) report({ reason: 'KindNotIncluded', detail: resource.name });
    const seen = observed(resource.type, object);
    const isAwake = !fieldsOf(seen.size).some((field) => isRaised(ownSizeOf(seen), seen.size, field));
    const isManaged = isIncluded && !isSkipped(object, seen, instance, report);
    const plan = isManaged ? planner.planFor(resource.type, { values, report }, shared, isAwake) : NO_PLAN;
    const isOperator = plan.hours !== undefined && seen.labels['app.kubernetes.io/name'] === 'tidewheel';
    if (isOperator) report({ reason: 'OperatorLeftOut' });
    if (resource.isScaledByTidewheel)
      members.push({ resource, object, seen, report, plan: isOperator ? NO_PLAN : plan });
    else if (plan.hours || wasScaled(object)) report({ reason: 'KindNotScaled' });
  }
  settleAutoscalers(members, instance);
  return members;
}

function isSkipped({ kind, metadata }: PeerObject, seen: ObservedObject, instance: Instance, report: Report): boolean {
  const { controller, labels, details } = seen;
  const isOwned =
    instance.grammar.dialect === 'go'
      ? controller !== undefined
      : (kind === 'Job' && Boolean(metadata.ownerReferences?.length)) || controller?.startsWith('Stack/');
  if (isOwned || details?.finished || instance.excludesName(metadata.name)) return true;
  const { matchingLabels } = instance;
  const pairs = Object.entries(labels).map((pair) => pair.join('='));
  const matches = (form: 'part' | 'whole'): boolean =>
    matchingLabels.some((each) => pairs.some((pair) => each[form].test(pair)));
  if (matchingLabels.length === 0 || matches('whole')) return false;
  if (matches('part')) report({ reason: 'PartialLabelMatch' });
  return true;
}

/** A downscaler takes a workload and its autoscaler for two objects. To Tidewheel they are one target, with one plan. */
function settleAutoscalers(members: readonly Member[], { grammar, resources }: Instance): void {
  const byKey = new Map(members.map((member) => [targetKey(member.seen), member]));
  for (const autoscaler of members) {
    const { seen, plan, report, object } = autoscaler;
    const workload = seen.scales && byKey.get(targetKey(seen.scales));
    const isKeda = seen.type.id === SCALED_OBJECT.id;
    if (workload && isKeda && grammar.dialect === 'go' && (resources?.has('scaledobjects') ?? plan.hours))
      workload.plan = NO_PLAN;
    autoscaler.partner = workload;
    if (workload) workload.partner = autoscaler;
    if (!seen.scales || !plan.hours) continue;

    const isHpa = seen.type.id === AUTOSCALER.id;
    if (isHpa && plan.downtimeReplicas === 0) {
      if (isAnnotated(object) && !workload?.plan.hours) report({ reason: 'AutoscalerNotLowered' });
      autoscaler.plan = NO_PLAN;
    } else if (workload?.plan.hours) {
      if (timesOf(workload.plan) !== timesOf(plan))
        report({ reason: 'AutoscalerFollowsWorkload', detail: describeTarget(workload.seen) });
      autoscaler.plan = NO_PLAN;
    } else if (isHpa && !lowersMin(seen, workload?.seen, plan)) {
      autoscaler.plan = NO_PLAN;
    }
  }
}

/** A window's min would also raise a smaller one, and wake a workload that its owner has stopped. */
function lowersMin(
  autoscaler: ObservedObject,
  workload: ObservedObject | undefined,
  { downtimeReplicas }: Plan,
): boolean {
  const isStopped = workload && replicasOf(ownSizeOf(workload)) === 0;
  return !isStopped && (boundsOf(ownSizeOf(autoscaler))?.min ?? 0) > downtimeReplicas;
}

function timesOf({ hours }: Plan): string {
  return JSON.stringify(hours, (key, value) => (/replicas$/i.test(key) ? undefined : value));
}
