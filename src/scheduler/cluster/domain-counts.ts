import type { Cohort } from './census.js';
import type { NodeInfo } from './node-info.js';

/** Sums over topology domains: the sets of nodes that share a value of some label. */
export class DomainCounts {
  readonly #byKey = new Map<string, Map<string, number>>();

  get isEmpty(): boolean {
    return this.#byKey.size === 0;
  }

  /** Adds `weight` for each member of the cohorts that is on a node with the label, and among `only` if given. */
  add(topologyKey: string, cohorts: Cohort<unknown>[], weight = 1, only?: ReadonlySet<NodeInfo>): this {
    const sums = this.#byKey.get(topologyKey) ?? new Map<string, number>();
    for (const cohort of cohorts) {
      for (const [node, count] of cohort.nodes) {
        const domain = node.label(topologyKey);
        if (domain === undefined || only?.has(node) === false) continue;
        sums.set(domain, (sums.get(domain) ?? 0) + count * weight);
      }
    }
    if (sums.size > 0) this.#byKey.set(topologyKey, sums);
    return this;
  }

  /** The sum over every domain that the node is in. */
  around(node: NodeInfo): number {
    let total = 0;
    for (const [key, sums] of this.#byKey) {
      const domain = node.label(key);
      if (domain !== undefined) total += sums.get(domain) ?? 0;
    }
    return total;
  }

  /** The sum of each domain in which something was counted. */
  sums(topologyKey: string): number[] {
    return [...(this.#byKey.get(topologyKey)?.values() ?? [])];
  }
}
