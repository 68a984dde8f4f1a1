import { APPLY, EDIT } from '../people.js';
import { HOUR, NAMESPACE } from '../specs.js';
import { isWorker, randomRunningSize } from './specs.js';
import type { StageWorld } from './world.js';

function setOverride(world: StageWorld, objects: any[], value: string | null): void {
  // The end lies on a whole hour, like the schedule's edges.
  const end = (Math.floor(world.now / HOUR) + world.random.int(1, 3)) * HOUR;
  const label = value && `${value}_until_${new Date(end).toISOString().slice(0, 16).replace(/[-:]/g, '')}Z`;
  for (const object of objects) world.edit(object, { metadata: { labels: { 'tidewheel.dev/override': label } } }, EDIT);
}

const namespaceOf = (world: StageWorld) => world.server.get(`Namespace/${NAMESPACE}`);
const workloadsOf = (world: StageWorld) => world.members.map(({ pods }) => pods.workload);

function wakeNamespace(world: StageWorld): void {
  setOverride(world, [namespaceOf(world)], world.random.percent(85) ? 'awake' : 'original');
}

/** As `tidewheel wake` does for someone who may not label the Namespace. It labels the lower stages first. */
function wakeEach(world: StageWorld): void {
  const members = world.members.filter(() => world.random.percent(85)).sort((a, b) => a.stage - b.stage);
  setOverride(
    world,
    members.map(({ pods }) => pods.workload),
    'awake',
  );
}

function overrideOne(world: StageWorld): void {
  setOverride(world, [world.random.pick(workloadsOf(world))], world.random.pick(['0', '2', 'original']));
}

export function endOverrides(world: StageWorld): void {
  const labelled = [namespaceOf(world), ...workloadsOf(world)].filter(
    ({ metadata }) => metadata.labels['tidewheel.dev/override'],
  );
  setOverride(world, labelled, null);
}

function deploy(world: StageWorld): void {
  const member = world.random.pick(world.members.filter(({ own, pods }) => own > 0 && !isWorker(pods.workload)));
  if (!member) return;
  const { workload } = member.pods;
  world.edit(workload, { spec: randomRunningSize(world.random, workload.kind) }, world.random.pick([EDIT, APPLY]));
}

function disturbPods(world: StageWorld): void {
  const member = world.random.pick(world.members);
  member.pods.disturb();
  member.record();
}

/** All that happens to the cluster, each as often as it is listed. */
export const ACTIONS = [
  wakeNamespace,
  wakeNamespace,
  wakeEach,
  overrideOne,
  endOverrides,
  endOverrides,
  deploy,
  disturbPods,
];
