import { Multimap } from '../../common/multimap.js';
import {
  describeTarget,
  isAsleepUnderKubeGreen,
  type ObservedObject,
  replicasOf,
  type TargetType,
} from '../../scaling/engine/index.js';
import type { Assignment, Context, Conversion } from '../conversion.js';
import { isLoss, type Report } from '../finding.js';
import { type Hours, NO_HOURS } from '../hours.js';
import { ClusterObjects } from '../objects/cluster.js';
import { contentOf, type PeerObject, type PeerObjects, subjectOf } from '../objects/peer-object.js';
import { kubectl } from '../objects/tool-deployment.js';
import { checkCanSleep, kindSpec, observed, ownSizeOf } from '../objects/workloads.js';
import { type Filter, filterOf, passes, reportIdleNames } from './filters.js';
import { hoursOfSleepInfo } from './hours.js';
import { kindsOfSleepInfo } from './kinds.js';
import { findOriginals, type Sleeper } from './originals.js';
import { SLEEP_INFO, sleepInfoSchema } from './sleep-info.js';

/** A filter, with the objects of its kind that are known to be in the namespace. */
interface Selection extends Filter {
  readonly known: readonly ObservedObject[];
  readonly chosen: readonly ObservedObject[];
}

export async function convertKubeGreen({ objects, findings, now }: Context): Promise<Conversion> {
  const all = await objects.list(SLEEP_INFO);
  const byNamespace = new Multimap<string, PeerObject>();
  for (const info of all) byNamespace.add(info.metadata.namespace, info);
  const select = selectorOver(objects);

  const assignments: Assignment[] = [];
  const imported = new Map<PeerObject, Filter[]>();
  const finished: PeerObject[] = [];
  const earlier = new Multimap<string, { info: PeerObject; selections: Selection[] }>();
  for (const info of all.filter(({ isContext }) => !isContext)) {
    const { namespace } = info.metadata;
    const report = findings.about(subjectOf(info));
    const { spec, status } = contentOf(info, sleepInfoSchema, report);
    const hours = findings.attempt(subjectOf(info), () =>
      hoursOfSleepInfo(spec, byNamespace.get(namespace).size > 1, now, report),
    );
    if (!hours) continue;

    let keepsOriginals = false;
    const types = kindsOfSleepInfo(spec, (remark) => {
      keepsOriginals ||= isLoss(remark);
      report(remark);
    });
    reportIdleNames(spec, report);
    const filters = types.flatMap((type) => filterOf(spec, type, report) ?? []);
    const selections = await select(filters, namespace);
    for (const { chosen, only } of selections)
      for (const each of chosen) checkCanSleep(each, !only, findings.about(describeTarget(each)));
    for (const other of earlier.get(namespace))
      if (mayOverlap(selections, other.selections))
        report({ reason: 'SleepInfosOverlap', detail: subjectOf(other.info) });
    earlier.add(namespace, { info, selections });

    assignments.push(...assignmentsOf(info, hours, selections, objects.source, report));
    imported.set(info, filters);
    const workloads = selections.flatMap(({ chosen }) => chosen);
    const isAsleep = workloads.length > 0 ? workloads.some(lacksOriginal) : status?.operation === 'SLEEP';
    if (isAsleep) report({ reason: 'AsleepNow' });
    // Deleting a SleepInfo deletes its Secret, which a kind that is left out still needs.
    if (!keepsOriginals) finished.push(info);
  }

  const stillNeeded = new Set<string>();
  for (const namespace of earlier.keys()) {
    const selections = [...earlier.get(namespace)].flatMap(({ selections }) => selections);
    const taken = new Set(selections.flatMap(({ chosen }) => chosen));
    for (const workload of selections.flatMap(({ known }) => known)) {
      if (taken.has(workload) || !lacksOriginal(workload)) continue;
      findings.add({ reason: 'AsleepAndLeftOut', subject: describeTarget(workload) });
      stillNeeded.add(namespace);
    }
  }
  const stop = finished
    .filter(({ metadata }) => !stillNeeded.has(metadata.namespace))
    .map((info) => kubectl('delete', 'sleepinfo.kube-green.com', info));
  return {
    assignments,
    stop,
    findOriginals: async (client, importedBefore) => {
      // A manifest has the size that its owner wants. Only the cluster shows that the workload is asleep.
      const namespaces = [...byNamespace.keys()];
      const live =
        objects.source === 'cluster' ? select : selectorOver(new ClusterObjects(client, findings, namespaces));
      const sleepers: Sleeper[] = [];
      for (const [info, filters] of imported)
        sleepers.push({
          info,
          workloads: (await live(filters, info.metadata.namespace)).flatMap(({ chosen }) => chosen),
        });
      return findOriginals(client, sleepers, importedBefore, findings);
    },
  };
}

function lacksOriginal(workload: ObservedObject): boolean {
  return isAsleepUnderKubeGreen(workload) && replicasOf(ownSizeOf(workload)) === 0;
}

/** Applies filters to the workloads of a namespace. It lists each kind once. */
function selectorOver(objects: PeerObjects): (filters: readonly Filter[], namespace: string) => Promise<Selection[]> {
  const byKind = new Map<string, Promise<Multimap<string, ObservedObject>>>();
  const list = async (type: TargetType): Promise<Multimap<string, ObservedObject>> => {
    const byNamespace = new Multimap<string, ObservedObject>();
    for (const object of await objects.list(type)) byNamespace.add(object.metadata.namespace, observed(type, object));
    return byNamespace;
  };
  const select = async (filter: Filter, namespace: string): Promise<Selection> => {
    const listed = byKind.get(filter.type.id) ?? list(filter.type);
    byKind.set(filter.type.id, listed);
    const known = [...(await listed).get(namespace)];
    const chosen = known.filter(({ name, labels, controller }) => !controller && passes(filter, name, labels));
    return { ...filter, known, chosen };
  };
  return (filters, namespace) => Promise.all(filters.map((filter) => select(filter, namespace)));
}

/** A selector cannot leave out a name. So the names go into a schedule of their own, to which the selector gives way. */
function assignmentsOf(
  info: PeerObject,
  hours: Hours,
  selections: readonly Selection[],
  source: PeerObjects['source'],
  report: Report,
): Assignment[] {
  const { namespace, name } = info.metadata;
  const exceptions: Assignment[] = [];
  const targets = selections.flatMap((selection): Assignment['target'][] => {
    const { type, selector, only, except, known } = selection;
    const find = (wanted: string): ObservedObject | undefined => known.find((each) => each.name === wanted);
    if (only !== undefined) {
      const found = find(only);
      const isChosen = found ? selection.chosen.length > 0 : !except.includes(only);
      if (!isChosen) report({ reason: 'FilterMatchesNothing', field: 'spec.includeRef', value: only });
      return isChosen ? [{ ...kindSpec(type), name: only }] : [];
    }
    for (const excluded of except) {
      if (source === 'cluster' && !find(excluded))
        report({ reason: 'ExcludedNameMissing', field: 'spec.excludeRef', value: excluded });
      else exceptions.push({ namespace, target: { ...kindSpec(type), name: excluded }, hours: NO_HOURS });
    }
    return [{ ...kindSpec(type), selector }];
  });
  return [
    ...exceptions,
    ...targets.map((target) => ({ namespace, name, target, hours, fallback: exceptions.length > 0 })),
  ];
}

function mayOverlap(these: readonly Selection[], those: readonly Selection[]): boolean {
  return these.some((one) =>
    those.some((other) => {
      if (one.type.id !== other.type.id) return false;
      // The exceptions of one would also keep the other's selector away, if both give way.
      if (one.known.length === 0 || (one.except.length > 0 && other.except.length > 0)) return true;
      return one.chosen.some((workload) => other.chosen.includes(workload));
    }),
  );
}
