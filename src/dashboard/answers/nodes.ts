import { Multimap } from '../../common/multimap.js';
import { kinds } from '../../kube/index.js';
import type { Informer } from '../../runtime/index.js';
import type { Board } from '../board.js';
import type { Cluster } from '../cluster.js';
import type { Fate, NodeOutlook, NodesAnswer } from '../protocol.js';
import { fatesOf, type PodFacts, podFacts } from './pod-fates.js';

interface Watches {
  readonly pods: Informer<PodFacts>;
  readonly nodes: Informer<string>;
}

interface PodGroup {
  workload: string;
  fate: Fate;
  count: number;
  leavesAt?: number | undefined;
}

/** Which pods last and which leave, node by node. A cluster has many pods, so the watch starts on first use. */
export class Nodes {
  readonly #cluster: Cluster;
  readonly #board: Board;
  #watches: Watches | undefined;

  constructor(cluster: Cluster, board: Board) {
    this.#cluster = cluster;
    this.#board = board;
  }

  answer(): NodesAnswer {
    this.#watches ??= this.#watch();
    const { pods, nodes } = this.#watches;
    const { namespace } = this.#cluster.scope;
    const complete = namespace === undefined && pods.synced;
    const groupsByNode = this.#groupsByNode(pods.list(), complete ? nodes.list() : []);
    const outlooks = [...groupsByNode].map(([name, groups]): NodeOutlook => {
      const all = [...groups.values()];
      const empties = complete && all.length > 0 && all.every(({ fate }) => fate === 'leaving');
      return { name, pods: all, emptyAt: empties ? Math.max(...all.map(({ leavesAt = 0 }) => leavesAt)) : undefined };
    });
    const partly = `Only the pods of namespace ${namespace} are counted, so no node can be called empty.`;
    const errors = namespace === undefined ? [pods.error, nodes.error] : [pods.error];
    return {
      loading: [pods, nodes].some(({ synced, error }) => !synced && !error),
      complete,
      notices: [...(namespace === undefined ? [] : [partly]), ...errors.flatMap((error) => error?.message ?? [])],
      nodes: outlooks,
    };
  }

  #groupsByNode(pods: readonly PodFacts[], nodes: readonly string[]): Map<string, Map<string, PodGroup>> {
    const byWorkload = new Multimap<string, PodFacts>();
    for (const pod of pods) byWorkload.add(pod.workload, pod);
    const now = this.#cluster.manager.clock.now();
    const byNode = new Map(nodes.map((name) => [name, new Map<string, PodGroup>()]));
    for (const key of byWorkload.keys()) {
      const siblings = [...byWorkload.get(key)];
      const priorities = siblings.flatMap(({ priority }) => priority ?? []);
      const fates = fatesOf(priorities, this.#board.entry(key)?.row, now);
      for (const { node, label, priority } of siblings) {
        if (!node || priority === undefined) continue;
        const { fate = 'lasting', leavesAt } = fates.get(priority) ?? {};
        const groups = byNode.get(node) ?? new Map<string, PodGroup>();
        const id = `${label} ${fate} ${leavesAt}`;
        groups.set(id, { workload: label, fate, leavesAt, count: (groups.get(id)?.count ?? 0) + 1 });
        byNode.set(node, groups);
      }
    }
    return byNode;
  }

  #watch(): Watches {
    const { manager, scope } = this.#cluster;
    const namespaces = scope.namespace === undefined ? undefined : [scope.namespace];
    const pods = manager.cache.informer(kinds.Pod, { optional: true, namespaces, transform: podFacts });
    const nodes = manager.cache.informer(kinds.Node, {
      optional: true,
      metadataOnly: true,
      transform: ({ metadata }) => metadata.name,
    });
    const touch = (): void => this.#board.touch();
    for (const informer of [pods, nodes]) {
      informer.onChange(touch);
      informer.onStatus(touch);
    }
    return { pods, nodes };
  }
}
