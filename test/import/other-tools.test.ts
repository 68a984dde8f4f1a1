import { describe, expect, test } from 'vitest';
import type { Tool } from '../../src/import/index.js';
import { deployment, succeed, tidewheel } from '../support/index.js';
import {
  alibabaCronHpa,
  autoscaler,
  CPU_METRIC,
  cronTrigger,
  imported,
  scaledObject,
  scheduleMetric,
  sleepInfo,
  zalandoSchedule,
} from './support.js';

const named = (name: string, kind = 'Deployment') => ({ apiVersion: 'apps/v1', kind, name });
const patchOf = (group: string, kind: string, path: string, value: unknown) => ({
  target: { group, kind },
  patch: `- { op: add, path: ${path}, value: ${value} }`,
});
const DAY = cronTrigger('0 8 * * 1-5', '0 18 * * 1-5');
const LUNCH = {
  type: 'Repeating',
  value: 40,
  durationMinutes: 60,
  period: { startTime: '12:00', days: ['Mon', 'Tue'], timezone: 'UTC' },
};
const lunch = (entry: object = {}) => zalandoSchedule({ schedules: [{ ...LUNCH, ...entry }] });
const usesLunch = autoscaler(2, 20, [CPU_METRIC, scheduleMetric('10')]);
const job = (schedule: string, spec?: object) => alibabaCronHpa([{ schedule, targetSize: 2 }], spec);

describe('kube-green', () => {
  test('each excluded label excludes by itself, and an included name narrows only its own kind', async () => {
    const excludeRef = [{ matchLabels: { tier: 'db', keep: 'yes' } }, { matchLabels: { tier: 'cache' } }];
    const { specs } = await imported('kube-green', [sleepInfo({ includeRef: [named('web')], excludeRef })]);
    const matchExpressions = [
      { key: 'tier', operator: 'NotIn', values: ['db', 'cache'] },
      { key: 'keep', operator: 'NotIn', values: ['yes'] },
    ];
    expect(specs.nights.targets).toEqual([
      { kind: 'Deployment', name: 'web' },
      { kind: 'StatefulSet', selector: { matchExpressions } },
    ]);
  });

  test('a patch counts if it is how Tidewheel scales that kind, and otherwise the SleepInfo must stay', async () => {
    const patches = [
      patchOf('argoproj.io', 'Rollout', '/spec/replicas', 0),
      patchOf('argoproj.io', 'CronWorkflow', '/spec/suspend', true),
      patchOf('apps', 'Deployment', '/spec/replicas', 1),
    ];
    const { specs, losses, stop } = await imported('kube-green', [sleepInfo({ patches })]);
    expect(specs.nights.targets.map(({ kind }) => kind)).toEqual(['StatefulSet', 'Rollout', 'CronWorkflow']);
    expect([losses, stop]).toEqual([['CustomPatch'], []]);
  });
});

describe('KEDA', () => {
  test('with only cron triggers, the schedule sizes the workload by itself', async () => {
    const { specs, stop } = await imported('keda', [scaledObject([DAY], { minReplicaCount: 1 })]);
    expect(specs.web).toEqual({
      timeZone: 'UTC',
      targets: [{ kind: 'Deployment', name: 'web' }],
      windows: [{ name: 'cron', days: 'Mon-Fri', start: '08:00', end: '18:00', replicas: 5 }],
      otherwise: { replicas: 1 },
    });
    expect(stop).toEqual([['delete', 'scaledobject.keda.sh/web', '--namespace=default']]);
  });

  test('a custom workload keeps its apiVersion, and a misspelt field is reported', async () => {
    const scaleTargetRef = { apiVersion: 'argoproj.io/v1alpha1', kind: 'Rollout', name: 'web' };
    const { specs, losses } = await imported('keda', [scaledObject([DAY], { scaleTargetRef, minReplicas: 1 })]);
    expect([specs.web.targets, losses]).toEqual([[scaleTargetRef], ['UnknownSetting']]);
  });

  test('beside other triggers they are floors, and only a trigger that can wake the workload decides the night', async () => {
    const beside = async (type: string) => (await imported('keda', [scaledObject([{ type }, DAY])])).specs.web;
    expect(await beside('kafka')).toEqual({
      timeZone: 'UTC',
      targets: [{ kind: 'ScaledObject', name: 'web' }],
      windows: [expect.objectContaining({ atLeast: 5 })],
    });
    expect((await beside('cpu')).otherwise).toEqual({ replicas: 0 });
  });
});

test('Zalando’s ramp becomes one window for each number of pods above the HPA’s min', async () => {
  const schedule = zalandoSchedule({ schedules: [LUNCH] }, 'ClusterScalingSchedule');
  const { specs } = await imported('zalando', [
    schedule,
    autoscaler(2, 20, [CPU_METRIC, scheduleMetric('10', schedule.kind)]),
  ]);
  expect(specs.web.windows).toEqual([
    { name: 'lunch', days: 'Mon-Tue', start: '11:58', end: '13:02', atLeast: 4 },
    { name: 'lunch-ramp-3', days: 'Mon-Tue', start: '11:56', end: '13:04', atLeast: 3 },
  ]);
});

test('Alibaba’s five fields begin with the seconds, and a job that has had its one run is left out', async () => {
  const jobs = [
    { schedule: '30 0 9 * *', targetSize: 4 },
    { schedule: '@date 2027-03-05 21:54:00', targetSize: 9 },
    { schedule: '0 0 9 * * *', targetSize: 1, runOnce: true },
  ];
  const { specs } = await imported('alibaba', [
    { ...alibabaCronHpa(jobs), status: { conditions: [{ name: 'job-2', state: 'Succeed' }] } },
  ]);
  expect(specs.web.crons).toEqual([
    { name: 'job-0', schedule: '30 0 9 * * *', targetSize: 4 },
    { name: 'job-1', schedule: '0 54 21 5 3 *', targetSize: 9, runOnce: true },
  ]);
});

test.each<[Tool, string, object[]]>([
  ['kube-green', 'NeverWakes', [sleepInfo({ wakeUpAt: undefined })]],
  ['kube-green', 'UnknownSetting', [sleepInfo({ suspendCronjobs: true })]],
  ['kube-green', 'Unreadable', [sleepInfo({ weekdays: '1-7' })]],
  ['kube-green', 'SleepInfosOverlap', [sleepInfo(), sleepInfo({ weekdays: '6' }, 'weekend')]],
  ['keda', 'OtherFormula', [scaledObject([DAY], { advanced: { scalingModifiers: { formula: 'a + b' } } })]],
  [
    'keda',
    'Paused',
    [{ ...scaledObject([DAY]), metadata: { name: 'web', annotations: { 'autoscaling.keda.sh/paused': 'true' } } }],
  ],
  ['keda', 'LongCooldown', [scaledObject([DAY], { cooldownPeriod: 3600 })]],
  ['keda', 'NotAlternating', [scaledObject([cronTrigger('0 8 1 * *', '0 18 * * *')])]],
  ['keda', 'NoEquivalent', [{ ...scaledObject([DAY]), kind: 'ScaledJob' }]],
  ['zalando', 'AutoscalerNotInFiles', [lunch()]],
  ['zalando', 'ScheduleNotFound', [usesLunch]],
  ['zalando', 'Unreadable', [lunch(), autoscaler(2, 20, [scheduleMetric('many')])]],
  ['alibaba', 'CountsFromMidnight', [job('@every 6h')]],
  ['alibaba', 'BothDayFields', [job('0 0 9 */2 * MON')]],
  ['alibaba', 'PartOfDayExcluded', [job('0 0 9 * * *', { excludeDates: ['0 0 0 15 11 *'] })]],
  ['alibaba', 'ThroughAutoscaler', [job('0 0 9 * * *'), autoscaler(1, 5)]],
])('%s: does not drop %s silently', async (tool, reason, objects) => {
  expect((await imported(tool, objects)).losses).toEqual([reason]);
});

test.each<[Tool, string, object[]]>([
  ['kube-green', 'FilterMatchesNothing', [sleepInfo({ includeRef: [named('a'), named('b')] })]],
  ['keda', 'ActiveUntilEnd', [scaledObject([cronTrigger('0 8 * * 1-5', '0 18 * * *')])]],
  ['zalando', 'CutAtMidnight', [lunch({ durationMinutes: 900 }), usesLunch]],
  ['zalando', 'DefaultZoneUsed', [lunch({ period: { ...LUNCH.period, timezone: 'Berlin' } }), usesLunch]],
])('%s: warns of %s', async (tool, reason, objects) => {
  expect(await imported(tool, objects)).toMatchObject({ warnings: [reason], losses: [] });
});

test('a manifest that the API server would refuse ends the import, with its place', async () => {
  await expect(imported('kube-green', [sleepInfo({ weekdays: 5 })])).rejects.toThrow(
    /^input.json:1: spec.weekdays: 5 is not text/,
  );
  await expect(imported('kube-green', [{ ...sleepInfo(), kind: 'sleepinfo' }])).rejects.toThrow('Write SleepInfo');
  await expect(imported('kube-downscaler', [deployment({ name: 'a; reboot' })])).rejects.toThrow('metadata.name');
});

test('the command prints what it can, names the rest with status 1, and keeps a user’s text as text', async () => {
  const name = `it's $(true) \`a\`: #b`;
  const objects = [
    scaledObject([{ type: 'kafka' }, { ...DAY, name }]),
    scaledObject([cronTrigger('\u001b[2J', '* * * * *')], {}, 'bad'),
  ];
  const input = objects.map((each) => JSON.stringify(each)).join('\n---\n');
  const { code, stdout, stderr } = await tidewheel(['import', '--from=keda', '--filename=-', `--context=${name}`], {
    input,
  });
  expect(code).toBe(1);
  expect(stdout).toContain(`{ name: "${name}", days: Mon-Fri`);
  expect(stderr).toContain('not carried over: default/ScaledObject/bad: spec.triggers[0].metadata.start "\\u001b[2J"');

  const command = /^ {2}kubectl (.*)$/m.exec(stderr)![1];
  const words = (await succeed('sh', ['-c', `printf '%s\\n' ${command}`])).trimEnd().split('\n');
  expect(words.at(-1)).toBe(`--context=${name}`);
  expect(JSON.parse(words.at(-2)!.replace('--patch=', ''))).toEqual([
    { op: 'test', path: '/spec/triggers/1/type', value: 'cron' },
    { op: 'remove', path: '/spec/triggers/1' },
  ]);
});
