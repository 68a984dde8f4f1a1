// Fills the default namespace quickly. One sample goes through the API server, and the fleet is copied from it in etcd.
import { randomUUID } from 'node:crypto';
import { isAlreadyExists, isNotFound, type Kind, type KubeObject, kinds } from '../../src/kube/index.js';
import { type ScheduleObject, translate } from '../../src/scaling/schedules/index.js';
import { openCopier } from '../copier.js';
import { forEach } from './concurrency.js';
import { startLocalOperator } from './local-operator.js';
import { deployment, namesOf } from './objects.js';
import { waitUntilIdle } from './operator.js';
import type { BarePatch, Scenario } from './scenarios.js';
import type { Settings } from './settings.js';
import type { Stage } from './stage.js';
import { waitFor } from './waiting.js';

/** The copier needs these to be as long as `default` and as the fleet's names. */
const SAMPLE = { namespace: 'samples', name: 'web-xxxxxx' };
const PUTS_IN_FLIGHT = 200;

type Size = Pick<Settings, 'count' | 'realistic'>;
type Ref = typeof SAMPLE;

/** The texts, besides its name, namespace and uid, in which one copy differs from another. */
type Hashes = (ref: Ref) => Record<string, string>;

/** Writes or replaces the Deployments, as they are after `patch`. */
export async function fillDeployments(stage: Stage, size: Size, patch?: BarePatch): Promise<void> {
  await createSampleDeployment(stage, size);
  if (patch) await stage.client.patch<KubeObject>(kinds.Deployment, SAMPLE, patch.body);
  await copySample(stage, kinds.Deployment, size, () => ({}));
}

/**
 * Writes or replaces the Deployments and their schedules, as an earlier operator would have left them: with their
 * finalizers, status and hold labels written, and field ownership released. A real operator does that to the sample.
 */
export async function fillScheduled(stage: Stage, size: Size, scenario: Scenario, instant: number): Promise<void> {
  const { plane, client } = stage;
  await createSampleDeployment(stage, size);
  const draft = scenario.schedule(SAMPLE.name, instant);
  const { apiVersion, kind } = await client.create(scenario.kind, { ...draft, metadata: SAMPLE });
  const flags = [`--namespaces=${SAMPLE.namespace}`];
  const operator = await startLocalOperator({ kubeconfig: plane.kubeconfig, flags });
  await waitUntilIdle(operator);
  await operator.stop();

  const hashes: Hashes = (metadata) =>
    hashesOf({ ...scenario.schedule(metadata.name, instant), apiVersion, kind, metadata } as ScheduleObject);
  await copySample(stage, kinds.Deployment, size, hashes);
  await copySample(stage, scenario.kind, size, hashes);
}

/** The operator stores two hashes that depend on names: a CronHPA's `status.basis`, and the held-by label. */
function hashesOf(object: ScheduleObject): Record<string, string> {
  const calendar = (): never => {
    throw new Error('The benchmark’s schedules name no Calendar.');
  };
  const kind = object.kind === 'CronHPA' ? 'CronHPA' : 'ScalingSchedule';
  const { basis, holder } = translate(kind, object as never, { now: Date.now(), defaultZone: 'UTC', calendar });
  return { holder, ...(basis && { basis }) };
}

async function createSampleDeployment({ client }: Stage, { realistic }: Size): Promise<void> {
  await client.create(kinds.Namespace, { metadata: { name: SAMPLE.namespace } }).catch((error) => {
    if (!isAlreadyExists(error)) throw error;
  });
  const sample = deployment(SAMPLE.name, realistic);
  await client.create(kinds.Deployment, { ...sample, metadata: { ...sample.metadata, ...SAMPLE } });
}

/** Moves the sample of this kind into the fleet, and resolves once the API server's cache has every copy. */
async function copySample({ plane, client }: Stage, kind: Kind, { count }: Size, hashes: Hashes): Promise<void> {
  const prefix = kind === kinds.Deployment ? kind.plural : `${kind.group}/${kind.plural}`;
  // The hashes come first, so that each is replaced whole even if it has a name in it.
  const identity = (ref: Ref, uid: string): Ref & { uid: string } => ({ ...hashes(ref), ...ref, uid });
  const original = identity(SAMPLE, (await client.get(kind, SAMPLE)).metadata.uid);
  const copier = await openCopier(plane, original, ({ namespace, name }) => `/registry/${prefix}/${namespace}/${name}`);
  await copier.deleteOriginal();
  const copies = namesOf(count).map((name) => identity({ namespace: 'default', name }, randomUUID()));
  const last = copies.pop();
  await forEach(copies, PUTS_IN_FLIGHT, copier.copy);
  if (last) await copier.copy(last);
  copier.close();

  const path = `/apis/${kind.group}/${kind.version}/namespaces/default/${kind.plural}/${last?.name}?resourceVersion=0`;
  await waitFor('the API server’s cache', 50, () =>
    client.request<KubeObject>('GET', path).then(
      ({ metadata }) => metadata.uid === last?.uid,
      (error) => (isNotFound(error) ? false : Promise.reject(error)),
    ),
  );
}
