import { describe, expect, test } from 'vitest';
import { AUTOSCALER, assumedKind, DEPLOYMENT, observe } from '../drivers/index.js';
import { translate } from '../schedules/index.js';
import { DEFAULT_CALENDAR } from '../time/index.js';
import { decide } from './decide.js';
import { afterDecision, forecast } from './forecast.js';
import { formatSize } from './hold-labels.js';

const at = (time: string) => Date.parse(`2027-01-04T${time}:00Z`);
const context = { now: 0, defaultZone: 'UTC', calendar: () => DEFAULT_CALENDAR, assumeFinalizer: true };

function schedule(windows: any[], otherwise?: any) {
  const named = windows.map((window, index) => ({ name: `w${index}`, start: '09:00', end: '17:00', ...window }));
  const spec = { timeZone: 'UTC', targets: [{ kind: 'Deployment', name: 'web' }], windows: named, otherwise };
  return translate('ScalingSchedule', { metadata: { name: 'plan' }, spec }, context);
}

/** `own` is such as `3`, or with an HPA `3 2-10`. */
function target(own: string, windows: any[], otherwise?: any): any {
  const [replicas, minReplicas, maxReplicas] = own.split(/[ -]/).map(Number);
  const workload = observe(assumedKind(DEPLOYMENT), { metadata: { name: 'web' }, spec: { replicas } });
  const spec = { minReplicas, maxReplicas };
  const autoscaler = maxReplicas && observe(assumedKind(AUTOSCALER), { metadata: { name: 'web' }, spec });
  return { ref: workload, workload, autoscaler: autoscaler || undefined, schedules: [schedule(windows, otherwise)] };
}

const after = (start: any, ...times: string[]): any =>
  times.reduce((state, time) => afterDecision(state, decide(state, at(time))), start);
const sizes = ({ workload, autoscaler }: any) =>
  [workload, autoscaler].flatMap((each) => (each ? formatSize(each.size) : [])).join(' ');
const isHeld = ({ workload, autoscaler }: any) => Boolean(workload.holdLabels ?? autoscaler?.holdLabels);

test.each([
  ['3', '50%', '2'],
  ['3', '300%', '9'],
  ['3', ' 1 % ', '1'],
  ['3', '0%', '0'],
  ['0', '300%', '0'],
  ['7 4-10', '50%', '7 2-10'],
  ['7 4-10', '300%', '7 12-12'],
  ['0 4-10', '300%', '0 4-10'],
  ['2 0-10', '50%', '2 0-10'],
])('%s at %s is %s, however often it is decided', (own, replicas, expected) => {
  const during = after(target(own, [{ replicas }]), '09:00', '10:00', '11:00');
  expect(sizes(during)).toBe(expected);
  expect(sizes(after(during, '17:00'))).toBe(own);
});

test('a percentage that overflows is reported, and the target keeps its size', () => {
  const decision = decide(target('2000000000', [{ replicas: '200%' }]), at('10:00'));
  expect(decision).toMatchObject({ writes: [], warning: { reason: 'PercentageTooLarge', window: 'w0' } });
});

test.each(['10001%', '99999999999999999999%', '12.5%', '-5%', '3', 'half', ''])(
  'replicas: "%s" is refused',
  (replicas) => {
    expect(schedule([{ replicas }]).problem).toMatchObject({ field: 'spec.windows[0].replicas' });
  },
);

test.each([{ replicas: 'original' }, { atLeast: 2 }])('%j wakes what a suspended schedule has left asleep', (size) => {
  const night = after(target('3', [{ replicas: 0 }]), '09:00');
  const suspended = { ...night.schedules[0], state: 'suspended' };
  const other = { ...schedule([{ ...size, start: '12:00' }]), key: 'other', holder: 'other' };
  const both = { ...night, schedules: [suspended, other] };
  expect([sizes(after(both, '11:00')), sizes(after(both, '12:00'))]).toEqual(['0', '3']);
});

describe('original', () => {
  test.each(['3', '0', '5 2-10'])('holds nothing of %s, and beats otherwise', (own) => {
    const night = after(target(own, [{ replicas: 'Original' }], { replicas: 0 }), '08:00');
    const day = after(night, '09:00');
    expect([sizes(night)[0], sizes(day), isHeld(day)]).toEqual(['0', own, false]);
    expect(decide(day, at('09:00')).reason).toMatchObject({ type: 'WindowAsksOriginal', window: { name: 'w0' } });
  });

  test.each([
    [{ replicas: 0 }, '3'],
    [{ replicas: 5 }, '5'],
    [{ maxReplicas: 2 }, '3'],
    [{ replicas: 5, priority: -1 }, '3'],
    [{ replicas: 0, priority: 1 }, '0'],
  ])('beside %j gives %s', (other, expected) => {
    for (const windows of [
      [other, { replicas: 'original' }],
      [{ replicas: 'original' }, other],
    ])
      expect(sizes(after(target('3', windows), '10:00'))).toBe(expected);
  });

  test.each([0, -1])('keeps an HPA’s own max against a max of priority %i, in any order', (priority) => {
    const windows = [{ replicas: 'original' }, { replicas: 5 }, { maxReplicas: 3, priority }];
    for (const first of [0, 1, 2]) {
      const rotated = [...windows.slice(first), ...windows.slice(0, first)];
      expect(sizes(after(target('6 2-10', rotated), '10:00'))).toBe('6 5-10');
    }
  });

  test('has a lead time and a ramp', () => {
    const start = target('3', [{ replicas: 'original', leadTime: '10m', rampUp: '30m' }], { replicas: 0 });
    const steps = [...forecast(start, at('08:00'), at('18:00'))].map(
      (moment) => `${new Date(moment.at).toISOString().slice(11, 16)} ${moment.replicas}`,
    );
    expect(steps).toEqual(expect.arrayContaining(['08:00 0', '08:30 1', '08:40 2', '08:50 3', '17:00 0']));
  });
});

describe('atLeast', () => {
  test.each([
    ['3', [], '10'],
    ['12', [], '12'],
    ['5 2-20', [], '5 10-20'],
    ['15 12-20', [], '15 12-20'],
    ['3', [{ replicas: 30, priority: -1 }], '30'],
    ['3', [{ atLeast: 20, priority: -1 }], '20'],
    ['5 2-20', [{ minReplicas: 30, maxReplicas: 90, priority: -1 }], '5 30-90'],
    ['5 2-20', [{ maxReplicas: 50 }], '5 10-50'],
    ['3', [{ replicas: 0 }], '10'],
    ['3', [{ replicas: 0, priority: 1 }], '0'],
  ])('10, on %s beside %j, gives %s', (own, others, expected) => {
    expect(sizes(after(target(own, [{ atLeast: 10 }, ...others]), '10:00'))).toBe(expected);
  });

  test('does not lower what otherwise asks for', () => {
    expect(sizes(after(target('3', [{ atLeast: 10 }], { replicas: 20 }), '08:00', '09:00'))).toBe('20');
  });

  test('keeps a larger size that is declared in the window, and then holds nothing', () => {
    const held = after(target('3', [{ atLeast: 10 }]), '09:00');
    const ownership = { replicas: { ours: false, other: { manager: 'helm', throughScale: false } } };
    const deployed = { ...held, workload: { ...held.workload, size: { type: 'replicas', replicas: 15 }, ownership } };
    const settled = after(deployed, '10:00');
    expect([sizes(settled), isHeld(settled), sizes(after(settled, '17:00'))]).toEqual(['15', false, '15']);
  });
});
