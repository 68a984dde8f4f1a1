// What the specs ask for, worked out by plain arithmetic from the stored objects. It imports nothing of the product.
import { createHash } from 'node:crypto';
import { HPA, keyOf, type Objects } from './server.js';
import { HOUR, MINUTE, NAMESPACE, OFFSETS, SCHEDULE_KINDS, WEEKDAYS } from './specs.js';

const DAY = 24 * HOUR;
const WEEK = 7 * DAY;
const FIRST_SUNDAY = 3 * DAY;

export function isActive({ metadata, spec }: any): boolean {
  return !metadata.deletionTimestamp && !spec.suspend && spec.timeZone in OFFSETS;
}

/** One that names an API group which is gone does not count. */
export function autoscalerOf(server: Objects, workload: any): any {
  const autoscaler = server.get(`${HPA}/${workload.metadata.name}`);
  return autoscaler?.spec.scaleTargetRef.apiVersion === workload.apiVersion ? autoscaler : undefined;
}

export function deletesVolumes({ spec, metadata }: any): boolean {
  return Boolean(spec.persistentVolumeClaimRetentionPolicy) && !metadata.labels['tidewheel.dev/allow-volume-deletion'];
}

function mayReach(server: Objects, { metadata }: any): boolean {
  const allowed = server.get(`Namespace/${NAMESPACE}`).metadata.annotations?.['tidewheel.dev/allow-from'];
  return metadata.namespace === NAMESPACE || allowed === 'ops';
}

/** The schedule that the object's held-by label names, while it may still act on it. */
export function holderOf(server: Objects, object: any): any {
  return server.all(...SCHEDULE_KINDS).find((schedule) => {
    const { name, namespace, deletionTimestamp } = schedule.metadata;
    const hash = createHash('sha256').update(`"${schedule.kind}/${namespace}/${name}"`).digest('hex').slice(0, 10);
    const named = object?.metadata.labels['tidewheel.dev/held-by'] === `${name}-${hash}`;
    return named && !deletionTimestamp && mayReach(server, schedule);
  });
}

/** The schedules that act on the workload. */
export function schedulesFor(server: Objects, workload: any): any[] {
  const naming = schedulesNaming(server, workload);
  const claiming = naming.filter(({ metadata }) => !metadata.deletionTimestamp);
  if (claiming.some(({ spec }) => !spec.fallback)) return naming.filter(({ spec }) => !spec.fallback);
  const isLocal = ({ metadata }: any) => metadata.namespace === NAMESPACE;
  return claiming.some(isLocal) ? naming.filter((each) => isLocal(each) || !each.spec.fallback) : naming;
}

function schedulesNaming(server: Objects, workload: any): any[] {
  const objects = [workload, server.get(`${HPA}/${workload.metadata.name}`)].filter(Boolean);
  const selects = ({ matchLabels }: any, object: any) =>
    !deletesVolumes(workload) && (!matchLabels || object.metadata.labels.tier === 'a');
  const picks = ({ kind = 'Deployment', name, selector }: any) =>
    objects.some(
      (object) =>
        [object.kind, '*'].includes(kind) && (selector ? selects(selector, object) : object.metadata.name === name),
    );
  return server
    .all(...SCHEDULE_KINDS)
    .filter((schedule) => mayReach(server, schedule))
    .filter(({ spec }) => (spec.deployments ?? spec.targets ?? [spec.scaleTargetRef]).some(picks));
}

export function overrideOf(object: any, now: number): string | undefined {
  const [value, until] = object?.metadata.labels['tidewheel.dev/override']?.split('_until_') ?? [];
  const end = until ? Date.parse(until.replace(/(....)(..)(..T..)(..)/, '$1-$2-$3:$4')) : Infinity;
  return now < end ? value : undefined;
}

export function overrideOn(server: Objects, workload: any, now: number): string | undefined {
  const [own, shared] = [workload, server.get(`Namespace/${NAMESPACE}`)].map((object) => overrideOf(object, now));
  return own === 'awake' && shared === 'frozen' ? shared : (own ?? shared);
}

export interface Window {
  /** A number, `original`, or a percentage. */
  replicas?: number | string;
  atLeast?: number;
  minReplicas?: number;
  maxReplicas?: number;
  priority: number;
  /** Its openings around an instant, each as [start, end]. `otherwise` and an override have one without an end. */
  spans: (near: number) => number[][];
  lead: number;
  up: number;
  down: number;
}

const ALWAYS = { spans: () => [[-Infinity, Infinity]], lead: 0, up: 0, down: 0 };

export function windowsOn(server: Objects, workload: any, now: number): Window[] {
  const override = overrideOn(server, workload, now);
  if (override === 'original') return [];
  const size = /^\d/.test(override ?? '') ? [{ ...ALWAYS, replicas: Number(override), priority: Infinity }] : [];
  return [...size, ...schedulesFor(server, workload).flatMap(windowsOf)];
}

export function windowsOf(schedule: any): Window[] {
  if (!isActive(schedule)) return [];
  const { kind, spec } = schedule;
  const daily = { start: `${spec.start}:00`, end: `${spec.end}:00`, replicas: spec.replicas };
  const windows = (kind === 'Scaler' ? [daily] : (spec.windows ?? [])).map((window: any) => {
    const [lead, up, down] = ['leadTime', 'rampUp', 'rampDown'].map(
      (f) => Number.parseInt(window[f] ?? 0, 10) * MINUTE,
    );
    const spans = (near: number) => spansNear(window, OFFSETS[spec.timeZone] * MINUTE, near);
    return { ...window, priority: window.priority ?? 0, spans, lead, up, down };
  });
  return spec.otherwise ? [...windows, { ...ALWAYS, ...spec.otherwise, priority: -Infinity }] : windows;
}

export function isOpen({ spans }: Window, now: number): boolean {
  return spans(now).some(([start, end]) => start <= now && now < end);
}

/** Whether a lead time or a ramp, on either side of either edge, may bear on the size. */
export function isInMargin({ spans, lead, up, down }: Window, now: number): boolean {
  return spans(now).some(
    ([start, end]) => (start - lead - up <= now && now < start + up) || (end - lead - down <= now && now < end + down),
  );
}

export function isInLeadTime({ spans, lead }: Window, now: number): boolean {
  return spans(now).some(([start]) => start - lead <= now && now < start);
}

/** Whether one of the windows that bore on the size at `since` has not closed since. */
export function hasStayedOpen(windows: Window[], since: number, now: number): boolean {
  const days = Array.from({ length: Math.ceil((now - since) / DAY) + 1 }, (_, day) => since + day * DAY);
  const opensMeanwhile = ({ spans }: Window) => days.flatMap(spans).some(([start]) => since < start && start <= now);
  return windows.some(({ priority, spans, lead, up, down }) =>
    priority === -Infinity
      ? !windows.some(opensMeanwhile)
      : spans(since).some(([start, end]) => start - lead - up <= since && now < (since < end ? end : end + down)),
  );
}

function spansNear(window: any, offset: number, now: number): number[][] {
  if (window.from) return [[Date.parse(window.from), Date.parse(window.until)]];
  if (window.opens) {
    const sunday = Math.floor((now + offset - FIRST_SUNDAY) / WEEK) * WEEK + FIRST_SUNDAY - offset;
    return weekOf(window).map((span) => span.map((at) => sunday + at));
  }
  const [start, end] = [window.start, window.end].map((text) => text.split(':')).map(([h, m]) => h * HOUR + m * MINUTE);
  return [-2, -1, 0, 1]
    .map((days) => (Math.floor((now + offset) / DAY) + days) * DAY)
    .filter((midnight) => window.days?.includes(WEEKDAYS[new Date(midnight).getUTCDay()]) ?? true)
    .map((midnight) => [midnight + start - offset, midnight + end + (end < start ? DAY : 0) - offset]);
}

const weeks = new WeakMap<object, number[][]>();

/** The openings of a cron window from a week before a Sunday's midnight until a week after the next, counted from it. */
function weekOf(window: any): number[][] {
  if (weeks.has(window)) return weeks.get(window)!;
  const [opens, closes] = [window.opens, window.closes].map((text) => {
    const [minute, hours, , , days] = text.replace(/\*$/, '0,1,2,3,4,5,6').split(' ');
    const times = hours.split(',').map((hour) => hour * HOUR + minute * MINUTE);
    const week = days.split(',').flatMap((day) => times.map((time) => day * DAY + time));
    return [-2, -1, 0, 1, 2].flatMap((each) => week.map((at) => each * WEEK + at)).sort((a, b) => a - b);
  });
  const spans = closes
    .slice(1)
    .map((end, index) => [opens.find((at) => at > closes[index]), end])
    .filter(([start, end]) => start < end);
  weeks.set(window, spans);
  return spans;
}

export function runsAt({ timeZone, excludeDates }: any, { schedule }: any, at: number): boolean {
  const wall = new Date(at + OFFSETS[timeZone] * MINUTE);
  const [, minute, hours] = schedule.split(' ');
  if (at % MINUTE !== 0 || wall.getUTCMinutes() !== Number(minute)) return false;
  if (wall.getUTCHours() % Number(hours.slice(2)) !== 0) return false;
  return !excludeDates.some((text: string) => Number(text.split(' ')[2]) === wall.getUTCHours());
}

/** The last run of a cron rule in (`after`, `now`]. */
export function lastRun(spec: any, rule: any, after: number, now: number): number | undefined {
  for (let at = now - (now % (30 * MINUTE)); at > after; at -= 30 * MINUTE) if (runsAt(spec, rule, at)) return at;
  return undefined;
}

export function describe(object: any): string {
  const labels = Object.entries(object.metadata.labels).map(([key, value]) => `${key.split('/').at(-1)}=${value}`);
  return `${keyOf(object)} ${JSON.stringify(object.spec)} ${labels.join(' ')}`;
}
