import { expect, test } from 'vitest';
import { cronJob } from '../operator/scene.js';
import { deployment, statefulSet } from '../support/fixtures.js';
import {
  annotated,
  autoscaler,
  imported,
  NOW,
  namespaceWith,
  prefixed,
  scaledObject,
  toolDeployment,
} from './support.js';

const OFFICE = 'Mon-Fri 08:00-18:00 Europe/Berlin';
const python = (...objects: object[]) => imported('kube-downscaler', objects);
const go = (...objects: object[]) => imported('go-kube-downscaler', objects);
const targetsIn = ({ specs }: any) =>
  Object.fromEntries(
    Object.entries<any>(specs).map(([name, { targets }]) => [
      name,
      targets.map((each) => `${each.kind}/${each.name ?? '*'}`),
    ]),
  );

test('workloads with the same hours share a schedule, however those are spelt', async () => {
  const { text } = await python(
    annotated('web', { uptime: OFFICE }),
    annotated('on', { uptime: 'mon-wed 08:00-18:00 Europe/Berlin, Thu-Fri 08:00-18:00 Europe/Berlin' }),
    deployment({ name: 'other' }),
  );
  expect(text).toBe(`apiVersion: tidewheel.dev/v1alpha1
kind: ScalingSchedule
metadata:
  name: awake-mon-fri-0800-1800
  namespace: default
spec:
  timeZone: Europe/Berlin
  targets:
    - { kind: Deployment, name: web }
    - { kind: Deployment, name: "on" }
  windows:
    - { name: awake, days: Mon-Fri, start: "08:00", end: "18:00", replicas: original }
  otherwise: { replicas: 0 }
`);
});

test('a Namespace’s hours become a selector, which gives way to the exceptions and comes after them', async () => {
  const usual = [namespaceWith({ uptime: OFFICE }), deployment(), annotated('same', { uptime: OFFICE })];
  expect(Object.values((await python(...usual)).specs)).toEqual([expect.not.objectContaining({ fallback: true })]);

  const operator = deployment({ name: 'tidewheel', labels: { 'app.kubernetes.io/name': 'tidewheel' } });
  const result = await python(
    ...usual,
    annotated('db', { exclude: '' }),
    annotated('late', { uptime: 'Sat-Sun 00:00-24:00 UTC' }),
    operator,
  );
  expect(Object.entries(targetsIn(result))).toEqual([
    ['not-scheduled', ['Deployment/db', 'Deployment/tidewheel']],
    ['awake-sat-sun', ['Deployment/late']],
    ['awake-mon-fri-0800-1800', ['Deployment/*']],
  ]);
  const sleeps = (name: string) => result.forecast(NOW + 86_400_000, name).map(({ replicas }) => replicas);
  expect([sleeps('db'), sleeps('late'), sleeps('same')]).toEqual([[3], [0], [3, 0, 3]]);
});

test('no schedule has more than 500 targets, and one namespace can hold them all', async () => {
  const many = Array.from({ length: 501 }, (_, index) => ({
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata: { name: `app-${index}`, namespace: `team-${index % 2}`, annotations: prefixed({ uptime: OFFICE }) },
  }));
  const places = ({ manifests }: any) =>
    manifests.map(({ metadata, spec }) => [metadata.namespace, spec.targets.length]);
  expect(places(await python(...many))).toEqual([
    ['team-0', 251],
    ['team-1', 250],
  ]);
  const shared = await imported('kube-downscaler', many, { home: 'ops' });
  expect(places(shared)).toEqual([
    ['ops', 500],
    ['ops', 1],
  ]);
  expect(shared.manifests[1].spec.targets).toEqual([{ kind: 'Deployment', name: 'app-499', namespace: 'team-1' }]);
});

test('the flags, the variables and their ConfigMap say what is scaled, and when', async () => {
  const args = ['--include-resources', 'deployments,cronjobs', '--exclude-deployments=web', '--interval=60'];
  const data = { DEFAULT_UPTIME: '08:00-18:00', DEFAULT_WEEKFRAME: 'Mon-Fri', EXCLUDE_NAMESPACES: 'kube-.*,prod' };
  const configMap = {
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: { name: 'config', namespace: 'kube-system' },
    data,
  };
  const tool = toolDeployment(
    'py-kube-downscaler:1',
    args,
    { DEFAULT_TIMEZONE: 'Asia/Tokyo' },
    { envFrom: [{ configMapRef: { name: 'config' } }] },
  );
  const objects = [
    deployment(),
    deployment({ namespace: 'prod' }),
    statefulSet({ annotations: prefixed({ uptime: OFFICE }) }),
  ];
  const result = await python(tool, configMap, ...objects);
  expect(targetsIn(result)).toEqual({
    'not-scheduled': ['Deployment/web'],
    'awake-mon-fri-0800-1800': ['Deployment/*', 'CronJob/*'],
  });
  expect(result.specs['awake-mon-fri-0800-1800'].timeZone).toBe('Asia/Tokyo');
  expect([result.losses, result.warnings]).toEqual([[], ['KindNotIncluded', 'NewNamespacesLeftOut']]);
  expect(result.stop).toEqual([['scale', 'deployment/old-tool', '--namespace=kube-system', '--replicas=0']]);
  expect((await python(tool, ...objects)).losses).toEqual(['VariableUnknown']);
});

test('the dialects differ in what they exclude by name, and in which object of a KEDA pair they scale', async () => {
  const flags = [
    '--exclude-deployments=we',
    '--include-resources=deployments,scaledobjects',
    `--default-uptime=${OFFICE}`,
  ];
  const objects = [deployment(), deployment({ name: 'queue' }), scaledObject([{ type: 'rabbitmq' }], {}, 'queue')];
  expect(targetsIn(await python(toolDeployment('py-kube-downscaler', flags), ...objects))).toEqual({
    'awake-mon-fri-0800-1800': ['Deployment/*'],
  });
  expect(targetsIn(await go(toolDeployment('gokubedownscaler', flags), ...objects))).toEqual({
    'not-scheduled': ['Deployment/web', 'Deployment/queue'],
    'awake-mon-fri-0800-1800-2': ['ScaledObject/queue'],
    'awake-mon-fri-0800-1800': ['Deployment/*'],
  });
});

test('an HPA’s min is lowered to the downtime size, and never raised to it', async () => {
  const settings = prefixed({ uptime: OFFICE, 'downtime-replicas': '2' });
  const mins = async (min: number) =>
    (await python(deployment(), autoscaler(min, 9, undefined, settings)))
      .forecast(NOW + 86_400_000)
      .map(({ bounds }) => bounds.min);
  expect([await mins(5), await mins(1)]).toEqual([[5, 2, 5], [1]]);
});

const web = (settings: Record<string, string>) => annotated('web', settings);
const withOffice = (object: any) => ({
  ...object,
  metadata: { ...object.metadata, annotations: prefixed({ uptime: OFFICE }) },
});

test.each([
  ['EmptySpan', [web({ uptime: 'Mon-Fri 20:00-20:00 UTC' })]],
  ['NightNeverMatches', [web({ downtime: 'Mon-Fri 20:00-08:00 UTC' })]],
  ['NamespaceNotWatched', [namespaceWith({ uptime: OFFICE }, 'kube-system')]],
  ['UnknownKey', [web({ uptme: OFFICE })]],
  ['IgnoredKey', [web({ 'force-uptime': 'true' })]],
  ['BadExcludeUntil', [web({ uptime: OFFICE, 'exclude-until': '2027-06-01T00:00:00+02:00' })]],
  ['AutoscalerNotLowered', [withOffice(autoscaler(2, 5))]],
])('warns of %s', async (reason, objects) => {
  expect(await python(...objects)).toMatchObject({ warnings: [reason], losses: [] });
});

const holidays = Array.from({ length: 150 }, (_, day) =>
  new Date(NOW + 2 * day * 86_400_000).toISOString().slice(0, 10),
);
const volumes = statefulSet();
volumes.spec.persistentVolumeClaimRetentionPolicy = { whenScaled: 'Delete' };
const forcing = cronJob('report', false) as any;
forcing.spec.jobTemplate.spec.template.metadata = { annotations: prefixed({ 'force-uptime': 'true' }) };

test.each([
  ['Unreadable', python, [web({ uptime: 'Mon 08:00-18:00 UTC' })]],
  ['Unreadable', python, [web({ uptime: 'Mon-Fri 08:00-18:00' })]],
  ['Unreadable', python, [web({ uptime: 'Mon-Fri 08:00-18:00 Etc/GMT+1' })]],
  ['Unreadable', go, [web({ uptime: OFFICE, 'downscale-replicas': '50%' })]],
  ['ConflictingSettings', go, [web({ uptime: OFFICE, downtime: 'never' })]],
  ['MixedZones', python, [web({ uptime: `${OFFICE},Sat-Sat 10:00-12:00 UTC` })]],
  ['ClockChange', python, [web({ uptime: 'Mon-Sun 02:30-18:00 Europe/Berlin' })]],
  ['GracePeriod', python, [web({ uptime: OFFICE, 'grace-period': '300' })]],
  ['LeftAsleep', go, [annotated('web', { 'original-replicas': '3' }, 0)]],
  ['DeletesVolumes', python, [withOffice(volumes)]],
  ['ForcedByPod', python, [forcing]],
  [
    'KindNotScaled',
    python,
    [withOffice({ apiVersion: 'policy/v1', kind: 'PodDisruptionBudget', metadata: { name: 'web' } })],
  ],
  ['WrongDialect', python, [toolDeployment('ghcr.io/caas-team/gokubedownscaler:1')]],
  ['UnknownSetting', python, [toolDeployment('py-kube-downscaler', ['--default-uptim=never'])]],
  ['NoEquivalent', python, [toolDeployment('py-kube-downscaler', ['--admission-controller=kyverno'])]],
  [
    'NewWorkloadsLeftOut',
    python,
    [toolDeployment('py-kube-downscaler', ['--matching-labels=a=.*']), namespaceWith({ uptime: OFFICE })],
  ],
  [
    'TooManyWindows',
    go,
    [
      web({
        downtime: holidays.map((day) => `${day}T13:00:00Z-${day}T14:00:00Z`).join(),
        'force-downtime': holidays.map((day) => `${day}T15:00:00Z-${day}T16:00:00Z`).join(),
      }),
    ],
  ],
])('does not drop %s silently', async (reason, convert, objects) => {
  expect((await convert(...objects)).losses).toEqual([reason]);
});
