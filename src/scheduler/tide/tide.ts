import { isDeepStrictEqual } from 'node:util';
import type { Clock } from '../../runtime/index.js';
import { type TargetRef, targetKey } from '../../scaling/engine/index.js';
import type { Cluster, Placement } from '../cluster/cluster.js';
import type { PodInfo } from '../cluster/pod-info.js';
import { preferencesOf } from '../scores/preferences.js';
import type { Proposal, Strategy } from '../strategy.js';
import { hasUsersCost, ourCost } from './deletion-cost.js';
import { Group } from './group.js';
import type { Member } from './rank.js';
import { HORIZON, type Tier, tiersExpireAt, tiersOf } from './tiers.js';
import type { Owner, Workloads } from './workloads.js';

interface TideParts {
  cluster: Cluster;
  workloads: Workloads;
  clock: Clock;
  isOurs: (pod: PodInfo) => boolean;
  /** Asks for a call of `staleCosts` with this controller's UID. */
  review: (controller: string, when: 'now' | 'soon') => void;
}

/** A workload that has pods which this scheduler placed. */
interface Followed {
  ref: TargetRef;
  controllers: Set<string>;
  tiers?: Tier[];
  cancelTimer?: () => void;
}

/**
 * Places pods by when their schedules remove them, and computes the deletion costs that make the ReplicaSet remove
 * those pods.
 */
export class Tide implements Strategy {
  readonly #parts: TideParts;
  /** By the UID of the pods' controller. A group exists while it has members. */
  readonly #groups = new Map<string, { group: Group; workload?: Followed }>();
  readonly #followed = new Map<string, Followed>();

  constructor(parts: TideParts) {
    this.#parts = parts;
  }

  propose(pod: PodInfo, mayWait: boolean): Proposal | undefined {
    const { cluster, workloads, clock } = this.#parts;
    let group = this.#groups.get(pod.controller?.uid ?? '')?.group;
    if (!group) {
      const owner = workloads.ownerOf(pod);
      if (pod.controller && !owner && mayWait) return undefined;
      group = new Group();
      const followed = owner && this.#followed.get(targetKey(owner.workload));
      group.expect(owner, followed ? followed.tiers : owner && this.#forecast(owner.workload).tiers);
    }
    return { ...group.plan(pod, clock.now()), preferences: preferencesOf(pod, cluster) };
  }

  placed(placement: Placement, chosenCost?: number): void {
    const { pod } = placement;
    const controller = pod.controller?.uid;
    if (controller === undefined || !this.#parts.isOurs(pod)) return;
    if (!pod.holdsNode) {
      this.removed(pod);
      return;
    }
    const known = this.#groups.get(controller);
    const { group } = known ?? { group: new Group() };
    group.set(placement, chosenCost);
    if (!known) {
      this.#groups.set(controller, { group });
      this.controllerChanged(controller);
    }
    if (group.isScheduled || ourCost(pod) !== undefined) this.#parts.review(controller, 'soon');
  }

  removed(pod: PodInfo): void {
    const controller = pod.controller?.uid ?? '';
    const entry = this.#groups.get(controller);
    if (!entry?.group.members.delete(pod.uid)) return;
    if (entry.group.members.size === 0) {
      this.#groups.delete(controller);
      this.#unfollow(entry.workload, controller);
    } else if (entry.group.isScheduled) {
      // Wait for the pod's replacement. It is the best one to take over the tier, since it can use the same room.
      this.#parts.review(controller, 'soon');
    }
  }

  controllerChanged(controller: string): void {
    const entry = this.#groups.get(controller);
    const [member] = entry?.group.members.values() ?? [];
    if (!entry || !member) return;
    const owner = this.#parts.workloads.ownerOf(member.pod);
    const workload = owner && this.#follow(owner, controller);
    if (workload !== entry.workload) this.#unfollow(entry.workload, controller);
    entry.workload = workload;
    // Deleting a schedule may cause a scale-down. The costs are removed after a delay, so that they still apply to it.
    const { group } = entry;
    if (group.expect(owner, workload?.tiers)) this.#parts.review(controller, group.isScheduled ? 'now' : 'soon');
  }

  forecastChanged(ref: TargetRef): void {
    const workload = this.#followed.get(targetKey(ref));
    if (!workload) return;
    this.#update(workload);
    for (const controller of workload.controllers) this.controllerChanged(controller);
  }

  /** Ranks a controller's pods again, and returns those whose deletion cost must be rewritten. */
  staleCosts(controller: string): Member[] {
    const group = this.#groups.get(controller)?.group;
    group?.rank();
    return [...(group?.members.values() ?? [])].filter(
      ({ pod, cost }) => pod.spec.nodeName && !hasUsersCost(pod) && cost !== ourCost(pod),
    );
  }

  stop(): void {
    for (const { cancelTimer } of this.#followed.values()) cancelTimer?.();
    this.#followed.clear();
  }

  #forecast(ref: TargetRef): { tiers?: Tier[]; expiresAt?: number } {
    const now = this.#parts.clock.now();
    const steps = this.#parts.workloads.sizes(ref, now, now + 2 * HORIZON);
    return steps ? { tiers: tiersOf(steps, now), expiresAt: tiersExpireAt(steps, now) } : {};
  }

  #update(workload: Followed): void {
    const { tiers, expiresAt } = this.#forecast(workload.ref);
    if (!isDeepStrictEqual(tiers, workload.tiers)) workload.tiers = tiers;
    workload.cancelTimer?.();
    if (expiresAt) workload.cancelTimer = this.#parts.clock.at(expiresAt, () => this.forecastChanged(workload.ref));
  }

  #follow({ workload: ref }: Owner, controller: string): Followed {
    let workload = this.#followed.get(targetKey(ref));
    if (!workload) {
      workload = { ref, controllers: new Set() };
      this.#followed.set(targetKey(ref), workload);
      this.#update(workload);
    }
    workload.controllers.add(controller);
    return workload;
  }

  #unfollow(workload: Followed | undefined, controller: string): void {
    if (!workload?.controllers.delete(controller) || workload.controllers.size > 0) return;
    workload.cancelTimer?.();
    this.#followed.delete(targetKey(workload.ref));
  }
}
