import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { type ConfigMap, kinds } from '../../src/kube/index.js';
import { createInformer, type InformerOptions } from '../../src/runtime/index.js';
import { FakeClock, type Fault, type FaultProxy } from '../../src/testing/index.js';
import { freshNamespace, useControlPlane, useFaultProxy } from '../support/index.js';
import { configMap, connect, recordingLog, replacePauses } from './support.js';

const plane = await useControlPlane();

const GONE = { type: 'ERROR', object: { kind: 'Status', code: 410, reason: 'Expired', message: 'too old' } };
const isStreamingList = ({ query }: any) => query.sendInitialEvents === 'true';
// On a slow machine the informer also asks for /version, which is no list.
const lists = (proxy: FaultProxy) =>
  proxy.requests({ path: '/configmaps', watch: false, where: ({ query }) => !query.continue });

/** An informer of ConfigMaps behind a proxy, not yet started, and a way to write past the proxy. */
async function setUp(
  names = '',
  options: InformerOptions<ConfigMap, false, ConfigMap> & { clock?: FakeClock } = {},
  http2 = true,
) {
  const [proxy, namespace, direct] = await Promise.all([
    useFaultProxy(plane, { http2 }),
    freshNamespace(plane),
    connect(plane),
  ]);
  const put = (name: string, value: string) => direct.apply(kinds.ConfigMap, configMap(namespace, name, value));
  const remove = (name: string) => direct.delete(kinds.ConfigMap, { namespace, name });
  for (const name of names) await put(name, '0');

  const log = recordingLog();
  const informer = createInformer(await connect(proxy), kinds.ConfigMap, { namespaces: [namespace], log, ...options });
  onTestFinished(() => informer.stop());
  const changes: string[] = [];
  informer.onChange(({ type, object }) => changes.push(`${type} ${object.metadata.name}=${object.data?.value}`));
  const watching = () =>
    expect.poll(() => proxy.watches({ where: (request) => !isStreamingList(request) })).toHaveLength(1);
  const start = async () => {
    informer.start();
    await informer.whenSynced();
    await watching();
    return changes.splice(0);
  };
  return { proxy, namespace, direct, informer, changes, log, put, remove, start, watching };
}

test('handlers, indexes and reads follow adds, updates and deletes', async () => {
  const { informer, changes, namespace, put, remove, start } = await setUp('abc', { pageSize: 2 });
  expect(await start()).toEqual(['add a=0', 'add b=0', 'add c=0']);
  const byValue = informer.addIndex((object) => object.data?.value);
  await put('a', '1');
  await remove('b');
  await expect.poll(() => changes).toEqual(['update a=1', 'delete b=0']);
  expect(byValue.keys('0')).toEqual([`${namespace}/c`]);
  expect(byValue.get('1')).toEqual([informer.get({ namespace, name: 'a' })]);

  const late: string[] = [];
  informer.onChange(({ type, object }) => late.push(`${type} ${object.metadata.name}`));
  expect(late).toEqual(['add a', 'add c']);
});

test('a resync replays the cache by the clock, with no request', async () => {
  const clock = new FakeClock();
  const { proxy, changes, start } = await setUp('a', { resyncMs: 60_000, clock });
  await start();
  const requests = proxy.requests().length;
  for (const step of [59_999, 1, 60_000]) clock.advance(step);
  expect(changes).toEqual(['update a=0', 'update a=0']);
  expect(proxy.requests()).toHaveLength(requests);
});

test('a silent watch is dropped, with its connection, and resumed from the last bookmark', async () => {
  const { proxy, changes, put, start, direct, watching } = await setUp('a', { idleTimeoutMs: 1000 });
  await start();
  const { resourceVersion } = (await direct.create(kinds.Secret, { metadata: { generateName: 'other-' } })).metadata;
  const resumed = () =>
    proxy.requests({ watch: true, where: ({ query }) => query.resourceVersion === resourceVersion });
  await expect
    .poll(() => {
      proxy.watches()[0]?.inject({ type: 'BOOKMARK', object: { metadata: { resourceVersion } } });
      proxy.watches()[0]?.close();
      return resumed().length;
    })
    .toBeGreaterThan(0);

  await watching();
  proxy.cut('silent');
  proxy.heal();
  await put('a', '1');
  await expect.poll(() => changes).toEqual(['update a=1']);
  expect(new Set(resumed().map(({ connection }) => connection)).size).toBeGreaterThan(1);
  expect(lists(proxy)).toHaveLength(1);
});

test.each([true, false])('resets and 500s are retried, reported and forgotten (HTTP/2: %s)', async (http2) => {
  const { proxy, informer, changes, put, start } = await setUp('a', {}, http2);
  await start();
  proxy.cut('reset');
  await put('a', '1');
  await expect.poll(() => informer.error?.message).toContain(`Cannot reach the API server at ${proxy.server}`);
  const failing = proxy.addRule({ times: 2, fault: { type: 'status', code: 500 } });
  proxy.heal();
  await expect.poll(() => changes).toEqual(['update a=1']);
  expect([failing.hits, informer.error, lists(proxy).length]).toEqual([2, undefined, 1]);
});

test('a server that closes each watch at once is asked ever more slowly, on the same socket', async () => {
  const { proxy, informer } = await setUp('', { streamingList: false });
  const rule = proxy.addRule({ watch: true, fault: { type: 'stream', end: 'close' } });
  const pauses: { ms: number; end: () => void }[] = [];
  replacePauses((ms) => new Promise((end) => pauses.push({ ms, end })));
  informer.start();
  for (const [step, longest] of [100, 200, 400, 800, 1600, 3200, 5000, 5000].entries()) {
    await expect.poll(() => pauses).toHaveLength(step + 1);
    expect(rule.hits).toBe(step + 1);
    expect(pauses[step]!.ms).toSatisfy((ms) => ms >= longest / 2 && ms <= longest);
    pauses[step]!.end();
  }
  expect(proxy.sockets.total).toBe(2);
});

test.each<[string, Fault]>([
  ['a 410 event', { type: 'stream', lines: [GONE], end: 'close' }],
  ['a 410 status', { type: 'status', code: 410 }],
  [
    'a version that is too large',
    { type: 'status', code: 504, message: 'Timeout: Too large resource version: 9, current: 8' },
  ],
])('after %s a new list gives exactly the differences, and a re-creation is a delete and an add', async (_, fault) => {
  const { proxy, informer, changes, put, remove, start, namespace } = await setUp('abcd');
  await start();
  const untouched = informer.get({ namespace, name: 'a' });
  proxy.watches()[0]!.silence();
  await put('b', '1');
  await put('b', '2');
  await remove('c');
  await remove('d');
  await put('d', '0');
  await put('e', '0');
  proxy.addRule({ watch: true, times: 1, fault });
  proxy.watches()[0]!.close();
  await expect.poll(() => changes).toEqual(['delete c=0', 'update b=2', 'delete d=0', 'add d=0', 'add e=0']);
  expect(informer.get({ namespace, name: 'a' })).toBe(untouched);
});

test('a 410 between pages starts the list again, and nothing of the first try shows', async () => {
  const { proxy, remove, start } = await setUp('abc', { pageSize: 2 });
  proxy.addRule({ where: ({ query }) => 'continue' in query, times: 1, fault: { type: 'status', code: 410 } });
  proxy.addRule({ watch: false, skip: 1, times: 1, fault: { type: 'hold', until: () => remove('a') } });
  expect(await start()).toEqual(['add b=0', 'add c=0']);
});

const phantom = { type: 'ADDED', object: { metadata: { name: 'phantom', uid: '1', resourceVersion: '1' } } };
test.each<[string, Fault]>([
  ['is refused', { type: 'status', code: 422 }],
  ['fails', { type: 'stream', lines: [phantom, { type: 'ERROR', object: { code: 500 } }], end: 'close' }],
  ['is cut short', { type: 'stream', lines: [phantom], end: 'close' }],
  ['never ends', { type: 'stream', lines: [phantom], end: 'silence' }],
  [
    'turns out to be a plain watch',
    { type: 'stream', lines: [phantom, { ...phantom, type: 'MODIFIED' }], end: 'silence' },
  ],
])('a streaming list that %s gives way to a paged list', async (how, fault) => {
  const stalls = how === 'never ends';
  const { proxy, log, start } = await setUp('a', stalls ? { idleTimeoutMs: 1500 } : {});
  proxy.addRule({ where: isStreamingList, fault });
  expect(await start()).toEqual(['add a=0']);
  expect(proxy.requests({ where: isStreamingList })).toHaveLength(1);
  expect(log.lines.some(({ err }) => /was silent/.test(err))).toBe(stalls);
});

test('a streaming list that completes needs no other list', async () => {
  const { proxy, changes, put, start } = await setUp();
  // This etcd is too old to stream, so the proxy plays the list back.
  const object = await put('a', '0');
  const metadata = {
    resourceVersion: object.metadata.resourceVersion,
    annotations: { 'k8s.io/initial-events-end': 'true' },
  };
  const lines = [
    { type: 'ADDED', object },
    { type: 'BOOKMARK', object: { metadata } },
  ];
  proxy.addRule({ where: isStreamingList, fault: { type: 'stream', lines, end: 'silence' } });
  expect(await start()).toEqual(['add a=0']);
  await put('a', '1');
  await expect.poll(() => changes).toEqual(['update a=1']);
  expect(lists(proxy)).toEqual([]);
});

test('a handler that throws is logged and called again, while other keys and handlers go on', async () => {
  const { informer, log, start } = await setUp('abc');
  const handled: string[] = [];
  const failures = new Set('ab');
  informer.onChange(({ object: { metadata } }) => {
    if (!failures.delete(metadata.name)) return handled.push(metadata.name);
    if (metadata.name === 'a') throw new Error('thrown');
    return Promise.reject(new Error('rejected'));
  });
  expect(await start()).toHaveLength(3);
  await expect.poll(() => handled.toSorted()).toEqual(['a', 'b', 'c']);
  expect(handled[0]).toBe('c');
  expect(log.lines.filter(({ level }) => level === 'error').map(({ err }) => err)).toEqual(['thrown', 'rejected']);
});

test('a transform that throws costs only that version of that object', async () => {
  const transform = (object: ConfigMap) => (object.data?.value === 'bad' ? expect.fail('bad value') : object);
  const { changes, log, put, start } = await setUp('a', { transform });
  await start();
  for (const value of ['bad', 'good']) await put('a', value);
  await expect.poll(() => changes).toEqual(['update a=good']);
  expect(log.lines).toContainEqual(expect.objectContaining({ msg: 'The transform threw', err: 'bad value' }));
});

test('after any writes and watch faults, the cache and the sum of its changes equal the server', async () => {
  replacePauses();
  const { proxy, informer, direct, namespace, put, remove, start } = await setUp('', { pageSize: 2 });
  const replayed = new Map<string, ConfigMap>();
  const illegal: unknown[] = [];
  informer.onChange((change) => {
    const expected = { add: undefined, update: change.previous, delete: change.object }[change.type];
    if (replayed.get(change.key) !== expected) illegal.push(change);
    if (change.type === 'delete') replayed.delete(change.key);
    else replayed.set(change.key, change.object);
  });
  await start();

  const faults = {
    silence: () => proxy.watches()[0]?.silence(),
    close: () => proxy.watches()[0]?.close(),
    expire: () => proxy.watches()[0]?.inject(GONE),
    reset: () => [proxy.cut('reset'), proxy.heal()],
    fail: () => proxy.addRule({ times: 1, fault: { type: 'status', code: 500 } }),
    expirePage: () =>
      proxy.addRule({ where: ({ query }) => 'continue' in query, times: 1, fault: { type: 'status', code: 410 } }),
  };
  const name = fc.constantFrom(...'abcd');
  const step = fc.oneof(
    fc.record({ put: name, value: fc.nat(9) }),
    fc.record({ remove: name }),
    fc.record({ fault: fc.constantFrom(...(Object.keys(faults) as (keyof typeof faults)[])) }),
  );
  const sorted = (objects: Iterable<ConfigMap>) =>
    [...objects].sort((a, b) => a.metadata.name.localeCompare(b.metadata.name));
  let round = 0;
  const property = fc.asyncProperty(fc.array(step, { minLength: 8, maxLength: 20 }), async (steps) => {
    for (const next of steps) {
      if ('put' in next) await put(next.put, String(next.value));
      else if ('remove' in next) await remove(next.remove).catch(() => {});
      else faults[next.fault]();
    }
    proxy.clearRules();
    for (const watch of proxy.watches()) watch.resume();
    const last = await put('last', String(round++));
    await expect.poll(() => informer.get(last.metadata), { interval: 5 }).toEqual(last);
    const truth = await direct.list(kinds.ConfigMap, { namespace });
    expect([sorted(informer.list()), sorted(replayed.values()), illegal]).toEqual([truth, truth, []]);
  });
  await fc.assert(property, { seed: 4, numRuns: 15, endOnFailure: true });
});

test('the informer outlives a restart of the API server', async () => {
  replacePauses();
  const { informer, changes, put, remove, start } = await setUp('ab');
  await start();
  await plane.stopApiServer();
  await expect.poll(() => informer.error).toBeDefined();
  await plane.startApiServer();
  await put('a', '1');
  await remove('b');
  await expect.poll(() => changes.toSorted()).toEqual(['delete b=0', 'update a=1']);
});
