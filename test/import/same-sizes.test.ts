// On random settings, the imported schedules give the old tool's size at every minute of a week in which clocks change.

import { expect, test } from 'vitest';
import type { Tool } from '../../src/import/index.js';
import { Random } from '../simulation/random.js';
import { deployment } from '../support/fixtures.js';
import {
  alibaba,
  DAYS,
  goDownscaler,
  keda,
  kubeGreen,
  MINUTE,
  pythonDownscaler,
  type Reference,
  zalando,
} from './references.js';
import {
  alibabaCronHpa,
  annotated,
  autoscaler,
  CPU_METRIC,
  cronTrigger,
  imported,
  namespaceWith,
  scaledObject,
  scheduleMetric,
  sleepInfo,
  toolDeployment,
  zalandoSchedule,
} from './support.js';

/** Set IMPORT_RUNS for more. */
const RUNS = Number(process.env.IMPORT_RUNS ?? 20);
const WEEK = 7 * 24 * 60 * MINUTE;
const ORIGINAL = 4;

/** Each begins on the Wednesday before the clocks change. */
const WEEKS = [
  { zone: 'Europe/Berlin', from: '2027-03-24' },
  { zone: 'Europe/Berlin', from: '2027-10-27' },
  { zone: 'America/New_York', from: '2027-03-10' },
  { zone: 'America/New_York', from: '2027-11-03' },
  { zone: 'Australia/Sydney', from: '2027-03-31' },
].map(({ zone, from }) => ({ zone, from: Date.parse(from) }));

type Week = (typeof WEEKS)[number];

interface Case {
  objects: object[];
  reference: Reference;
  /** The tool has run for a week already, which matters where it keeps a size until its next event. */
  warmsUp?: boolean;
}

const twoDigits = (value: number) => String(value).padStart(2, '0');
/** Clocks change in the small hours, so those come up often. */
const hour = (random: Random) => (random.percent(12) ? random.int(1, 3) : random.int(0, 23));
const minute = (random: Random) => random.pick([0, 0, 30, 15, 59]);
const clock = (random: Random) => `${twoDigits(hour(random))}:${twoDigits(minute(random))}`;
const stamp = (at: number) => new Date(at).toISOString().slice(0, 19);
const instant = (random: Random, { from }: Week) => from + random.int(1, 7 * 48) * 30 * MINUTE;
const weekdays = (random: Random) => random.pick(['*', '1-5', '1-5', '0,6', '0', '5', '0-4', '*/2', '1,3-4']);

function timeSpec(random: Random, week: Week, isGo: boolean): string {
  if (random.percent(6)) return random.pick(['always', 'never']);
  const item = () => {
    const at = instant(random, week);
    if (isGo && random.percent(6)) return `${random.pick(['from', 'until'])} ${stamp(at)}Z`;
    if (random.percent(15)) return `${stamp(at)}+00:00-${stamp(at + random.int(1, 60) * 60 * MINUTE)}+00:00`;
    const times = [clock(random), random.percent(10) ? '24:00' : clock(random)];
    return `${random.pick(DAYS)}-${random.pick(DAYS)} ${(random.percent(75) ? times.sort() : times).join('-')} ${week.zone}`;
  };
  return random.several(1, 3, item).join(',');
}

function downscalerCase(random: Random, week: Week, isGo: boolean): Case {
  const spec = () => timeSpec(random, week, isGo);
  const scopeOf = (hasAnnotations: boolean) => {
    const together = [
      ['uptime'],
      ['uptime'],
      ['downtime'],
      ['upscale-period', 'downscale-period'],
      isGo ? [] : ['uptime', 'downtime'],
      [],
    ];
    const settings = Object.fromEntries(random.pick(together).map((key) => [key, spec()]));
    if (random.percent(20)) settings[isGo ? 'downscale-replicas' : 'downtime-replicas'] = String(random.int(0, 5));
    if (!hasAnnotations) return settings;
    for (const key of ['force-uptime', 'force-downtime']) if (random.percent(12)) settings[key] = spec();
    if (random.percent(10)) settings.exclude = isGo ? spec() : random.pick(['true', 'false']);
    if (random.percent(12)) settings['exclude-until'] = `${stamp(instant(random, week))}Z`;
    if (isGo && random.percent(15)) settings['upscale-excluded'] = 'true';
    return settings;
  };
  const [workload, namespace, flags] = [scopeOf(true), scopeOf(true), scopeOf(false)];
  const flagOf = (key: string) =>
    key.endsWith('time') ? `default-${key}` : key.replace('downscale-replicas', 'downtime-replicas');
  const args = Object.entries(flags).map(([key, value]) => `--${flagOf(key)}=${value}`);
  const tool = toolDeployment(isGo ? 'gokubedownscaler' : 'py-kube-downscaler', args);
  const reference = (isGo ? goDownscaler : pythonDownscaler)(workload, namespace, flags, ORIGINAL);
  return { objects: [annotated('web', workload, ORIGINAL), namespaceWith(namespace), tool], reference, warmsUp: true };
}

const web = deployment({ replicas: ORIGINAL });

const CASES: Record<Tool, (random: Random, week: Week) => Case> = {
  'kube-downscaler': (random, week) => downscalerCase(random, week, false),
  'go-kube-downscaler': (random, week) => downscalerCase(random, week, true),
  'kube-green'(random, { zone: timeZone }) {
    const time = () => (random.percent(20) ? random.pick(['8,20:10', '*:20', '*/6:40', '9-11:*/25']) : clock(random));
    const spec = { weekdays: weekdays(random), sleepAt: time(), wakeUpAt: time(), timeZone };
    return { objects: [sleepInfo(spec), web], reference: kubeGreen(spec, ORIGINAL), warmsUp: true };
  },
  keda(random, { zone }) {
    const trigger = () => {
      const days = random.percent(15) ? '*/2 * *' : `* * ${weekdays(random)}`;
      const line = (on: string) => `${minute(random)} ${random.percent(10) ? '*/8' : hour(random)} ${on}`;
      const [start, end] = [line(days), line(random.percent(25) ? `* * ${weekdays(random)}` : days)];
      return cronTrigger(start, end, random.int(1, 12), random.percent(15) ? 'Asia/Kolkata' : zone);
    };
    const others = random.percent(50) ? [{ type: 'rabbitmq' }] : [];
    const minReplicaCount = random.int(0, 3);
    const idle = minReplicaCount > 0 && random.percent(30) ? { idleReplicaCount: 0 } : {};
    const object = scaledObject([...others, ...random.several(1, 3, trigger)], {
      minReplicaCount,
      maxReplicaCount: random.int(6, 14),
      ...idle,
    });
    // A ScaledObject with only cron triggers is deleted after the import, so this is the cluster before that.
    return { objects: [object, web], reference: keda(object.spec) };
  },
  zalando(random, week) {
    const entry = () => {
      const common = { value: random.int(1, 400), durationMinutes: random.pick([0, 45, 180, 600]) };
      if (random.percent(25)) return { type: 'OneTime', date: `${stamp(instant(random, week))}Z`, ...common };
      const endTime = random.percent(50) ? clock(random) : undefined;
      const period = {
        startTime: clock(random),
        endTime,
        days: DAYS.filter(() => random.percent(50)),
        timezone: week.zone,
      };
      return { type: 'Repeating', period, ...common };
    };
    const spec = {
      scalingWindowDurationMinutes: random.pick([undefined, 0, 5, 45]),
      schedules: random.several(1, 3, entry),
    };
    const [average, min, max] = [random.pick([10, 25, 7.5]), random.int(1, 3), random.int(10, 40)];
    const metrics = [scheduleMetric(String(average)), ...(random.percent(60) ? [CPU_METRIC] : [])];
    return {
      objects: [zalandoSchedule(spec), autoscaler(min, max, metrics), web],
      reference: zalando(spec, average, min, max),
    };
  },
  alibaba(random, { zone, from }) {
    // Each job has its own minute, since the controller starts those of one second in no order.
    const jobs = random.several(2, 4, (index) => ({
      schedule: `0 ${index * 10} ${random.percent(15) ? '*/5' : hour(random)} * *${random.percent(70) ? ` ${weekdays(random)}` : ''}`,
      targetSize: random.int(0, 9),
      runOnce: random.percent(10),
    }));
    const day = new Date(from + random.int(1, 5) * 86_400_000);
    const spec = { excludeDates: random.percent(40) ? [`* * * ${day.getUTCDate()} ${day.getUTCMonth() + 1} *`] : [] };
    const objects = [
      alibabaCronHpa(jobs, spec),
      toolDeployment('kubernetes-cronhpa-controller', [], { TZ: zone }),
      web,
    ];
    return { objects, reference: alibaba({ jobs, ...spec }, zone, ORIGINAL) };
  },
};

/** With these the import leaves the object out, and has said so. */
const LEFT_OUT = ['SleepsAndWakesAtOnce', 'NotAlternating', 'Unreadable'];

test.each(Object.keys(CASES) as Tool[])('%s', async (tool) => {
  let exact = 0;
  for (let seed = 1; seed <= RUNS; seed++) {
    const random = new Random(seed);
    const week = random.pick(WEEKS);
    const { objects, reference, warmsUp } = CASES[tool](random, week);
    const result = await imported(tool, objects, { now: week.from });
    const context = `seed ${seed}: ${JSON.stringify(objects)}\n${result.text}`;
    expect(
      result.losses.filter((loss) => loss !== 'ClockChange' && !LEFT_OUT.includes(loss)),
      context,
    ).toEqual([]);
    if (result.losses.some((loss) => LEFT_OUT.includes(loss))) {
      expect(result.manifests, context).toEqual([]);
      continue;
    }

    for (let at = week.from - WEEK; warmsUp && at < week.from; at += MINUTE) reference(at);
    const moments = result.forecast(week.from + WEEK);
    let firstDifference: number | undefined;
    // Not on the minute itself, where two tools may differ for an instant on whether an end is included.
    for (let at = week.from + 17_000, index = 0; at < week.from + WEEK && !firstDifference; at += MINUTE) {
      while (moments[index + 1]?.at <= at) index++;
      if (moments[index].fewest !== reference(at)) firstDifference = at;
    }

    if (result.losses.length === 0) exact++;
    // A loss that names a clock change excuses nothing before the weekend of that change. KEDA looks ahead to it.
    const excusedFrom = result.losses.length === 0 ? Infinity : week.from + (tool === 'keda' ? 0 : 3 * 86_400_000);
    expect(
      firstDifference ?? Infinity,
      `${firstDifference && stamp(firstDifference)}, ${context}`,
    ).toBeGreaterThanOrEqual(excusedFrom);
  }
  expect(exact).toBeGreaterThan(RUNS * 0.6);
});
