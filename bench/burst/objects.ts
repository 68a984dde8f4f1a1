import type { Deployment, Draft } from '../../src/kube/index.js';
import type { CronHPA, ScalingSchedule } from '../../src/scaling/schedules/index.js';

export const ORIGINAL = 2;

/** All names are equally long, as the copier needs. */
export function namesOf(count: number): string[] {
  return Array.from({ length: count }, (_, index) => `web-${String(index).padStart(6, '0')}`);
}

/** A `realistic` one is about 5 KB as the server returns it, with its `managedFields`. */
export function deployment(name: string, realistic: boolean): Draft<Deployment> {
  const labels = { app: name, ...(realistic && { team: 'shop', tier: 'backend', release: 'stable' }) };
  const probe = { httpGet: { path: '/healthz', port: 8080 }, periodSeconds: 10 };
  const details = {
    env: Array.from({ length: 16 }, (_, index) => ({
      name: `SETTING_${index}`,
      value: `${name}.example.com/${index}`,
    })),
    ports: [{ name: 'http', containerPort: 8080 }],
    resources: { requests: { cpu: '250m', memory: '256Mi' }, limits: { memory: '512Mi' } },
    livenessProbe: probe,
    readinessProbe: probe,
  };
  const containers = [{ name: 'main', image: 'example.com/app:1', ...(realistic && details) }];
  return {
    metadata: { name, labels },
    spec: {
      replicas: ORIGINAL,
      selector: { matchLabels: { app: name } },
      template: { metadata: { labels }, spec: { containers } },
    },
  };
}

/** Each cron rule sets another size than the one before it. */
export function cronHpa(name: string, schedules: readonly string[]): Draft<CronHPA> {
  const crons = schedules.map((schedule, index) => ({
    name: `rule-${index}`,
    schedule,
    targetSize: ORIGINAL + 1 + index,
  }));
  return {
    metadata: { name },
    spec: { timeZone: 'Asia/Shanghai', scaleTargetRef: { kind: 'Deployment', name }, crons },
  };
}

/** Once a day, at this instant's time in Shanghai. */
export function dailyAt(instant: number): string {
  return timeInShanghai(instant).split(':').reverse().concat('* * *').join(' ');
}

export function schedule(name: string, opening: number, closing: number): Draft<ScalingSchedule> {
  const windows = [{ name: 'night', start: timeInShanghai(opening), end: timeInShanghai(closing), replicas: 0 }];
  return { metadata: { name }, spec: { timeZone: 'Asia/Shanghai', targets: [{ kind: 'Deployment', name }], windows } };
}

function timeInShanghai(instant: number): string {
  return new Date(instant + 8 * 3_600_000).toISOString().slice(11, 19);
}
