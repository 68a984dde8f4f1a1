import type { Random } from './random.js';
import { HPA, isSwitch } from './server.js';

export const MINUTE = 60_000;
export const HOUR = 60 * MINUTE;

/** Zones with one offset, in minutes, so that the oracle needs no zone data. The timetable has its own tests of DST. */
export const OFFSETS = { UTC: 0, 'Asia/Shanghai': 480, 'Asia/Kolkata': 330, 'Pacific/Honolulu': -600 };
export const WEEKDAYS = ['Sun', 'Mon', 'Tue', 'Wed', 'Thu', 'Fri', 'Sat'];
export const NO_ZONE = 'Mars/Olympus';
export const SCHEDULE_KINDS = ['Scaler', 'CronHPA', 'ScalingSchedule'];

/** Every target lives here. Windows may also come from `ops`, while this namespace lets them. */
export const NAMESPACE = 'shop';

export const WORKLOADS = [
  { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' },
  { apiVersion: 'apps/v1', kind: 'Deployment', name: 'api' },
  { apiVersion: 'apps/v1', kind: 'StatefulSet', name: 'db' },
  { apiVersion: 'example.com/v1', kind: 'Widget', name: 'gear' },
  { apiVersion: 'batch/v1', kind: 'CronJob', name: 'report' },
  { apiVersion: 'example.com/v1', kind: 'Warehouse', name: 'depot' },
];

export const WAREHOUSE_KIND = {
  metadata: { name: 'warehouses.example.com' },
  spec: {
    group: 'example.com',
    kind: 'Warehouse',
    switch: { path: '/spec/state', asleep: 'Stopped' },
    ready: { path: '/status/phase', equals: 'Up' },
    stopped: { path: '/status/phase', equals: 'Down' },
    stage: -1,
  },
};

export function randomSize(random: Random, kind: string): object {
  if (kind === 'CronJob') return { suspend: random.percent(30) };
  if (kind === 'Warehouse') return { state: random.pick(['Running', 'Standby', null, 'Stopped']) };
  if (kind !== HPA) return { replicas: random.sometimes('at zero', 15) ? 0 : random.int(1, 9) };
  const minReplicas = random.percent(10) ? 0 : random.int(1, 6);
  return { minReplicas, maxReplicas: Math.max(1, minReplicas + random.int(0, 6)) };
}

export function randomWorkload(random: Random, { apiVersion, kind, name }: any): any {
  const metadata = { name, namespace: NAMESPACE, labels: { tier: random.pick(['a', 'b']) } };
  if (kind === 'Widget' && random.percent(25)) return { apiVersion, kind, metadata, spec: {} };
  if (kind === 'Warehouse') return { apiVersion, kind, metadata, spec: { plan: 'small', ...randomSize(random, kind) } };
  const volumes = kind === 'StatefulSet' ? { persistentVolumeClaimRetentionPolicy: { whenScaled: 'Delete' } } : {};
  return { apiVersion, kind, metadata, spec: { ...randomSize(random, kind), ...volumes } };
}

/** An HPA has the name of its workload. */
export function randomAutoscaler(random: Random, workload: any): any {
  const metadata = { name: workload.name, namespace: NAMESPACE };
  const dead = workload.kind === 'Deployment' && random.percent(8);
  const scaleTargetRef = dead ? { ...workload, apiVersion: 'extensions/v1beta1' } : workload;
  return { apiVersion: 'autoscaling/v2', kind: HPA, metadata, spec: { scaleTargetRef, ...randomSize(random, HPA) } };
}

export function randomSpec(random: Random, kind: string, workloads: any[], now: number): any {
  const timeZone = random.percent(4) ? NO_ZONE : random.pick(Object.keys(OFFSETS));
  const named = (among: any[]) => {
    const workload = random.pick(among);
    return random.percent(15) ? { kind: HPA, name: workload.name } : workload;
  };
  if (kind === 'Scaler') {
    const start = random.int(0, 23);
    const names = random.pick([['web'], ['api'], ['web', 'api']]);
    const deployments = names.map((name) => ({ name, namespace: NAMESPACE }));
    return { timeZone, start, end: (start + random.int(1, 23)) % 24, replicas: random.int(0, 9), deployments };
  }
  if (kind === 'CronHPA') {
    return {
      timeZone,
      scaleTargetRef: named(workloads.filter((each) => !isSwitch(each)).concat(WORKLOADS[0])),
      crons: random.several(1, 3, (index) => randomCronRule(random, index)),
      excludeDates: random.several(0, 1, () => `* * ${random.int(0, 23)} * * *`),
    };
  }
  const selected = () => {
    const { apiVersion, kind } = random.pick(workloads);
    return { apiVersion, kind, selector: random.percent(30) ? {} : { matchLabels: { tier: 'a' } } };
  };
  return {
    timeZone,
    targets: random.several(1, 3, () => ({
      ...(random.percent(30) ? selected() : named(workloads)),
      namespace: NAMESPACE,
    })),
    windows: random.several(1, 3, (index) => randomWindow(random, index, now)),
    otherwise: random.sometimes('otherwise', 20) ? randomAsk(random) : undefined,
    fallback: random.sometimes('fallbacks', 20),
  };
}

function randomCronRule(random: Random, index: number): object {
  return {
    name: `rule-${index}`,
    schedule: `0 ${random.pick([0, 30])} */${random.pick([1, 2, 3, 8])} * * *`,
    targetSize: random.int(0, 9),
    runOnce: random.percent(20),
  };
}

function randomAsk(random: Random): object {
  if (random.sometimes('a max alone', 10)) return { maxReplicas: random.int(1, 11) };
  if (random.sometimes('relative sizes', 15)) {
    const replicas = random.pick(['original', `${random.pick([0, 10, 50, 100, 150, 300])}%`]);
    return random.percent(35) ? { atLeast: random.int(1, 9) } : { replicas };
  }
  if (random.percent(78)) return { replicas: random.sometimes('nights', 20) ? 0 : random.int(1, 9) };
  const minReplicas = random.int(0, 6);
  const maxReplicas = minReplicas + random.int(1, 5);
  return random.pick([{ minReplicas }, { minReplicas, maxReplicas }]);
}

/** Its runs are four hours apart or more, so that no two margins meet. Some of them open and close at once. */
function randomCronTimes(random: Random): object {
  const [minute, first] = [random.pick([0, 30]), random.int(0, 3)];
  const hours = [0, 4, 8, 12, 16, 20].map((hour) => first + hour);
  const opening = random.pick(hours);
  const among = (some: number[]) => random.several(1, 2, () => random.pick(some));
  const cron = (some: number[]) => `${minute} ${[...new Set(some)]} * * ${random.pick(['*', '*', '1,3,5', '0,2,4,5'])}`;
  return {
    opens: cron([opening, ...among(hours)]),
    closes: cron(among(hours.filter((hour) => hour !== opening))),
  };
}

function randomTimes(random: Random, index: number, now: number): object {
  if (random.percent(20)) return randomCronTimes(random);
  const clock = (halfHours: number) => `${Math.floor(halfHours / 2) % 24}:${halfHours % 2 ? '30' : '00'}`;
  const start = random.int(0, 47);
  const from = (Math.floor(now / HOUR) + random.int(-4, 8)) * HOUR;
  return random.percent(25)
    ? { from: new Date(from).toISOString(), until: new Date(from + random.int(1, 12) * HOUR).toISOString() }
    : {
        start: clock(start),
        end: clock(start + random.int(1, 40)),
        days: random.percent(25) ? WEEKDAYS.filter((_, day) => day % 2 === index % 2).join(',') : undefined,
      };
}

function randomWindow(random: Random, index: number, now: number): object {
  const margin = () => (random.percent(12) ? `${random.int(1, 6) * 15}m` : undefined);
  return {
    name: `window-${index}`,
    ...randomTimes(random, index, now),
    ...randomAsk(random),
    priority: random.pick([undefined, undefined, 1, -1]),
    leadTime: margin(),
    rampUp: margin(),
    rampDown: margin(),
  };
}

export function randomOverride(random: Random, takesSize: boolean, now: number): string | null {
  if (random.percent(40)) return null;
  const value = takesSize && random.percent(50) ? random.int(0, 9) : random.pick(['awake', 'original', 'frozen']);
  const until = new Date(now + random.int(1, 5) * HOUR).toISOString().slice(0, 16).replace(/[-:]/g, '');
  return random.percent(60) ? `${value}_until_${until}Z` : `${value}`;
}
