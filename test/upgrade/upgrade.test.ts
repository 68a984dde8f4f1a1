import { expect, onTestFinished, test } from 'vitest';
import { kinds } from '../../src/kube/index.js';
import { createInformer, createLogger } from '../../src/runtime/index.js';
import { ScalingSchedule, scalingCrds } from '../../src/scaling/schedules/index.js';
import { startControlPlane } from '../../src/testing/index.js';
import { schedule, useScene } from '../operator/scene.js';
import { deployment } from '../support/index.js';
import { loadRecording } from './recording.js';

// Version 0.1.0 stopped ten minutes before UPGRADE. The test sets the operator's clock, so today's date does not matter.
const UPGRADE = '2035-01-08T21:10:00Z';
const MORNING = '2035-01-09T08:00:00Z';

/**
 * Each target's size as 0.1.0 left it, after the upgrade, the next morning, and once every schedule and override has
 * been removed. 0.1.0/scenario.js says what acts on each.
 */
const SIZES = {
  'shop/Deployment/asleep': [0, 0, 3, 3],
  'shop/Deployment/peak': [10, 10, 3, 3],
  'shop/Deployment/helm-asleep': [0, 0, 3, 3],
  'shop/Deployment/helm-peak': [10, 10, 3, 3],
  'shop/Deployment/capped': [1, 1, 3, 3],
  'shop/Deployment/stopped': [0, 0, 0, 0],
  'shop/Deployment/scaled-by-hand': [0, 0, 4, 4],
  'shop/Deployment/redeclared': [0, 0, 5, 5],
  'shop/Deployment/selected': [0, 0, 3, 3],
  'lab/Deployment/blank-selector': [0, 0, 3, 3],
  'shop/Deployment/holiday': [0, 0, 3, 3],
  'shop/Deployment/scaler': [1, 1, 3, 3],
  'shop/StatefulSet/database': [0, 0, 2, 2],
  'shop/Widget/widget': [0, 0, 4, 4],
  'shop/CronJob/report': ['suspended', 'suspended', 'running', 'running'],
  'shop/CronJob/paused': ['suspended', 'suspended', 'suspended', 'suspended'],

  // No HPA controller runs here, so a workload beneath an HPA changes only if the operator writes to it.
  'shop/HorizontalPodAutoscaler/bounds': ['30-90', '30-90', '2-10', '2-10'],
  'shop/Deployment/bounds': [3, 3, 3, 3],
  'shop/HorizontalPodAutoscaler/floor': ['10-10', '10-10', '2-6', '2-6'],
  'shop/Deployment/floor': [3, 3, 3, 3],
  'shop/HorizontalPodAutoscaler/beneath-hpa': ['2-8', '2-8', '2-8', '2-8'],
  'shop/Deployment/beneath-hpa': [0, 0, 3, 3],

  'shop/Deployment/overridden': [6, 6, 3, 3],
  'shop/Deployment/unscheduled': [6, 6, 6, 3],
  'shop/Deployment/woken': [3, 3, 3, 3],
  'shop/Deployment/frozen': [0, 0, 0, 3],
  'previews/Deployment/branch': [0, 0, 0, 3],
  'shop/Deployment/suspended': [0, 0, 0, 3],
  'shop/Deployment/invalid-peak': [10, 10, 10, 3],

  // No cron run is repeated, and a rule that runs once stays used. One that fell due during the upgrade is made up.
  'shop/Deployment/cron': [7, 7, 5, 5],
  'shop/Deployment/cron-in-the-gap': [2, 4, 4, 4],

  // The defaults have changed for these, and none of the changes cuts capacity.
  // An invalid schedule no longer keeps a target asleep.
  'shop/Deployment/invalid-asleep': [0, 3, 3, 3],
  'shop/Deployment/lost-calendar': [0, 3, 3, 3],
  // A namespace selector no longer reaches kube-system.
  'kube-system/Deployment/add-on': [0, 3, 3, 3],
  // A lead time no longer starts a night early.
  'shop/Deployment/lead-time': [0, 3, 3, 3],
  // An override is a floor that keeps the window's max.
  'shop/HorizontalPodAutoscaler/overridden-bounds': ['40-40', '40-90', '40-40', '2-10'],
  'shop/Deployment/overridden-bounds': [3, 3, 3, 3],
  // A StatefulSet that would delete volumes is lowered only once its owner allows it, as the last step here does.
  'shop/StatefulSet/scratch-asleep': [0, 2, 2, 2],
  'shop/StatefulSet/scratch-peak': [10, 10, 10, 2],
};

const keyOf = (kind: string, { metadata }: any) => `${metadata.namespace}/${kind}/${metadata.name}`;
const withoutRepeats = (sizes: unknown[]) => sizes.filter((size, index) => size !== sizes[index - 1]);

function sizeOf(kind: string, { spec }: any) {
  if (kind === 'CronJob') return spec.suspend ? 'suspended' : 'running';
  return kind === 'HorizontalPodAutoscaler' ? `${spec.minReplicas}-${spec.maxReplicas}` : (spec.replicas ?? spec.size);
}

test.each(['its own', 'today’s'])('what 0.1.0 holds survives an upgrade, on %s CRDs', async (crds) => {
  const plane = await startControlPlane();
  onTestFinished(() => plane.stop());
  const { client, clock, ...scene } = await useScene(plane, UPGRADE);
  await loadRecording(plane, client, '0.1.0');
  if (crds === 'today’s') {
    await plane.apply(scalingCrds());
    const misspelt = { metadata: { namespace: 'shop', name: 'misspelt' }, spec: schedule({ timeZone: 'Berlin' }).spec };
    await expect.poll(() => client.create(ScalingSchedule, misspelt, { dryRun: true }).catch(String)).toMatch('Berlin');
  }

  // The watches see every size that a target ever has, also one that lasts for only an instant.
  const history: Record<string, unknown[]> = {};
  const ourLabels: Record<string, string[]> = {};
  const Widget = await client.discovery.resolve({ apiVersion: 'example.com/v1', kind: 'Widget' });
  for (const kind of [kinds.Deployment, kinds.StatefulSet, kinds.HorizontalPodAutoscaler, kinds.CronJob, Widget]) {
    const informer = createInformer(client, kind, { log: createLogger({ level: 'error' }) });
    informer.onChange(({ object }) => {
      if (object.metadata.namespace === scene.namespace) return;
      const key = keyOf(kind.kind, object);
      history[key] = withoutRepeats([...(history[key] ?? []), sizeOf(kind.kind, object)]);
      ourLabels[key] = Object.keys(object.metadata.labels ?? {}).filter((label) => label.startsWith('tidewheel.dev/'));
    });
    informer.start();
    onTestFinished(() => informer.stop());
    await informer.whenSynced();
  }
  const expectHistoryUpTo = async (step: number) => {
    // The operator reports on a new schedule only when no size is due, so by then it has dealt with every target.
    const name = `step-${step}`;
    await scene.create(deployment({ name }), schedule({ targets: [{ kind: 'Deployment', name }] }, name));
    await scene.status('ScalingSchedule', name).toBeDefined();
    const expected = Object.entries(SIZES).map(([key, sizes]) => [key, withoutRepeats(sizes.slice(0, step + 1))]);
    await expect.poll(() => history).toEqual(Object.fromEntries(expected));
  };

  await scene.start({ namespaces: undefined, adminNamespaces: ['ops'] });
  await expectHistoryUpTo(1);
  const invalid = async () =>
    (await client.list(ScalingSchedule))
      .filter(({ status }) => status?.conditions?.some(({ reason }) => reason === 'InvalidSpec'))
      .map(({ metadata }) => metadata.name);
  await expect.poll(invalid).toEqual(['invalid-asleep', 'invalid-peak']);

  clock.set(MORNING);
  await expectHistoryUpTo(2);

  const targets = 'deployments,statefulsets,hpa,cronjobs,widgets';
  const schedules = 'scalingschedules,scalers,cronhpas';
  await plane.kubectl(['delete', schedules, '--all', '--all-namespaces', '--wait=false']);
  await plane.kubectl([
    'label',
    `namespaces,${targets}`,
    '-A',
    '-l',
    'tidewheel.dev/override',
    'tidewheel.dev/override-',
  ]);
  await plane.kubectl(['label', '-n', 'shop', 'statefulset/scratch-peak', 'tidewheel.dev/allow-volume-deletion=true']);
  await expect.poll(() => plane.kubectl(['get', schedules, '-A', '--output=name']), { interval: 250 }).toBe('');
  await expectHistoryUpTo(3);
  await expect.poll(() => Object.values(ourLabels).flat()).toEqual(['tidewheel.dev/allow-volume-deletion']);
});
