import { afterEach, beforeEach, expect, it, vi } from 'vitest';
import { Controller } from '../../runtime/index.js';
import { SizesFirst } from './sizes-first.js';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

function waitBehindBusyQueue(targets: number) {
  const queue = new Controller({ name: 'sizes', reconcile: () => {} });
  queue.enqueue('never taken');
  const sizesFirst = new SizesFirst({ size: targets });
  sizesFirst.follow(queue);
  sizesFirst.began('first');
  const waited = vi.fn();
  void sizesFirst.waitUntilIdle().then(waited);
  return { sizesFirst, waited };
}

it.each([
  [0, 30_000],
  [10_000, 130_000],
])('with %i targets, other writes wait behind sizes for at most %i ms', async (targets, patience) => {
  const { sizesFirst, waited } = waitBehindBusyQueue(targets);
  setInterval(() => sizesFirst.began('another'), 100);
  await vi.advanceTimersByTimeAsync(patience - 1);
  expect(waited).not.toHaveBeenCalled();
  await vi.advanceTimersByTimeAsync(1);
  expect(waited).toHaveBeenCalled();
});

it('other writes do not wait behind sizes that hang', async () => {
  const { sizesFirst, waited } = waitBehindBusyQueue(128);
  // Another namespace changes a size now and then.
  setInterval(() => sizesFirst.began('quick') ?? sizesFirst.ended('quick'), 300);
  await vi.advanceTimersByTimeAsync(1999);
  expect(waited).not.toHaveBeenCalled();
  await vi.advanceTimersByTimeAsync(1);
  expect(waited).toHaveBeenCalled();
});
