import { expect, onTestFinished, test } from 'vitest';
import { FakeClock } from '../../testing/fake-clock.js';
import { createLogger } from '../log.js';
import { Controller, type Requeue } from './controller.js';
import { changed, generationChanged } from './predicates.js';

function start(reconcile: (key: string) => any, workers = 1) {
  const clock = new FakeClock(0);
  const backoff = { firstMs: 1e9, longestMs: 1e9 };
  const controller = new Controller({
    name: 'test',
    reconcile,
    workers,
    clock,
    backoff,
    log: createLogger({ level: 'silent' }),
  });
  const stop = new AbortController();
  const running = controller.run(stop.signal);
  onTestFinished(() => {
    stop.abort();
    return running;
  });
  return { controller, clock };
}

test('each result replaces the key’s requeue, and an error leaves it', async () => {
  let result: Requeue | Error | undefined;
  const { controller, clock } = start(() => (result instanceof Error ? Promise.reject(result) : result));
  const pendingAfter = async (next: typeof result) => {
    result = next;
    controller.enqueue('a');
    await controller.whenIdle();
    return clock.pending;
  };
  expect(await pendingAfter({ requeueAt: 100 })).toEqual([100]);
  expect(await pendingAfter({ requeueAt: 900, requeueAfter: 500 })).toEqual([500]);
  expect(await pendingAfter(new Error('no'))).toEqual([500]);
  expect(await pendingAfter({ requeueAt: Number.NaN })).toEqual([500]);
  expect(await pendingAfter(undefined)).toEqual([]);
});

test('no more keys run at once than there are workers, and it is idle only when all are done', async () => {
  let [running, most, done] = [0, 0, 0];
  const { controller } = start(async () => {
    most = Math.max(most, ++running);
    await new Promise(setImmediate);
    running--;
    done++;
  }, 3);
  for (const key of 'abcdefg') controller.enqueue(key);
  expect(controller.idle).toBe(false);
  await controller.whenIdle();
  expect([most, done, controller.idle]).toEqual([3, 7, true]);
});

test('predicates pass only the updates that they are about', () => {
  const update = (previous: object, object: object): any => ({
    type: 'update',
    previous: { metadata: previous },
    object: { metadata: object },
  });
  expect(generationChanged(update({ generation: 1 }, { generation: 1, labels: {} }))).toBe(false);
  expect(generationChanged(update({ generation: 1 }, { generation: 2 }))).toBe(true);
  expect(generationChanged(update({}, { deletionTimestamp: 'now' }))).toBe(true);
  const labelsChanged = changed((object: any) => object.metadata.labels);
  expect(labelsChanged(update({ labels: { a: '1' } }, { labels: { a: '1' }, generation: 2 }))).toBe(false);
  expect(labelsChanged(update({ labels: { a: '1' } }, { labels: { a: '2' } }))).toBe(true);
});

test('reconciles that never wait still let the event loop turn', async () => {
  const stopping = new AbortController();
  // The key comes back for ever, so only a turn of the event loop can stop the controller.
  const controller: Controller = new Controller({ name: 'busy', reconcile: (key) => controller.enqueue(key) });
  controller.enqueue('key');
  setImmediate(() => stopping.abort());
  await expect(controller.run(stopping.signal)).resolves.toBeUndefined();
});
