import { describe, expect, it } from 'vitest';
import { AUTOSCALER, assumedKind, DEPLOYMENT, observe, targetType } from '../drivers/index.js';
import { translate } from '../schedules/index.js';
import { DEFAULT_CALENDAR } from '../time/index.js';
import { afterWrite } from './after-write.js';
import { decide } from './decide.js';
import { afterDecision, forecast, isChange } from './forecast.js';
import { fieldsOf, fieldValue } from './size.js';

const at = (time: string) => Date.parse(`2027-01-04T${time.padEnd(8, ':00')}Z`);
const context = { now: at('00:00'), defaultZone: 'UTC', calendar: () => DEFAULT_CALENDAR, assumeFinalizer: true };

const schedule = (windows: any[], rest: any = {}, name = 'shop') =>
  translate(
    'ScalingSchedule',
    {
      metadata: { name },
      spec: {
        timeZone: 'UTC',
        targets: [{ kind: 'Deployment', name: 'web' }],
        windows: windows.map((window, index) => ({ name: `w${index}`, start: '09:00', end: '17:00', ...window })),
        ...rest,
      },
    },
    context,
  );

const cronHpa = (crons: any[], name = 'jobs') =>
  translate(
    'CronHPA',
    {
      metadata: { name },
      spec: {
        scaleTargetRef: { kind: 'Deployment', name: 'web' },
        crons: crons.map((rule, index) => ({ name: `j${index}`, schedule: '0 0 10 * * *', ...rule })),
      },
    },
    context,
  );

function observed(schedules: any[], replicas: number, bounds?: number[], labels = {}, type = DEPLOYMENT): any {
  const workload = observe(assumedKind(type), { metadata: { name: 'web', labels }, spec: { replicas } });
  const spec = { minReplicas: bounds?.[0], maxReplicas: bounds?.[1] };
  const autoscaler = bounds && observe(assumedKind(AUTOSCALER), { metadata: { name: 'web' }, spec });
  return { ref: workload, workload, autoscaler, schedules };
}

const settle = (start: any, ...times: string[]): any =>
  times.reduce((state, time) => afterDecision(state, decide(state, at(time))), start);
const numbers = (object: any) => (object ? fieldsOf(object.size).map((field) => fieldValue(object.size, field)) : []);
const sizes = (state: any) => [...numbers(state.workload), ...numbers(state.autoscaler)];
const changes = (state: any) =>
  [...forecast(state, at('00:00'), at('23:59'))]
    .filter(isChange)
    .map((moment) => `${new Date(moment.at).toISOString().slice(11, 19)} ${moment.fewest}`);

/** Each state in which a crash could leave the decision's writes. */
function afterEachWrite(start: any, time: string): any[] {
  const states = [start];
  for (const write of decide(start, at(time)).writes) states.push(afterWrite(states.at(-1), write));
  return states;
}

function written(state: any, replicas: number, throughScale: boolean) {
  const ownership = { replicas: { ours: false, other: { manager: 'kubectl', throughScale } } };
  return { ...state, workload: { ...state.workload, size: { type: 'replicas', replicas }, ownership } };
}

it('records a scale-up by hand before it ends a ScaledObject’s pause, so that it stands after any write', () => {
  const start = observed([schedule([{ replicas: 0 }])], 3);
  const autoscaler = observe(assumedKind(targetType('ScaledObject')!), { metadata: { name: 'web' }, spec: {} });
  const scaled = written(settle({ ...start, autoscaler }, '09:00'), 4, true);
  expect(sizes(scaled)).toEqual([4, 0, 100, 0]);
  for (const state of afterEachWrite(scaled, '10:00')) expect(sizes(settle(state, '10:00'))).toEqual([4, 0, 100, 1]);
});

it('wakes what a suspended schedule left asleep, for a window whose ramp begins at the original', () => {
  const asleep = settle(observed([schedule([{ replicas: 0 }])], 3), '09:00');
  const ramp = schedule([{ start: '10:00', replicas: 1, rampUp: '90m' }], {}, 'other');
  const both = { ...asleep, schedules: [schedule([{ replicas: 0 }], { suspend: true }), ramp] };
  expect([sizes(settle(both, '09:59')), sizes(settle(both, '10:00'))]).toEqual([[0], [3]]);
});

describe('overlap', () => {
  it.each([
    [[{ replicas: 2 }, { replicas: 7 }], 7],
    [[{ replicas: 2, priority: 1 }, { replicas: 7 }], 2],
    [[{ replicas: 7 }, { maxReplicas: 4 }], 7],
    [[{ replicas: 0 }, { minReplicas: 3 }], 3],
    [[{ minReplicas: 1, maxReplicas: 4 }], 4],
    [[{ minReplicas: 2 }], 5],
  ])('%j makes 5 replicas %i', (windows, replicas) => {
    expect(sizes(settle(observed([schedule(windows)], 5), '09:00'))).toEqual([replicas]);
  });

  it('puts otherwise below a negative priority', () => {
    const state = observed([schedule([{ replicas: 1, priority: -5 }], { otherwise: { replicas: 4 } })], 9);
    expect(changes(state)).toEqual(['00:00:00 4', '09:00:00 1', '17:00:00 4']);
  });
});

describe('under an HPA', () => {
  it.each([
    [{ replicas: 12 }, 5, [5, 12, 12]],
    [{ replicas: 1 }, 5, [5, 1, 10]],
    [{ maxReplicas: 1 }, 5, [5, 1, 1]],
    [{ minReplicas: 0 }, 5, [5, 1, 10]],
    [{ replicas: 0 }, 5, [0, 2, 10]],
    [{ replicas: 4 }, 0, [4, 4, 10]],
    [{ maxReplicas: 4 }, 0, [0, 2, 4]],
  ])('%j on %i replicas gives %j, and all comes back', (window, replicas, held) => {
    const open = settle(observed([schedule([window])], replicas, [2, 10]), '09:00');
    expect(sizes(open)).toEqual(held);
    const closed = settle(open, '17:00');
    expect(sizes(closed)).toEqual([replicas, 2, 10]);
    expect([closed.workload.holdLabels, closed.autoscaler.holdLabels]).toEqual([undefined, undefined]);
  });

  it('undoes a scale to zero inside a floor, and does not take zero for the original', () => {
    const open = settle(observed([schedule([{ replicas: 4 }])], 5, [2, 10]), '09:00');
    expect(sizes(settle(written(open, 0, true), '10:00', '17:00'))).toEqual([4, 2, 10]);
  });

  it('lets a cron run inside a window change the original bounds', () => {
    const start = observed([cronHpa([{ targetSize: 6 }]), schedule([{ replicas: 8 }])], 8, [2, 10]);
    expect(sizes(settle(start, '09:00', '10:00'))).toEqual([8, 8, 10]);
    expect(sizes(settle(start, '09:00', '10:00', '17:00'))).toEqual([8, 6, 10]);
  });
});

describe('a workload at zero under an HPA', () => {
  const WIDGET = targetType('W', 'a.b/v1');
  const capped = (...windows: any[]) => schedule([{ maxReplicas: 4 }, ...windows]);
  /** A write through /scale to a size that nobody owns leaves no owner. */
  const unowned = (state: any) => ({ ...state, workload: { ...state.workload, ownership: {} } });

  it.each([
    ['inside the window', [], '10:00'],
    ['after the close', [], '18:00'],
    ['beneath a later floor', [{ start: '11:00', replicas: 3 }], '12:00'],
    ['in a later window of zero', [{ start: '11:00', replicas: 0, priority: 1 }], '12:00'],
  ])('stays awake if woken beneath a max alone, and first seen %s', (_, windows, seenAt) => {
    const woken = written(settle(observed([capped(...windows)], 0, [2, 10]), '09:00'), 3, true);
    for (const crashed of afterEachWrite(woken, seenAt)) {
      expect(sizes(settle(crashed, seenAt, '18:00'))).toEqual([3, 2, 10]);
    }
  });

  it('stays awake if woken beneath a max alone whose labels are of format version 1', () => {
    const open = settle(observed([capped()], 0, [2, 10]), '09:00');
    const stored = afterWrite(open, { role: 'workload', holdLabels: { ...open.workload.holdLabels, cap: undefined } });
    for (const crashed of afterEachWrite(written(stored, 3, true), '18:00')) {
      expect(sizes(settle(crashed, '18:00'))).toEqual([3, 2, 10]);
    }
  });

  it('goes back to zero if woken in a window of zero, though a floor and a max follow unseen', () => {
    const windows = [
      { end: '10:00', replicas: 0, priority: 1 },
      { start: '10:00', end: '11:00', replicas: 3 },
    ];
    const woken = written(settle(observed([capped(...windows)], 0, [2, 10]), '09:00'), 3, true);
    expect(sizes(settle(woken, '10:00', '11:00'))).toEqual([0, 2, 4]);
  });

  it('goes back to zero if a floor woke it through /scale, wherever a crash came', () => {
    const start = observed([capped({ start: '10:00', end: '11:00', replicas: 3 })], 0, [2, 10], {}, WIDGET);
    for (const crashed of afterEachWrite(settle(start, '09:00'), '10:00')) {
      expect(sizes(settle(unowned(crashed), '11:00', '17:00'))).toEqual([0, 2, 10]);
    }
  });

  it('keeps a zero that we gave back for the original, though the next floor already holds the HPA', () => {
    const open = settle(observed([schedule([{ replicas: 4 }])], 0, [2, 10]), '09:00');
    const late = afterWrite(open, { role: 'workload', size: { type: 'replicas', replicas: 0 }, holdLabels: null });
    expect(sizes(settle(late, '10:00', '17:00'))).toEqual([0, 2, 10]);
  });
});

describe('the original', () => {
  const open = settle(observed([schedule([{ replicas: 0 }])], 3), '09:00');

  it('follows a declared size, even one that is first seen at the close', () => {
    expect(sizes(settle(written(open, 7, false), '17:00'))).toEqual([7]);
  });

  it('follows neither /scale nor a declaration of the held size', () => {
    expect(sizes(settle(written(open, 7, true), '10:00', '17:00'))).toEqual([3]);
    expect(sizes(settle(written(open, 0, false), '10:00', '17:00'))).toEqual([3]);
  });

  it('follows a cron run, though the first owner of the size still owns it', () => {
    const start = written(observed([cronHpa([{ targetSize: 6 }]), schedule([{ replicas: 3 }])], 3), 3, false);
    expect(sizes(settle(start, '09:00', '10:00', '11:00', '17:00'))).toEqual([6]);
  });

  it('survives a crash after any write to a kind that takes its size through /scale', () => {
    const start = written(
      observed([schedule([{ replicas: 0 }])], 3, undefined, {}, targetType('W', 'a.b/v1')),
      3,
      false,
    );
    for (const [state, time] of [
      [start, '09:00'],
      [settle(start, '09:00'), '17:00'],
    ]) {
      const states = afterEachWrite(state, time);
      expect(states.length).toBeGreaterThan(2);
      for (const crashed of states) expect(sizes(settle(crashed, time, '17:00'))).toEqual([3]);
    }
  });

  it('is not overwritten when it cannot be read', () => {
    const state = observed([schedule([{ replicas: 0 }])], 3, undefined, { 'tidewheel.dev/original': 'three' });
    expect(decide(state, at('09:00'))).toMatchObject({ writes: [], problem: { reason: 'BadOriginal' } });
  });
});

describe('suspension', () => {
  const suspended = schedule([{ replicas: 0 }], { suspend: true });

  it('leaves what the suspended schedule held as it is', () => {
    const open = settle(observed([schedule([{ replicas: 0 }])], 3), '09:00');
    expect(sizes(settle({ ...open, schedules: [suspended] }, '17:00'))).toEqual([0]);
  });

  it('does not keep another object’s window from closing', () => {
    const start = observed([schedule([{ replicas: 8 }], {}, 'other'), suspended], 3);
    expect(sizes(settle(start, '09:00', '17:00'))).toEqual([3]);
  });
});

describe('an HPA that is created while an invalid schedule keeps a workload at 4, above its original', () => {
  it.each([
    [
      [6, 10],
      [6, 10],
    ],
    [
      [2, 10],
      [4, 10],
    ],
    [
      [1, 3],
      [4, 4],
    ],
  ])('has its bounds %j set to %j, and never lowered', (own, expected) => {
    const raised = settle(observed([schedule([{ replicas: 4 }])], 2), '09:00');
    const invalid = schedule([{ replicas: 4 }], { timeZone: 'Mars/Olympus' });
    const state = settle({ ...raised, autoscaler: observed([], 4, own).autoscaler, schedules: [invalid] }, '10:00');
    expect(numbers(state.autoscaler)).toEqual(expected);
    expect(decide(state, at('10:00')).writes).toEqual([]);
  });
});

describe('cron runs', () => {
  it('applies the latest missed one, and the largest of one second', () => {
    const cronRules = [{ targetSize: 9, schedule: '0 0 9 * * *' }, { targetSize: 2 }, { targetSize: 4 }];
    const caughtUp = settle(observed([cronHpa(cronRules)], 1), '12:00');
    expect(sizes(caughtUp)).toEqual([4]);
    expect(decide(written(caughtUp, 1, true), at('12:01')).writes).toEqual([]);
  });

  it('uses runOnce up only by a success', () => {
    const state = settle(
      observed(
        [
          cronHpa([
            { targetSize: 2, runOnce: true },
            { targetSize: 4, runOnce: true },
          ]),
        ],
        1,
      ),
      '10:00',
    );
    expect(state.schedules[0].cronRules.map((rule: any) => rule.used)).toEqual([false, true]);
  });

  it('does not repeat a cron run that another object has since outdated', () => {
    const early = cronHpa([{ targetSize: 9, schedule: '0 0 9 * * *' }], 'early');
    const state = settle(observed([early, cronHpa([{ targetSize: 2 }])], 1), '10:00');
    expect(sizes(settle({ ...state, schedules: [early, state.schedules[1]] }, '10:01'))).toEqual([2]);
  });

  it('holds a cron run back until a freeze ends', () => {
    const state = observed([cronHpa([{ targetSize: 4 }])], 1, undefined, {
      'tidewheel.dev/override': 'frozen_until_20270104T1200Z',
    });
    expect(changes(state)).toEqual(['12:00:00 4']);
  });
});

describe('ramps', () => {
  it('arrives at the opening less the lead time, and leaves from the close', () => {
    const state = observed([schedule([{ replicas: 5, leadTime: '5m', rampUp: '30m', rampDown: '3m' }])], 2);
    expect(changes(state)).toEqual([
      '08:35:00 3',
      '08:45:00 4',
      '08:55:00 5',
      '17:01:00 4',
      '17:02:00 3',
      '17:03:00 2',
    ]);
  });

  it('ramps down to zero and back under an HPA, inside the window', () => {
    const state = observed([schedule([{ replicas: 0, rampUp: '2m', rampDown: '2m' }])], 4, [2, 10]);
    expect(changes(state)).toEqual(['09:01:00 1', '09:02:00 0', '16:59:00 1', '17:00:00 2']);
  });

  it('starts from what is wanted without the window', () => {
    const state = observed(
      [schedule([{ minReplicas: 6, maxReplicas: 10, rampUp: '2m' }], { otherwise: { replicas: 4 } })],
      1,
      [1, 10],
    );
    expect(changes(state)).toEqual(['00:00:00 4', '08:59:00 5', '09:00:00 6', '17:00:00 4']);
  });
});

describe('a lead time or ramp on a window that lowers the size', () => {
  const night = { start: '00:00', end: '07:00', replicas: 0, leadTime: '15m' };

  it.each([
    ['ends it early', [{ replicas: 0, leadTime: '15m' }], ['09:00:00 0', '16:45:00 5']],
    [
      'ramps inside it',
      [{ replicas: 3, leadTime: '5m', rampUp: '10m', rampDown: '10m' }],
      ['09:05:00 4', '09:10:00 3', '16:50:00 4', '16:55:00 5'],
    ],
    ['ends two windows that close together', [night, { ...night, start: '03:00' }], ['00:00:00 0', '06:45:00 5']],
    ['does not end a window that never closes', [{ ...night, end: '24:00' }], ['00:00:00 0']],
    [
      'opens it early after a lower one, and never passes through the original',
      [
        { start: '17:00', end: '09:00', replicas: 0 },
        { replicas: 2, leadTime: '15m', rampUp: '2m', rampDown: '2m' },
      ],
      ['00:00:00 0', '08:44:00 1', '08:45:00 2', '17:01:00 1', '17:02:00 0'],
    ],
  ])('%s', (_, windows, expected) => {
    expect(changes(observed([schedule(windows)], 5))).toEqual(expected);
  });

  it('takes whole days in a row for one window', () => {
    const weekend = schedule([{ ...night, start: undefined, end: undefined, days: 'Mon-Tue' }]);
    const moments = [...forecast(observed([weekend], 5), at('12:00'), at('12:00') + 2 * 86_400_000)].filter(isChange);
    expect(moments.map((moment) => new Date(moment.at).toISOString())).toEqual([
      '2027-01-04T12:00:00.000Z',
      '2027-01-05T23:45:00.000Z',
    ]);
  });

  it('raises an HPA’s min early and lowers its max on time', () => {
    const start = observed([schedule([{ minReplicas: 6, maxReplicas: 8, leadTime: '15m' }])], 6, [2, 10]);
    expect(['08:45', '09:00', '16:45', '17:00'].map((time) => numbers(settle(start, time).autoscaler))).toEqual([
      [6, 10],
      [6, 8],
      [6, 10],
      [2, 10],
    ]);
  });

  it('wakes early a workload whose HPA has a min of zero', () => {
    const start = observed([schedule([{ replicas: 0, leadTime: '15m' }])], 4, [0, 10]);
    expect(sizes(settle(start, '09:00', '16:45'))).toEqual([4, 0, 10]);
  });
});

describe('a floor of higher priority', () => {
  it.each([
    [{ minReplicas: 30, maxReplicas: 90 }, { replicas: 40 }, [40, 90]],
    [{ minReplicas: 30, maxReplicas: 90 }, { minReplicas: 100 }, [100, 100]],
    [{ replicas: 50 }, { replicas: 5 }, [5, 50]],
    [{ minReplicas: 30, maxReplicas: 90 }, { minReplicas: 5, maxReplicas: 10 }, [5, 10]],
  ])('over %j, %j gives an HPA of 3-20 the bounds %j', (below, above, bounds) => {
    const start = observed([schedule([below, { ...above, priority: 1 }])], 10, [3, 20]);
    expect(numbers(settle(start, '09:00').autoscaler)).toEqual(bounds);
  });
});

const overridden = (state: any, value: string) => ({
  ...state,
  workload: { ...state.workload, labels: { 'tidewheel.dev/override': value } },
});

describe('the override awake', () => {
  it.each([
    [{ replicas: 0 }, undefined, [3]],
    [{ replicas: 10 }, undefined, [10]],
    [{ maxReplicas: 1 }, undefined, [3]],
    [{ replicas: 0 }, [2, 10], [3, 2, 10]],
    [{ minReplicas: 3, maxReplicas: 5 }, [2, 10], [3, 3, 10]],
  ])('in a window of %j, with the HPA %j, gives %j', (window, bounds, expected) => {
    const open = settle(observed([schedule([window])], 3, bounds), '09:00');
    expect(sizes(settle(overridden(open, 'awake'), '10:00'))).toEqual(expected);
  });

  it.each([
    [0, 3],
    [10, 10],
  ])('takes what a suspended schedule holds at %i to %i', (replicas, expected) => {
    const open = settle(observed([schedule([{ replicas }])], 3), '09:00');
    const suspended = { ...open, schedules: [schedule([{ replicas }], { suspend: true })] };
    expect(sizes(settle(overridden(suspended, 'awake_until_20270104T1800Z'), '10:00', '19:00'))).toEqual([expected]);
  });

  it('gives way to a freeze of the Namespace', () => {
    const open = settle(observed([schedule([{ replicas: 0 }])], 3), '09:00');
    const namespace = { name: 'default', labels: { 'tidewheel.dev/override': 'frozen' }, allowFrom: [] };
    expect(sizes(settle({ ...overridden(open, 'awake'), namespace }, '10:00'))).toEqual([0]);
  });

  it('holds back only a cron rule that would lower the size', () => {
    const rules = cronHpa([{ targetSize: 6 }, { targetSize: 1, schedule: '0 0 11 * * *' }]);
    const state = overridden(observed([rules], 3), 'awake_until_20270104T1200Z');
    expect(changes(state)).toEqual(['10:00:00 6', '12:00:00 1']);
  });
});

describe('a scale-up by hand', () => {
  const scaledUp = (schedules: any[], bounds?: number[]) =>
    settle(written(settle(observed(schedules, 3, bounds), '09:00'), 30, true), '10:00');
  const sizesAt = (state: any, ...times: string[]) =>
    times.map((_, index) => settle(state, ...times.slice(0, index + 1)).workload.size.replicas);

  it('outlasts a window inside its own, and ends though another follows', () => {
    const windows = [
      { replicas: 10 },
      { start: '11:00', end: '12:00', replicas: 50 },
      { start: '17:00', end: '18:00', replicas: 10 },
    ];
    expect(sizesAt(scaledUp([schedule(windows)]), '11:00', '12:00', '17:00', '18:00')).toEqual([50, 30, 10, 3]);
  });

  it('follows an edit that makes its window longer', () => {
    const state = {
      ...scaledUp([schedule([{ replicas: 10 }])]),
      schedules: [schedule([{ replicas: 10, end: '20:00' }])],
    };
    expect(sizesAt(state, '18:00', '20:00')).toEqual([30, 3]);
  });

  it('has ended by the window’s next opening, even if nothing ran in between', () => {
    const state = scaledUp([schedule([{ replicas: 10 }])]);
    expect(sizes(afterDecision(state, decide(state, at('10:00') + 86_400_000)))).toEqual([10]);
  });

  it('under otherwise, lasts until a window opens', () => {
    const state = scaledUp([
      schedule([{ start: '12:00', replicas: 10, rampUp: '1h' }], { otherwise: { replicas: 2 } }),
    ]);
    expect(sizesAt(state, '11:30', '12:00', '17:00')).toEqual([30, 10, 2]);
  });

  it('is lessened or ended by scaling down again', () => {
    const state = scaledUp([schedule([{ replicas: 10 }])]);
    expect([20, 4].map((size) => sizes(settle(written(state, size, true), '11:00', '12:00')))).toEqual([[20], [10]]);
  });

  it('stands above an override, and gives way to a new one', () => {
    const state = settle(overridden(scaledUp([schedule([{ replicas: 10 }])]), '6'), '11:00');
    expect(sizes(state)).toEqual([6]);
    const again = settle(written(state, 30, true), '12:00', '18:00');
    expect(sizes(again)).toEqual([30]);
    expect(sizes(settle(overridden(again, '8'), '19:00'))).toEqual([8]);
  });

  it('is not lowered by a wake', () => {
    expect(sizesAt(overridden(scaledUp([schedule([{ replicas: 0 }])]), 'awake'), '11:00', '17:00')).toEqual([30, 3]);
  });

  it('hands a sleeping workload to its HPA, whose own moves are no scale-up', () => {
    const schedules = [schedule([{ replicas: 0 }, { start: '17:00', end: '18:00', replicas: 0 }])];
    const moved = written(scaledUp(schedules, [2, 40]), 35, true);
    expect(sizesAt(moved, '11:00')).toEqual([35]);
    expect(sizesAt(moved, '17:00', '18:00')).toEqual([0, 3]);
  });
});

describe('a max alone', () => {
  const capped = settle(observed([schedule([{ maxReplicas: 2 }])], 3), '09:00');

  it.each(['10:00', '18:00'])('leaves stopped a workload that was scaled to zero, first seen at %s', (seenAt) => {
    expect(sizes(settle(written(capped, 0, true), seenAt, '18:00'))).toEqual([0]);
  });

  it('does not stop it again at the close if someone has started it since', () => {
    const stopped = settle(written(capped, 0, true), '10:00');
    expect(sizes(settle(written(stopped, 4, true), '11:00', '17:00'))).toEqual([4]);
  });
});
