// Commands cannot read the operator's flags. They work out the ones that matter from the status that it writes.

import { findCondition } from '../../runtime/index.js';
import type { CommonStatus } from '../schedules/index.js';
import type { ClusterModel } from './model.js';
import type { MatcherOptions } from './reach.js';

/** What `--admin-namespaces` and `--namespaces` mean for the schedules in the model. */
export function inferOperatorFlags(model: ClusterModel): Pick<MatcherOptions, 'adminNamespaces' | 'unwatchedFrom'> {
  const unwatchedFrom = unwatchedNamespaces(model);
  return { adminNamespaces: adminNamespaces(model, unwatchedFrom), unwatchedFrom };
}

/** A cluster may have several operators, so what one schedule reports holds only for its own namespace. */
function unwatchedNamespaces(model: ClusterModel): Map<string, string[]> {
  const unwatchedFrom = new Map<string, string[]>();
  for (const { key, namespace: from } of model.schedules.all()) {
    for (const { reason, namespace } of model.schedules.stored(key)?.status?.problemDetails ?? []) {
      if (reason === 'NamespaceNotWatched' && namespace) {
        unwatchedFrom.set(from, [...(unwatchedFrom.get(from) ?? []), namespace]);
      }
    }
  }
  return unwatchedFrom;
}

/**
 * A schedule may reach into a namespace whose annotation does not allow that. If its status reports no such problem,
 * the operator has allowed it, so the schedule is in an admin namespace. The same follows if it holds a target there,
 * which is the only sign that a suspended schedule gives, or if the operator has put it in that namespace's report.
 */
function adminNamespaces(model: ClusterModel, unwatchedFrom: ReadonlyMap<string, string[]>): string[] {
  const outsiders = holdersFromOutside(model);
  const admitted = [...model.schedules.all()].filter((schedule) => {
    if (schedule.fromReport) return true;
    const status = model.schedules.stored(schedule.key)?.status;
    if (outsiders.has(schedule.holder)) return !reportsDenial(status);
    if (schedule.targets.every(({ namespace }) => namespace === schedule.namespace)) return false;
    // The status tells nothing just after an edit, or while the schedule is suspended. The earlier answer then stays.
    const silent = status?.observedGeneration !== schedule.generation || schedule.state === 'suspended';
    const allowed = silent ? model.adminNamespaces.includes(schedule.namespace) : reportsNoDenial(status);
    const unwatched = unwatchedFrom.get(schedule.namespace) ?? [];
    return (
      allowed && model.resolveTargets(schedule, []).denied.some(({ namespace = '' }) => !unwatched.includes(namespace))
    );
  });
  return [...new Set(admitted.map(({ namespace }) => namespace))].sort();
}

function reportsNoDenial(status: CommonStatus | undefined): boolean {
  const ready = findCondition(status?.conditions, 'Ready');
  if (ready?.status === 'True') return true;
  return status?.problemDetails !== undefined && !reportsDenial(status);
}

function reportsDenial(status: CommonStatus | undefined): boolean {
  return status?.problemDetails?.some(({ reason }) => reason === 'NamespaceNotAllowed') ?? false;
}

/** The held-by values of the schedules that hold an object in a namespace whose annotation does not allow them. */
function holdersFromOutside(model: ClusterModel): Set<string> {
  const homes = new Map([...model.schedules.all()].map(({ holder, namespace }) => [holder, namespace]));
  const holders = new Set<string>();
  for (const { namespace, holdLabels } of model.objects.list()) {
    const holder = holdLabels?.heldBy ?? '';
    const from = homes.get(holder) ?? namespace;
    const allowFrom = from === namespace ? undefined : model.namespaces.get(namespace)?.allowFrom;
    if (allowFrom && !allowFrom.includes(from) && !allowFrom.includes('*')) holders.add(holder);
  }
  return holders;
}
