// What happens to a cluster at rest, one thing at a time, so that the right outcome is known exactly.
import { autoscalerOf, holderOf, isActive, overrideOn, schedulesFor, windowsOn } from './clock-oracle.js';
import { labelled } from './ledger.js';
import { EDIT, SCALE } from './people.js';
import { isSwitch, keyOf, sizeOf } from './server.js';
import { NO_ZONE } from './specs.js';
import type { World } from './world.js';

/** It changes the cluster, and returns the check to make when the operator is at rest again. */
type Incident = (world: World, workload: any, holder: any) => (() => void) | undefined;

function expectSize(world: World, object: any, size: number[], verdict: string): void {
  const actual = sizeOf(world.server.get(keyOf(object)));
  if (`${actual}` !== `${size}`) throw new Error(`${verdict}: ${keyOf(object)} is at ${actual}, and not at ${size}`);
}

const scaleUp: Incident = (world, workload) => {
  const [size] = sizeOf(workload);
  if (isSwitch(workload) || (autoscalerOf(world.server, workload) && size > 0)) return undefined;
  const replicas = Math.max(size, labelled(workload, 'original')![0] ?? 0) + world.random.int(1, 9);
  const { 'tidewheel.dev/cap': capped } = workload.metadata.labels;
  // Beneath a cap the new size is the owner's own, and a percentage then applies to it. The clock's oracle checks that.
  const windows = windowsOn(world.server, workload, world.now);
  if (capped && windows.some((window) => `${window.replicas}`.endsWith('%'))) return undefined;
  world.edit(workload, { spec: { replicas } }, SCALE);
  return () => expectSize(world, workload, [replicas], capped ? 'wake undone' : 'scale-up undone');
};

const stopBeneathMax: Incident = (world, workload) => {
  const onlyMaxes = windowsOn(world.server, workload, world.now).every(
    ({ replicas, minReplicas, atLeast }) => (replicas ?? minReplicas ?? atLeast) === undefined,
  );
  if (!onlyMaxes || isSwitch(workload)) return undefined;
  world.edit(workload, { spec: { replicas: 0 } }, SCALE);
  return () => expectSize(world, workload, [0], 'max added replicas');
};

const misspellZone: Incident = (world, workload, holder) => {
  const alone = world.server.all('Scaler', 'ScalingSchedule').length === 1;
  const autoscaler = autoscalerOf(world.server, workload);
  const object = autoscaler ?? workload;
  const original = labelled(object, 'original');
  if (!alone || !original?.length) return undefined;
  const larger = sizeOf(object).map((size, field) => Math.max(size, original[field]));
  world.edit(holder, { spec: { timeZone: NO_ZONE } }, EDIT);
  return () => expectSize(world, object, larger, 'mistake cut capacity');
};

export function beginIncident(world: World): (() => void) | undefined {
  const { random, server, now } = world;
  const workload = random.pick(world.workloads().filter((each) => labelled(each, 'original')));
  const holder = holderOf(server, workload);
  if (!holder || !isActive(holder) || overrideOn(server, workload, now)) return undefined;
  if (!schedulesFor(server, workload).includes(holder)) return undefined;
  return random.pick([scaleUp, stopBeneathMax, misspellZone])(world, workload, holder);
}
