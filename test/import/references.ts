// What each tool does, minute by minute. These share no code with the import: they compare a wall clock from Intl.

export const MINUTE = 60_000;
export const DAYS = ['Sun', 'Mon', 'Tue', 'Wed', 'Thu', 'Fri', 'Sat'];

const offsets = new Map<string, Map<number, number>>();

/** The wall clock, as a Date whose UTC fields show it. */
function wallAt(at: number, timeZone: string): Date {
  const known = offsets.get(timeZone) ?? offsets.set(timeZone, new Map()).get(timeZone)!;
  const slot = Math.floor(at / (60 * MINUTE)) * 60 * MINUTE;
  if (!known.has(slot)) known.set(slot, Date.parse(`${new Date(slot).toLocaleString('sv', { timeZone })}Z`) - slot);
  return new Date(at + known.get(slot)!);
}

const minuteOfDay = (wall: Date) => wall.getUTCHours() * 60 + wall.getUTCMinutes();

type Test = (at: number) => boolean;
type Settings = Record<string, string>;
/** Is called for each minute in order, and returns the size. */
export type Reference = (at: number) => number;

function timeSpec(text: string, isGo: boolean): Test {
  const tests = text.split(',').map((item): Test => {
    if (/^(always|true|never|false)$/.test(item)) return () => item === 'always' || item === 'true';
    if (item.startsWith('from ')) return (at) => at >= Date.parse(item.slice(5));
    if (item.startsWith('until ')) return (at) => at < Date.parse(item.slice(6));
    if (/^\d/.test(item)) {
      const [from, to] = [item.slice(0, 25), item.slice(26)].map(Date.parse);
      return (at) => at >= from && (isGo ? at < to : at <= to);
    }
    const [days, times, zone] = item.split(' ');
    const [first, last] = days.split('-').map((name) => DAYS.indexOf(name));
    const [start, end] = times.split('-').map((time) => Number(time.slice(0, 2)) * 60 + Number(time.slice(3)));
    return (at) => {
      const wall = wallAt(at, zone);
      const [day, time] = [wall.getUTCDay(), minuteOfDay(wall)];
      const onDay = first <= last ? day >= first && day <= last : day >= first || day <= last;
      return onDay && (isGo && start > end ? time >= start || time < end : time >= start && time < end);
    };
  });
  return (at) => tests.some((test) => test(at));
}

/** A downscaler only ever moves between the original and the downtime size, if that is smaller. */
function downscaler(
  original: number,
  downtime: string | undefined,
  wantsUp: (at: number) => boolean | undefined,
): Reference {
  let isUp = true;
  return (at) => {
    isUp = wantsUp(at) ?? isUp;
    return isUp ? original : Math.min(original, Number(downtime ?? 0));
  };
}

export function pythonDownscaler(
  workload: Settings,
  namespace: Settings,
  flags: Settings,
  original: number,
): Reference {
  const merged = {
    uptime: 'always',
    downtime: 'never',
    'upscale-period': 'never',
    'downscale-period': 'never',
    ...flags,
    ...namespace,
    ...workload,
  };
  const [uptime, downtime, upscale, downscale] = ['uptime', 'downtime', 'upscale-period', 'downscale-period'].map(
    (key) => timeSpec(merged[key], false),
  );
  const [forcedUp, forcedDown] = ['force-uptime', 'force-downtime'].map((key) =>
    timeSpec(namespace[key] ?? 'false', false),
  );
  const excluded = [workload, namespace].some(({ exclude = 'false' }) => exclude !== 'false');
  const excludedUntil = Math.max(...[workload, namespace].map((each) => Date.parse(each['exclude-until']) || 0));
  return downscaler(original, merged['downtime-replicas'], (at) => {
    if (excluded || at < excludedUntil || forcedUp(at)) return true;
    if (forcedDown(at)) return false;
    if (merged['upscale-period'] === 'never' && merged['downscale-period'] === 'never')
      return uptime(at) && !downtime(at);
    return upscale(at) === downscale(at) ? undefined : upscale(at);
  });
}

export function goDownscaler(workload: Settings, namespace: Settings, flags: Settings, original: number): Reference {
  const scopes = [workload, namespace, flags];
  const testsOf = (...keys: string[]) => {
    const scope = scopes.find((each) => keys.some((key) => key in each)) ?? {};
    return keys.map((key) => (key in scope ? timeSpec(scope[key], true) : undefined));
  };
  const [uptime, downtime, upscale, downscale] = testsOf('uptime', 'downtime', 'upscale-period', 'downscale-period');
  const [forcedUp, forcedDown] = testsOf('force-uptime', 'force-downtime');
  const [excluded] = testsOf('exclude');
  const excludedUntil = Math.max(...scopes.map((each) => Date.parse(each['exclude-until']) || 0));
  const wakesExcluded = scopes.some((each) => each['upscale-excluded'] === 'true');
  const either = (up = false, down = false) => (up === down ? undefined : up);
  return downscaler(original, { ...flags, ...namespace, ...workload }['downscale-replicas'], (at) => {
    if (excluded?.(at) || at < excludedUntil) return wakesExcluded ? true : undefined;
    if (forcedUp?.(at) || forcedDown?.(at)) return either(forcedUp?.(at), forcedDown?.(at));
    if (uptime) return uptime(at);
    return downtime ? !downtime(at) : either(upscale?.(at), downscale?.(at));
  });
}

/** Five fields, of which at most one of the two day fields is restricted. It runs whenever the wall clock matches. */
function crontab(line: string, zone: string): Test {
  const fields = line.split(' ').map((field, index) => {
    const [least, most] = [
      [0, 59],
      [0, 23],
      [1, 31],
      [1, 12],
      [0, 6],
    ][index];
    const values = new Set<number>();
    for (const part of field.split(',')) {
      const [range, step = 1] = part.split('/');
      const [low, high = low] = range === '*' ? [least, most] : range.split('-').map(Number);
      for (let value = low; value <= high; value += Number(step)) values.add(value);
    }
    return values;
  });
  return (at) => {
    const wall = wallAt(at, zone);
    const values = [
      wall.getUTCMinutes(),
      wall.getUTCHours(),
      wall.getUTCDate(),
      wall.getUTCMonth() + 1,
      wall.getUTCDay(),
    ];
    return values.every((value, index) => fields[index].has(value));
  };
}

export function kubeGreen({ weekdays, sleepAt, wakeUpAt, timeZone }: any, original: number): Reference {
  const [sleeps, wakes] = [sleepAt, wakeUpAt].map((time) =>
    crontab(`${time.split(':').reverse().join(' ')} * * ${weekdays}`, timeZone),
  );
  let isAsleep = false;
  return (at) => {
    isAsleep = isAsleep ? !wakes(at) : sleeps(at);
    return isAsleep ? 0 : original;
  };
}

/** The fewest replicas that run. */
export function keda({ triggers, minReplicaCount = 0, maxReplicaCount = 100, idleReplicaCount }: any): Reference {
  const nextRunOf = (test: Test) => {
    let next = 0;
    return (at: number) => {
      if (next <= at) for (next = (Math.floor(at / MINUTE) + 1) * MINUTE; !test(next); ) next += MINUTE;
      return next;
    };
  };
  const floors = triggers
    .filter(({ type }) => type === 'cron')
    .map(({ metadata: { start, end, timezone, desiredReplicas } }) => {
      const [nextStart, nextEnd] = [start, end].map((line) => nextRunOf(crontab(line, timezone)));
      return (at: number) => (nextEnd(at) <= nextStart(at) ? Number(desiredReplicas) : 0);
    });
  return (at) => {
    const wanted = Math.max(...floors.map((floor) => floor(at)));
    return wanted > 0
      ? Math.min(Math.max(wanted, minReplicaCount), maxReplicaCount)
      : (idleReplicaCount ?? minReplicaCount);
  };
}

/** The fewest replicas that run. */
export function zalando(
  { schedules, scalingWindowDurationMinutes = 10 }: any,
  average: number,
  min: number,
  max: number,
): Reference {
  const ramp = scalingWindowDurationMinutes * MINUTE;
  const loadOf = ({ period, date, endDate, durationMinutes = 0, value }: any, at: number): number => {
    let [start, end] = [Date.parse(date), Date.parse(endDate ?? date)];
    if (period) {
      const wall = wallAt(at, period.timezone);
      if (!period.days.includes(DAYS[wall.getUTCDay()])) return 0;
      [start, end] = [period.startTime, period.endTime ?? period.startTime].map((time) => {
        const wanted =
          Math.floor(+wall / 86_400_000) * 86_400_000 +
          (Number(time.slice(0, 2)) * 60 + Number(time.slice(3))) * MINUTE;
        const guess = wanted - (+wall - at);
        return wanted - (+wallAt(guess, period.timezone) - guess);
      });
    }
    end = Math.max(end, start + durationMinutes * MINUTE);
    if (at >= start && at < end) return value;
    const fraction = 1 - Math.max(start - at, at - end) / ramp;
    return fraction > 0 ? Math.trunc(Math.floor(fraction * 10) * (value / 10)) : 0;
  };
  return (at) =>
    Math.min(Math.max(Math.ceil(Math.max(...schedules.map((each) => loadOf(each, at))) / average), min), max);
}

/** Its expressions begin with the seconds, which are 0 here, and may lack the weekday. */
export function alibaba({ jobs, excludeDates = [] }: any, zone: string, original: number): Reference {
  const testOf = (text: string) => crontab([...text.split(' ').slice(1), '*'].slice(0, 5).join(' '), zone);
  const exclusions = excludeDates.map(testOf);
  const left = new Set<any>(jobs.map((job) => ({ ...job, runs: testOf(job.schedule) })));
  let size = original;
  return (at) => {
    for (const job of left) {
      if (!job.runs(at) || exclusions.some((excluded) => excluded(at))) continue;
      size = job.targetSize;
      if (job.runOnce) left.delete(job);
    }
    return size;
  };
}
