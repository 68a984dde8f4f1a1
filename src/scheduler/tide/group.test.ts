import fc from 'fast-check';
import { expect, test } from 'vitest';
import { node } from '../../../test/scheduler/manifests.js';
import { clusterOf, podInfo } from '../../../test/scheduler/offline.js';
import { chooseNode } from '../choose.js';
import type { Cluster } from '../cluster/cluster.js';
import { Group } from './group.js';
import { tiersOf } from './tiers.js';

const HOUR = 3_600_000;
const nodes = (count: number) => clusterOf(...Array.from({ length: count }, (_, index) => node(`n${index}`)));

/** Pods of one CPU, of which `lasting` outlast the hour `until`. */
function workload(cluster: Cluster, name: string, lasting?: number, { until = 8, ...owner }: any = {}) {
  const group = new Group();
  const steps =
    lasting === undefined
      ? undefined
      : [
          { at: 0, size: 99 },
          { at: until * HOUR, size: lasting },
        ];
  const tiers = steps && tiersOf(steps, 0);
  group.expect(owner, tiers);
  const kind = owner.firstOrdinal === undefined ? 'ReplicaSet' : 'StatefulSet';
  let made = 0;
  const add = (on?: string, annotations?: object) => {
    const pod = podInfo(
      `${name}-${made++}`,
      '1',
      {},
      { annotations, ownerReferences: [{ apiVersion: 'apps/v1', kind, uid: name, controller: true }] },
    );
    const { score, costOn } = group.plan(pod, 0);
    const chosen: any = chooseNode(pod, cluster, { score, preferences: [] });
    const cost = on ? undefined : costOn?.(chosen);
    group.set(cluster.place(pod, on ?? chosen.name), cost);
    return on ?? chosen.name;
  };
  const costs = () => [...group.members.values()].map(({ cost }) => cost);
  return { group, tiers, add, costs, grow: (count: number) => Array.from({ length: count }, () => add()) };
}

test('pods share a node only with pods that leave when they do, however they arrive', () => {
  const cluster = nodes(6);
  const [early, late] = [workload(cluster, 'early', 2), workload(cluster, 'late', 2, { until: 12 })];
  for (let round = 0; round < 6; round++) for (const each of [early, late]) each.add();
  const departures = cluster.nodes.map(({ pods }) => [...pods].map(({ leavesAt }) => leavesAt / HOUR).join());
  expect(departures).toEqual([Array(4).fill(Infinity).join(), '8,8,8,8', '12,12,12,12', '', '', '']);
});

test('lasting replicas keep apart on nodes that last anyway, and open no node for it', () => {
  const cluster = nodes(3);
  const other = workload(cluster, 'other');
  other.add('n0');
  other.add('n1');
  expect(workload(cluster, 'web', 3).grow(3)).toEqual(['n0', 'n1', 'n0']);
});

test('a leaving pod takes a lasting node rather than none', () => {
  expect(workload(nodes(1), 'web', 1).grow(2)).toEqual(['n0', 'n0']);
});

test('a StatefulSet goes by ordinals and gets no costs', () => {
  const db = workload(nodes(2), 'db', 2, { firstOrdinal: 0 });
  expect(db.grow(3)).toEqual(['n0', 'n0', 'n1']);
  db.group.rank();
  expect(db.costs()).toEqual([undefined, undefined, undefined]);
});

test("a user's high cost takes a lasting place, and a low one does not", () => {
  const web = workload(nodes(2), 'web', 2);
  for (const cost of ['-5', '50']) web.add(undefined, { 'controller.kubernetes.io/pod-deletion-cost': cost });
  expect(web.grow(2)).toEqual(['n1', 'n0']);
  expect(web.costs()).toEqual([undefined, undefined, 1, -1]);
});

test('in a rollout the old lasting pods go first, and the last new pods take their room', () => {
  const cluster = nodes(4);
  workload(cluster, 'other').grow(3);
  const old = workload(cluster, 'old', 1);
  old.grow(3);
  old.group.expect({ rollout: 'replaced' } as any, old.tiers);
  old.group.rank();
  expect(old.costs()).toEqual([-100, -1, -1]);

  const next = workload(cluster, 'next', 1, { rollout: { replicas: 3 } });
  expect(next.add()).toBe('n1');
  next.group.rank();
  cluster.remove('old-0');
  expect(next.grow(2)).toEqual(['n0', 'n1']);
  expect(next.costs()).toEqual([-1, 1, -1]);
});

test('ranking picks the pods on nodes that last anyway', () => {
  const cluster = nodes(3);
  workload(cluster, 'other').add('n2');
  const web = workload(cluster, 'web', 1);
  for (const name of ['n0', 'n2', 'n1']) web.add(name);
  web.group.rank();
  expect(web.costs()).toEqual([-1, 1, -1]);
});

test('from any placement, ranking keeps the right number and comes to rest', () => {
  const layout = fc.record({ lasting: fc.nat(4), places: fc.array(fc.nat(7), { maxLength: 6 }) });
  fc.assert(
    fc.property(fc.array(layout, { maxLength: 5 }), (layouts) => {
      const cluster = nodes(8);
      const all = layouts.map(({ lasting, places }, index) => {
        const each = workload(cluster, `w${index}`, lasting);
        for (const place of places) each.add(`n${place}`);
        return each;
      });
      const rankAll = () => all.map(({ group, costs }) => [group.rank(), costs()][1]!);
      for (let pass = 0; pass < 8; pass++) rankAll();
      const settled = rankAll();
      expect(rankAll()).toEqual(settled);
      expect(settled.map((costs) => costs.filter((cost) => cost === 1).length)).toEqual(
        layouts.map(({ lasting, places }) => Math.min(lasting, places.length)),
      );
    }),
    { seed: 1, numRuns: 300 },
  );
});
