import { expect, test } from 'vitest';
import { ClusterModel } from '../cluster/index.js';
import { assumedKind, DEPLOYMENT, observe } from '../drivers/index.js';
import { formatInstant, HOUR, MINUTE } from '../time/index.js';
import { Gate } from './gate.js';

const START = Date.UTC(2027, 0, 4, 8);
const refTo = (name: string) => ({ type: DEPLOYMENT, namespace: 'shop', name });
const webWakes = { ref: refTo('web'), direction: 'wake', wakeUntil: undefined } as const;

/** A new process, whose predecessor began to wait for `db` at `START`. */
function afterRestart() {
  const model = new ClusterModel();
  const targets = ['db', 'web', 'api'].map((name) => ({ kind: 'Deployment', name, stage: name === 'db' ? 0 : 1 }));
  const wait = { namespace: 'shop', direction: 'wake', stage: 0, target: 'db', since: formatInstant(START) };
  const object: any = {
    metadata: { namespace: 'shop', name: 'plan', uid: 'plan' },
    spec: { timeZone: 'UTC', targets, otherwise: { replicas: 'original' } },
    status: { waiting: [wait] },
  };
  model.setScheduleObject('ScalingSchedule', object);
  const [schedule] = model.schedules.all();
  const gate = new Gate(model, schedule!, 'shop', { onTimeout: () => {} });
  const set = (name: string, replicas: number, readyReplicas: number, labels = {}) => {
    const status = { observedGeneration: 1, replicas, readyReplicas };
    model.setObject(
      observe(assumedKind(DEPLOYMENT), { metadata: { ...refTo(name), labels }, spec: { replicas }, status }),
    );
    gate.update(refTo(name));
  };
  set('web', 0, 0);
  const clearStatus = () => model.setScheduleObject('ScalingSchedule', { ...object, status: {} });
  return { gate, set, clearStatus };
}

test('a wait goes on from where the last process began it', () => {
  const { gate, set } = afterRestart();
  set('db', 1, 0);
  expect(gate.enter(webWakes, START + MINUTE)?.until).toBe(START + 10 * MINUTE);
});

test('a wait that has timed out holds up none of the targets, though they come one after the other', () => {
  const { gate, set } = afterRestart();
  set('db', 1, 0);
  set('api', 0, 0);
  for (const ref of [refTo('web'), refTo('api')]) {
    expect(gate.enter({ ...webWakes, ref }, START + 11 * MINUTE), ref.name).toBeUndefined();
    gate.leave(ref, 'done');
  }
});

test('a wait goes on although its blocker is itself due to go to sleep', () => {
  const { gate, set } = afterRestart();
  set('db', 1, 0, { 'tidewheel.dev/override': '0' });
  expect(gate.enter(webWakes, START + MINUTE)?.until).toBe(START + 10 * MINUTE);
});

test('the record of a wait that has ended shortens no later one', () => {
  const { gate, set, clearStatus } = afterRestart();
  set('db', 1, 1);
  expect(gate.enter(webWakes, START + MINUTE)).toBeUndefined();
  gate.leave(webWakes.ref, 'done');
  clearStatus();

  set('db', 1, 0);
  expect(gate.enter(webWakes, START + 3 * HOUR)?.until).toBe(START + 3 * HOUR + 10 * MINUTE);
});

test('a stage whose own write keeps failing does not keep the clock of those who waited for it', () => {
  const { gate, set, clearStatus } = afterRestart();
  clearStatus();
  set('db', 1, 0);
  gate.enter({ ...webWakes, ref: refTo('db') }, START);
  gate.leave(refTo('db'), 'failed');
  gate.enter(webWakes, START);
  gate.leave(webWakes.ref, 'done');

  expect(gate.enter(webWakes, START + HOUR)?.until).toBe(START + HOUR + 10 * MINUTE);
});
