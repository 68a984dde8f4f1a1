import { expect, test } from 'vitest';
import { podInfo } from '../../test/scheduler/offline.js';
import { PodQueue } from './queue.js';

const drain = (queue: PodQueue) => Array.from({ length: queue.counts.active }, () => queue.take()!.name);

function withUnschedulablePod() {
  const queue = new PodQueue();
  queue.set(podInfo('a'));
  queue.take();
  queue.giveBack('a', 0, 'unschedulable');
  return queue;
}

test('orders by priority, then age, then arrival, and skips deleted pods', () => {
  const queue = new PodQueue();
  const add = (name: string, priority: number, second: number) =>
    queue.set(podInfo(name, '1', { priority }, { creationTimestamp: `2027-01-04T09:00:0${second}Z` }));
  add('young', 0, 5);
  add('twin', 0, 5);
  add('lowly', -1, 0);
  add('deleted', 9, 0);
  add('old', 0, 1);
  add('urgent', 5, 9);
  queue.delete('deleted');
  expect(drain(queue)).toEqual(['urgent', 'old', 'young', 'twin', 'lowly']);
});

test('an unschedulable pod needs both a change and the end of its backoff', () => {
  const queue = withUnschedulablePod();
  queue.advance(1e6);
  expect(drain(queue)).toEqual([]);
  queue.wake();
  queue.advance(99);
  expect(drain(queue)).toEqual([]);
  queue.advance(queue.nextRetryAt);
  expect(drain(queue)).toEqual(['a']);
});

test('an edit wakes an unschedulable pod, and a change of its status does not', () => {
  const queue = withUnschedulablePod();
  queue.set(podInfo('a', '1', {}, { resourceVersion: '2' }));
  expect(queue.counts.unschedulable).toBe(1);
  queue.set(podInfo('a', '1', { tolerations: [{ operator: 'Exists' }] }));
  expect(queue.counts).toEqual({ active: 0, backoff: 1, unschedulable: 0 });
});
