import { expect, it } from 'vitest';
import { DEPLOYMENT } from '../drivers/index.js';
import { translate } from '../schedules/index.js';
import { DEFAULT_CALENDAR, HOUR, MINUTE } from '../time/index.js';
import { decide, forecast, type ObservedTarget, OVERRIDE_LABEL } from './index.js';

const MIDNIGHT = Date.parse('2027-01-05T00:00:00Z');
const NIGHT = { name: 'night', start: '20:00', end: '07:00', replicas: 0 };
const wakeOn = { request: { for: '1h' } };

function scheduleOf(spec: object, name = 'plan') {
  const manifest: any = {
    metadata: { namespace: 'shop', name },
    spec: { timeZone: 'UTC', targets: [{ kind: 'Deployment', name: 'web' }], ...spec },
  };
  const context = { now: MIDNIGHT, defaultZone: 'UTC', calendar: () => DEFAULT_CALENDAR, assumeFinalizer: true };
  return translate('ScalingSchedule', manifest, context);
}

function called(spec: object, { at = MIDNIGHT, override = '', others = [] as any[] } = {}): ObservedTarget {
  const ref = { type: DEPLOYMENT, namespace: 'shop', name: 'web' };
  const schedule = scheduleOf({ windows: [NIGHT], wakeOn, ...spec });
  const labels: Record<string, string> = override ? { [OVERRIDE_LABEL]: override } : {};
  return {
    ref,
    workload: {
      ...ref,
      uid: '1',
      resourceVersion: '1',
      labels,
      size: { type: 'replicas', replicas: 5 },
      ownership: {},
    },
    schedules: [schedule, ...others],
    wakes: [{ scheduleKey: schedule.key, cause: 'request', at, subject: 'Service/web' }],
  };
}

/** `[minutes after midnight, replicas]` at each change in the next six hours. */
function sizes(target: ObservedTarget) {
  return [...forecast(target, MIDNIGHT, MIDNIGHT + 6 * HOUR)]
    .map(({ at, replicas }) => [(at - MIDNIGHT) / MINUTE, replicas])
    .filter(([, replicas], index, all) => replicas !== all[index - 1]?.[1]);
}

const office = (replicas: unknown, name = 'office') => ({ name, start: '08:00', end: '19:00', replicas });

it.each<[string, object, number]>([
  ['its original', {}, 5],
  ['what a lower window asks for', { otherwise: { replicas: 2 } }, 2],
  ['its smallest working size', { windows: [office(9, 'sale'), office(3)], otherwise: { replicas: 0 } }, 3],
  ['the original of its working hours', { windows: [office('original')], otherwise: { replicas: '0%' } }, 5],
])('wakes a target to %s, for as long as the schedule says', (_, spec, replicas) => {
  expect(sizes(called(spec)).flat()).toEqual([0, replicas, 60, 0]);
  expect(decide(called(spec), MIDNIGHT).wake).toMatchObject({ subject: 'Service/web', until: MIDNIGHT + HOUR });
});

it.each<[string, ObservedTarget, number]>([
  ['a window above zero', called({ windows: [{ ...NIGHT, replicas: 1 }] }), 1],
  ['an override of zero', called({}, { override: '0' }), 0],
  ['another schedule’s night', called({}, { others: [scheduleOf({ windows: [NIGHT] }, 'other')] }), 0],
  ['a schedule that wakes only for deploys', called({ wakeOn: { deploy: { for: '1h' } } }), 0],
  ['a record that is out of date', called({}, { at: MIDNIGHT - HOUR }), 0],
])('changes nothing under %s', (_, target, replicas) => {
  expect(sizes(target)).toEqual([[0, replicas]]);
  expect(decide(target, MIDNIGHT).wake).toBeUndefined();
});

it('writes nothing to a frozen target', () => {
  expect(decide(called({ otherwise: { replicas: 2 } }, { override: 'frozen' }), MIDNIGHT).writes).toEqual([]);
});

it('gives a record from the future no more than one `for`', () => {
  expect(sizes(called({}, { at: MIDNIGHT + 2 * HOUR })).flat()).toEqual([0, 0, 120, 5, 180, 0]);
});

it('refuses a wake of no length', () => {
  expect(scheduleOf({ wakeOn: { deploy: { for: '0s' } } }).problem).toMatchObject({ field: 'spec.wakeOn.deploy.for' });
});
