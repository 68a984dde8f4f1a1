import { isDeepStrictEqual } from 'node:util';
import { scaleDownOrder } from '../../common/scale-down.js';
import type { Placement } from '../cluster/cluster.js';
import type { NodeInfo } from '../cluster/node-info.js';
import type { PodInfo } from '../cluster/pod-info.js';
import type { Score } from '../scores/preferences.js';
import { lastingScore, leavesWith, leavingScore } from '../scores/tide.js';
import { hasUsersCost, ourCost } from './deletion-cost.js';
import { bestFor, type Member } from './rank.js';
import { LASTING_COST, type Tier, tierAt } from './tiers.js';
import type { Owner } from './workloads.js';

/** Where a pod would best go, and what deletion cost it takes there. */
export interface Plan {
  score: Score;
  costOn?: (node: NodeInfo) => number;
}

/**
 * A cost below that of every tier. A rollout then removes the old lasting pods first, and the new ones take their room.
 */
const MAKE_WAY_COST = -100;

/** The placed pods of one controller, and which of them leave when. */
export class Group {
  readonly members = new Map<string, Member>();
  #owner: Owner | undefined;
  /** Undefined while no schedule names the workload: all its pods last, and none has a cost. */
  #tiers: readonly Tier[] | undefined;
  #isRanked = true;

  get isScheduled(): boolean {
    return this.#tiers !== undefined;
  }

  /** Sets the owner and the forecast tiers. Returns whether either has changed. */
  expect(owner: Owner | undefined, tiers: readonly Tier[] | undefined): boolean {
    if (tiers === this.#tiers && isDeepStrictEqual(owner, this.#owner)) return false;
    this.#owner = owner;
    this.#tiers = tiers;
    this.#isRanked = false;
    for (const member of this.members.values()) this.#assign(member, member.cost);
    return true;
  }

  /** Adds or updates a member. A new member gets `chosenCost`, or else the cost that we wrote on it earlier. */
  set(placement: Placement, chosenCost?: number): void {
    const known = this.members.get(placement.pod.uid);
    const member = { ...placement, cost: undefined };
    this.members.set(placement.pod.uid, member);
    this.#assign(member, known ? known.cost : (chosenCost ?? ourCost(placement.pod)));
  }

  plan(pod: PodInfo, now: number): Plan {
    if (!this.#isRanked) this.rank();
    const fixed = this.#fixedTier(pod);
    if (fixed || !this.#tiers || this.#owner?.rollout === 'replaced') {
      return { score: this.#score(pod, this.#departure(pod, undefined), now) };
    }
    const vacancies = this.#vacancies();
    const best = tierAt(vacancies, 0);
    // In a rollout, the best tiers can be left for pods that are still to come. By then old pods will have made room.
    const fallback = tierAt(vacancies, Math.max(0, this.#stillToCome() - 1));
    const ideal = this.#score(pod, best.leavesAt, now);
    const otherwise = this.#score(pod, fallback.leavesAt, now);
    return {
      score: best === fallback ? ideal : (node) => (leavesWith(node, best.leavesAt) ? ideal(node) : otherwise(node)),
      costOn: (node) => (leavesWith(node, best.leavesAt) ? best : fallback).cost,
    };
  }

  /** Gives every member the cost that it should have now. */
  rank(): void {
    this.#isRanked = true;
    let open = [...this.members.values()].filter(({ pod }) => !this.#fixedTier(pod));
    if (this.#tiers && this.#owner?.rollout === 'replaced') {
      for (const member of open) if (member.cost === LASTING_COST) this.#assign(member, MAKE_WAY_COST);
      return;
    }
    let reserved = this.#stillToCome();
    const vacancies = this.#vacancies();
    for (const [index, tier] of this.#vacancies(({ pod }) => this.#fixedTier(pod)).entries()) {
      const kept = tier.capacity === Infinity ? 0 : Math.min(reserved, vacancies[index]?.capacity ?? 0);
      reserved -= kept;
      open = bestFor(tier, open);
      for (const member of open.splice(0, tier.capacity - kept)) this.#assign(member, tier.cost);
    }
    for (const member of open) this.#assign(member, undefined);
  }

  #stillToCome(): number {
    const rollout = this.#owner?.rollout;
    return typeof rollout === 'object' ? Math.max(0, rollout.replicas - this.members.size) : 0;
  }

  /** The tiers, with each capacity reduced by the members that `tierOf` puts in it. */
  #vacancies(tierOf = ({ pod, cost }: Member) => this.#fixedTier(pod) ?? this.#tierByCost(cost)): Tier[] {
    const taken = [...this.members.values()].map(tierOf);
    return (this.#tiers ?? []).map((tier) => ({
      ...tier,
      capacity: Math.max(0, tier.capacity - taken.filter((each) => each === tier).length),
    }));
  }

  /**
   * The tier of a pod whose place in a scale-down we cannot choose, because its ordinal or the user's own cost sets it.
   * Readiness is ignored: a pod is never ready when it is placed, and is expected to be ready by the scale-down.
   */
  #fixedTier(pod: PodInfo): Tier | undefined {
    if (!this.#tiers) return undefined;
    const order = scaleDownOrder(pod.object);
    if (order.by === 'ordinal') return tierAt(this.#tiers, order.ordinal - (this.#owner?.firstOrdinal ?? 0));
    return hasUsersCost(pod) ? this.#tierByCost(order.cost) : undefined;
  }

  #tierByCost(cost: number | undefined): Tier | undefined {
    return cost === undefined ? undefined : (this.#tiers?.find((tier) => tier.cost <= cost) ?? this.#tiers?.at(-1));
  }

  #departure(pod: PodInfo, cost: number | undefined): number {
    if (this.#owner?.rollout === 'replaced') return 0;
    return (this.#fixedTier(pod) ?? this.#tierByCost(cost))?.leavesAt ?? Infinity;
  }

  #assign(member: Member, cost: number | undefined): void {
    member.cost = cost;
    member.node.setDeparture(member.pod, this.#departure(member.pod, cost));
  }

  #score(pod: PodInfo, leavesAt: number, now: number): Score {
    if (leavesAt !== Infinity) return leavingScore(pod, leavesAt, now);
    const siblings = new Map<NodeInfo, number>();
    for (const { pod: sibling, node } of this.members.values()) {
      if (sibling.leavesAt === Infinity) siblings.set(node, (siblings.get(node) ?? 0) + 1);
    }
    return lastingScore(pod, siblings);
  }
}
