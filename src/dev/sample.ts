import { type Deployment, type Draft, kinds } from '../kube/index.js';
import { Calendar, CronHPA, ScalingSchedule } from '../scaling/schedules/index.js';
import type { DemoCluster } from './cluster.js';

const PREVIEW = { env: 'preview' };
const WEDNESDAY = 3;

/** `web` changes while you watch. The rest changes over a week, for the dashboard and `plan` to show. */
export async function createSample(cluster: DemoCluster): Promise<void> {
  const { client, shopNamespace: shop, previewNamespace: preview, calendarName, cpu } = cluster;
  const timeZone = ownZone();
  const workload = (namespace: string, name: string, replicas: number, labels = {}): Promise<unknown> =>
    client.create(kinds.Deployment, { metadata: { namespace, name, labels }, spec: podsOf(name, replicas, cpu) });

  await Promise.all([
    workload(shop, 'web', 1),
    workload(shop, 'checkout', 3),
    workload(shop, 'reports', 1),
    workload(preview, 'new-basket', 2, PREVIEW),
    workload(preview, 'dark-theme', 1, PREVIEW),
    client.create(Calendar, {
      metadata: { name: calendarName },
      spec: { holidays: ['01-01', comingWednesday()], validUntil: `${new Date().getFullYear() + 1}-12-31` },
    }),
  ]);
  await Promise.all([
    client.create(CronHPA, {
      metadata: { namespace: shop, name: 'tide' },
      spec: {
        timeZone,
        scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' },
        crons: [
          { name: 'flood', schedule: '0,20,40 * * * * *', targetSize: 6 },
          { name: 'ebb', schedule: '10,30,50 * * * * *', targetSize: 2 },
        ],
      },
    }),
    client.create(ScalingSchedule, {
      metadata: { namespace: shop, name: 'opening-hours' },
      spec: {
        timeZone,
        calendar: calendarName,
        targets: [{ kind: 'Deployment', name: 'checkout' }],
        windows: [
          { name: 'open', days: 'Workdays', start: '09:00', end: '19:00', replicas: 8, leadTime: '10m' },
          { name: 'lunch', days: 'Workdays', start: '12:00', end: '14:00', replicas: 14, rampUp: '30m' },
          { name: 'day-off', days: 'RestDays', start: '10:00', end: '22:00', replicas: 5 },
        ],
      },
    }),
    client.create(ScalingSchedule, {
      metadata: { namespace: shop, name: 'nightly-reports' },
      spec: {
        timeZone,
        targets: [{ kind: 'Deployment', name: 'reports' }],
        windows: [{ name: 'batch', start: '01:00', end: '05:00', replicas: 6 }],
      },
    }),
    client.create(ScalingSchedule, {
      metadata: { namespace: preview, name: 'previews-sleep' },
      spec: {
        timeZone,
        targets: [{ kind: 'Deployment', selector: { matchLabels: PREVIEW } }],
        windows: [
          { name: 'night', start: '20:00', end: '07:00', replicas: 0 },
          { name: 'weekend', start: 'Fri 19:00', end: 'Mon 07:00', replicas: 0 },
          // One preview is always asleep, so that the user can try `wake` at any hour.
          { name: 'nap', from: hoursFromNow(-1), until: hoursFromNow(3), replicas: 0 },
        ],
      },
    }),
  ]);
}

function podsOf(app: string, replicas: number, cpu: string): Draft<Deployment>['spec'] {
  const container = { name: 'main', image: 'nginx:alpine', resources: { requests: { cpu } } };
  return {
    replicas,
    selector: { matchLabels: { app } },
    template: { metadata: { labels: { app } }, spec: { schedulerName: 'tidewheel', containers: [container] } },
  };
}

/** `TZ` may hold a POSIX rule, which is no zone's name. */
function ownZone(): string {
  const { timeZone } = new Intl.DateTimeFormat().resolvedOptions();
  return Intl.supportedValuesOf('timeZone').includes(timeZone) ? timeZone : 'UTC';
}

function hoursFromNow(hours: number): string {
  return `${new Date(Date.now() + hours * 3_600_000).toISOString().slice(0, 13)}:00:00Z`;
}

/** The sample makes this day a holiday, so that the week ahead has one on what would be a workday. */
function comingWednesday(): string {
  const now = new Date();
  const daysAhead = (WEDNESDAY - now.getDay() + 7) % 7 || 7;
  return new Date(Date.UTC(now.getFullYear(), now.getMonth(), now.getDate() + daysAhead)).toISOString().slice(0, 10);
}
