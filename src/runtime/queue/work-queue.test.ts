import fc from 'fast-check';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { WorkQueue } from './work-queue.js';

const DAY = 86_400_000;
beforeEach(() => void vi.useFakeTimers({ now: 0 }));
afterEach(() => void vi.useRealTimers());

async function takeAll(queue: WorkQueue): Promise<string[]> {
  const keys: string[] = [];
  while (queue.size > 0) {
    keys.push((await queue.take())!);
    queue.done(keys.at(-1)!);
  }
  return keys;
}

test('no key has two workers, and no add is lost', async () => {
  const key = fc.constantFrom(...'abcd');
  const step = fc.record({
    action: fc.constantFrom('add', 'add', 'delay', 'finish', 'finish', 'fail', 'wait'),
    key,
    number: fc.nat(3),
    settle: fc.boolean(),
  });
  const property = fc.asyncProperty(
    fc.array(step, { maxLength: 60, size: 'max' }),
    fc.integer({ min: 1, max: 4 }),
    async (steps, count) => {
      const queue = new WorkQueue();
      const working = new Map<string, () => void>();
      const owed = new Set<string>();
      const due = new Map<string, number>();
      const doubled: string[] = [];
      const workers = Array.from({ length: count }, async () => {
        for (let taken = await queue.take(); taken !== undefined; taken = await queue.take()) {
          if (working.has(taken)) doubled.push(taken);
          owed.delete(taken);
          if (Date.now() >= (due.get(taken) ?? 0)) due.delete(taken);
          await new Promise<void>((finish) => working.set(taken, finish));
          working.delete(taken);
          queue.done(taken);
        }
      });

      for (const { action, key, number, settle } of steps) {
        if (action === 'add') queue.add(key, { priority: number });
        if (action === 'delay') queue.addAt(key, Date.now() + number);
        if (action === 'delay') due.set(key, Date.now() + number);
        if (action === 'fail') queue.retry(key);
        if (action === 'add' || action === 'fail') owed.add(key);
        if (action === 'finish') working.get(key)?.();
        if (action === 'wait') vi.advanceTimersByTime(number);
        if (settle) for (let turn = 0; turn <= number; turn++) await null;
      }
      vi.runAllTimers();
      while (!queue.idle) {
        for (const finish of working.values()) finish();
        await null;
      }
      await Promise.all([queue.shutDown(), ...workers]);
      expect({ doubled, owed: [...owed], due: [...due] }).toEqual({ doubled: [], owed: [], due: [] });
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 300 });
});

test('keys leave by priority and then in order, once each', async () => {
  const queue = new WorkQueue();
  for (const [key, priority] of [
    ['a', 0],
    ['b', 0],
    ['c', 1],
    ['d', -1],
    ['b', 1],
    ['c', 0],
    ['e', 0],
  ] as const) {
    queue.add(key, { priority });
  }
  expect(await takeAll(queue)).toEqual([...'cbaed']);
});

test('thousands of delayed keys share one timer, and are released together and never early', async () => {
  const queue = new WorkQueue();
  for (let index = 0; index < 5000; index++)
    queue.addAt(`key-${index}`, 2500 + (index % 2), { priority: index === 4998 ? 1 : 0 });
  expect(vi.getTimerCount()).toBe(1);
  const first = queue.take();
  vi.advanceTimersByTime(2499);
  expect(queue.size).toBe(0);
  vi.advanceTimersByTime(1);
  expect([queue.size, await first]).toEqual([2500, 'key-4998']);
});

test('a later instant replaces an earlier one, and Infinity cancels it', async () => {
  const queue = new WorkQueue();
  for (const key of 'abc') queue.addAt(key, 10);
  queue.addAt('a', 20);
  queue.addAt('b', Infinity);
  vi.advanceTimersByTime(19);
  expect(await takeAll(queue)).toEqual(['c']);
  vi.advanceTimersByTime(1);
  expect([await takeAll(queue), vi.getTimerCount()]).toEqual([['a'], 0]);
  expect(() => queue.addAt('a', Number.NaN)).toThrow('not a number');
});

test('an instant follows the wall clock through steps, and past what setTimeout can count', () => {
  const queue = new WorkQueue();
  queue.addAt('soon', 5000);
  queue.addAt('far', 40 * DAY);
  vi.setSystemTime(-DAY);
  vi.advanceTimersByTime(10_000);
  expect(queue.size).toBe(0);
  vi.setSystemTime(DAY);
  vi.advanceTimersByTime(10_000);
  expect(queue.size).toBe(1);
  vi.setSystemTime(40 * DAY);
  vi.advanceTimersByTime(1000);
  expect(queue.size).toBe(2);
});

test('retries back off for each key, up to a limit, until forgotten', async () => {
  const queue = new WorkQueue({ backoff: { firstMs: 100, longestMs: 400 } });
  for (const longest of [100, 200, 400, 400]) {
    queue.retry('a');
    vi.advanceTimersByTime(longest / 2 - 1);
    expect(queue.size).toBe(0);
    vi.advanceTimersByTime(longest / 2 + 1);
    expect(await takeAll(queue)).toEqual(['a']);
  }
  queue.retry('a');
  expect([queue.failures('a'), queue.failures('b')]).toEqual([5, 0]);
  queue.forget('a');
  expect([queue.failures('a'), vi.getTimerCount()]).toEqual([0, 0]);
});

test.each([
  [false, []],
  [true, ['b', 'a']],
])('a shutdown with drain %s waits for the active key, and hands out %j', async (drain, expected) => {
  const queue = new WorkQueue();
  for (const key of 'ab') queue.add(key);
  queue.addAfter('later', 10);
  await queue.take();
  queue.add('a');
  const shut = vi.fn();
  const shutting = queue.shutDown({ drain }).then(shut);
  queue.add('too late');
  await vi.advanceTimersByTimeAsync(20);
  expect(shut).not.toHaveBeenCalled();
  queue.done('a');
  expect(await takeAll(queue)).toEqual(expected);
  await shutting;
  expect(await queue.take()).toBeUndefined();
});

const groupOf = (key: string) => key[0];

/** Takes keys for as long as the queue hands them out, and finishes none. */
function takeForEver(queue: WorkQueue): string[] {
  const taken: string[] = [];
  const take = () => void queue.take().then((key) => key && taken.push(key) && take());
  take();
  return taken;
}

test('groups take turns, and a key that has failed goes last', async () => {
  const queue = new WorkQueue({ groupOf });
  queue.retry('b0');
  await vi.advanceTimersByTimeAsync(10);
  for (const key of ['a1', 'a2', 'a3', 'b1', 'c1', 'c2']) queue.add(key);
  expect(await takeAll(queue)).toEqual(['a1', 'b1', 'c1', 'a2', 'c2', 'a3', 'b0']);
});

test('a group that hangs on every worker leaves the next its equal share', async () => {
  const queue = new WorkQueue({ groupOf, workers: 8 });
  const taken = takeForEver(queue);
  const startedIn = async (group: string) => {
    for (let index = 0; index < 20; index++) queue.add(`${group}${index}`);
    await vi.advanceTimersByTimeAsync(0);
    return taken.filter((key) => groupOf(key) === group).length;
  };
  expect([await startedIn('a'), await startedIn('b'), await startedIn('c'), await startedIn('d')]).toEqual([
    8, 4, 2, 2,
  ]);
});

test('many groups together get no more than the workers', async () => {
  const queue = new WorkQueue({ groupOf, workers: 8 });
  const taken = takeForEver(queue);
  for (const group of 'abcdefghijklmnop') for (const index of [1, 2]) queue.add(`${group}${index}`);
  await vi.advanceTimersByTimeAsync(0);
  expect(taken).toEqual(['a1', 'b1', 'c1', 'd1', 'e1', 'f1', 'g1', 'h1']);
});
