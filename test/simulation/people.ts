import { autoscalerOf } from './clock-oracle.js';
import { HPA, isSwitch, keyOf, sizeOf, type Writer } from './server.js';
import * as specs from './specs.js';
import type { World } from './world.js';

export const EDIT: Writer = { manager: 'kubectl-edit', through: 'patch' };
export const APPLY: Writer = { manager: 'helm', through: 'apply' };
export const SCALE: Writer = { manager: 'kubectl', through: 'scale' };
const NAMESPACE = `Namespace/${specs.NAMESPACE}`;

export function addOrEditSchedule(world: World): void {
  const { random, server, now } = world;
  const kind = random.pick([...specs.SCHEDULE_KINDS, 'ScalingSchedule']);
  const namespace = kind !== 'CronHPA' && random.percent(20) ? 'ops' : specs.NAMESPACE;
  const metadata = { name: `${namespace}-${random.int(1, 2)}`, namespace };
  const spec = specs.randomSpec(random, kind, world.cast, now);
  const existing = server.get(keyOf({ kind, metadata }));
  if (!existing) {
    world.create({ kind, metadata, spec });
    return;
  }
  const field = random.pick(Object.keys(spec).filter((name) => !['start', 'end'].includes(name)));
  world.edit(existing, { spec: random.percent(40) ? spec : { [field]: spec[field] } }, EDIT);
}

function suspendOrResume(world: World): void {
  const schedule = world.random.pick(world.server.all(...specs.SCHEDULE_KINDS));
  if (schedule) world.edit(schedule, { spec: { suspend: !schedule.spec.suspend } }, EDIT);
}

function deleteSchedule(world: World): void {
  const schedule = world.random.pick(world.server.all(...specs.SCHEDULE_KINDS));
  if (!schedule) return;
  if (world.random.percent(30)) world.edit(schedule, { metadata: { finalizers: [] } }, EDIT);
  world.delete(schedule);
}

function declareSize(world: World): void {
  const object = world.random.pick([...world.workloads(), ...world.server.all(HPA)]);
  if (object)
    world.edit(object, { spec: specs.randomSize(world.random, object.kind) }, world.random.pick([EDIT, APPLY]));
}

export function scale(world: World): void {
  const workload = world.random.pick(world.workloads().filter((each) => !isSwitch(each)));
  if (workload) world.edit(workload, { spec: specs.randomSize(world.random, workload.kind) }, SCALE);
}

function autoscale(world: World): void {
  for (const workload of world.workloads()) {
    const bounds = autoscalerOf(world.server, workload)?.spec;
    if (!bounds || (workload.spec.replicas === 0 && bounds.minReplicas > 0) || sizeOf(workload).length === 0) continue;
    const spec = { replicas: world.random.int(bounds.minReplicas, bounds.maxReplicas) };
    world.edit(workload, { spec }, { manager: 'kube-controller-manager', through: 'scale' });
  }
}

function override(world: World): void {
  const object = world.random.pick([...world.workloads(), world.server.get(NAMESPACE)]);
  const value = specs.randomOverride(world.random, object.kind !== 'Namespace', world.now);
  world.edit(object, { metadata: { labels: { 'tidewheel.dev/override': value } } }, EDIT);
}

function relabel(world: World): void {
  const workload = world.random.pick(world.workloads());
  if (workload) world.edit(workload, { metadata: { labels: { tier: world.random.pick(['a', 'b']) } } }, EDIT);
}

function allowVolumeDeletion(world: World): void {
  const labels = { 'tidewheel.dev/allow-volume-deletion': world.random.percent(60) ? 'true' : null };
  for (const workload of world.server.all('StatefulSet')) world.edit(workload, { metadata: { labels } }, EDIT);
}

export function allowOrForbid(world: World): void {
  const annotations = { 'tidewheel.dev/allow-from': world.random.percent(70) ? 'ops' : '' };
  world.edit(world.server.get(NAMESPACE), { metadata: { annotations } }, EDIT);
}

function replaceTarget(world: World): void {
  const ref = world.random.pick(world.cast);
  const autoscaled = !isSwitch(ref) && world.random.percent(50);
  const object = (autoscaled ? specs.randomAutoscaler : specs.randomWorkload)(world.random, ref);
  if (world.server.get(keyOf(object))) world.delete(object);
  else world.create(object);
}

/** All that others do to the cluster, each as often as it is listed. */
export const ACTIONS = [
  ...[addOrEditSchedule, declareSize, scale].flatMap((action) => [action, action, action]),
  ...[suspendOrResume, autoscale, override].flatMap((action) => [action, action]),
  ...[deleteSchedule, relabel, allowVolumeDeletion, allowOrForbid, replaceTarget],
];

export function removeEverySchedule(world: World): void {
  for (const schedule of world.server.all(...specs.SCHEDULE_KINDS)) world.delete(schedule);
  for (const object of [...world.workloads(), world.server.get(NAMESPACE)]) {
    world.edit(object, { metadata: { labels: { 'tidewheel.dev/override': null } } }, EDIT);
  }
}
