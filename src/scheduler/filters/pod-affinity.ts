import type { Cluster, PodTraits } from '../cluster/cluster.js';
import { DomainCounts } from '../cluster/domain-counts.js';
import type { PodInfo } from '../cluster/pod-info.js';
import type { Check } from './filter.js';

export function podAffinity(pod: PodInfo, cluster: Cluster): Check | undefined {
  const terms = pod.affinity.required;
  if (!terms[0]) return undefined;
  // An existing pod counts only if it matches all of the required terms, as in kube-scheduler.
  const isCompanion = (other: PodTraits): boolean => terms.every((term) => cluster.selects(term, other));
  const companions = cluster.podsWhere(terms[0].selector, isCompanion);
  const counts = terms.map(({ topologyKey }) => new DomainCounts().add(topologyKey, companions));
  const isFirstOfItsGroup = counts.every((count) => count.isEmpty) && isCompanion(pod);
  return (node) => {
    const met = isFirstOfItsGroup
      ? terms.every(({ topologyKey }) => node.label(topologyKey) !== undefined)
      : counts.every((count) => count.around(node) > 0);
    return met ? undefined : "node(s) didn't match pod affinity rules";
  };
}

function avoiding(counts: DomainCounts, reason: string): Check | undefined {
  return counts.isEmpty ? undefined : (node) => (counts.around(node) > 0 ? reason : undefined);
}

export function podAntiAffinity(pod: PodInfo, cluster: Cluster): Check | undefined {
  const counts = new DomainCounts();
  for (const term of pod.affinity.forbidden) counts.add(term.topologyKey, cluster.podsSelectedBy(term));
  return avoiding(counts, "node(s) didn't match pod anti-affinity rules");
}

export function othersAntiAffinity(pod: PodInfo, cluster: Cluster): Check | undefined {
  const counts = new DomainCounts();
  for (const cohort of cluster.termsSelecting(pod, 'forbidden')) counts.add(cohort.value.topologyKey, [cohort]);
  return avoiding(counts, "node(s) didn't satisfy existing pods anti-affinity rules");
}
