import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { type ConfigMap, isForbidden, isKindNotServed, kinds } from '../../src/kube/index.js';
import { addFinalizer, Cache, type CacheOptions, crdOf, removeFinalizer } from '../../src/runtime/index.js';
import { deployment, freshNamespace, useControlPlane, useFaultProxy } from '../support/index.js';
import { configMap, connect, Gadget, gate, managerOf, pod, recordingLog, replacePauses } from './support.js';

const plane = await useControlPlane();

async function cacheOf(access: { kubeconfig: string }, options: CacheOptions = {}): Promise<Cache> {
  const cache = new Cache(await connect(access), { log: recordingLog(), ...options });
  onTestFinished(() => cache.stop());
  cache.start();
  return cache;
}

async function setUp() {
  const [proxy, namespace, direct] = await Promise.all([useFaultProxy(plane), freshNamespace(plane), connect(plane)]);
  const cache = await cacheOf(proxy, { namespaces: [namespace] });
  const watches = async (count: number) => {
    await cache.whenSynced();
    const open = () => proxy.watches({ where: ({ query }) => !query.sendInitialEvents });
    await expect.poll(open).toHaveLength(count);
    return open();
  };
  return { proxy, namespace, direct, cache, client: cache.client, watches };
}

test('an informer is shared, covers several namespaces, and stops at its last release', async () => {
  const { proxy, direct, cache, namespace, watches } = await setUp();
  const namespaces = [namespace, await freshNamespace(plane)];
  for (const where of [...namespaces, 'default']) await direct.create(kinds.ConfigMap, configMap(where, 'a', where));
  const transform = (object: ConfigMap) => object.data?.value;
  const first = cache.acquire(kinds.ConfigMap, { namespaces, transform });
  const second = cache.acquire(kinds.ConfigMap, { namespaces: namespaces.toReversed(), transform });
  expect(second.informer).toBe(first.informer);
  await watches(2);
  expect(first.informer.list().sort()).toEqual(namespaces.toSorted());
  expect(() => cache.get(kinds.ConfigMap, 'a')).toThrow('ConfigMap is not cached');

  first.release();
  first.release();
  await direct.delete(kinds.ConfigMap, { namespace, name: 'a' });
  await expect.poll(() => second.informer.size).toBe(1);
  second.release();
  await expect.poll(() => proxy.watches()).toEqual([]);
});

test('with its watches stalled, the cache shows each write at once, and old events never undo one', async () => {
  const { cache, client, namespace, watches } = await setUp();
  const values = cache.informer(kinds.ConfigMap, { transform: (object) => object.data?.value });
  const chosen = cache.informer(kinds.ConfigMap, { labelSelector: 'chosen', metadataOnly: true });
  const stalled = await watches(2);
  for (const watch of stalled) watch.silence();
  const ref = { namespace, name: 'a' };
  const byValue = values.addIndex((value) => value);
  const seen = () => [values.get(ref), chosen.get(ref)?.metadata.labels];

  await client.create(kinds.ConfigMap, configMap(namespace, 'a', '1', { chosen: 'yes' }));
  expect(seen()).toEqual(['1', { chosen: 'yes' }]);
  expect(chosen.get(ref)).not.toHaveProperty('data');
  await client.patch(kinds.ConfigMap, ref, { metadata: { labels: null }, data: { value: '2' } });
  expect([...seen(), byValue.get('1'), byValue.get('2')]).toEqual(['2', undefined, [], ['2']]);
  await client.delete(kinds.ConfigMap, ref);
  await client.create(kinds.ConfigMap, configMap(namespace, 'a', 'dry'), { dryRun: true });
  expect(seen()).toEqual([undefined, undefined]);
  await client.create(kinds.ConfigMap, configMap(namespace, 'a', '3'));

  const during: unknown[] = [];
  for (const informer of [values, chosen]) informer.onChange(() => during.push(seen()));
  for (const watch of stalled) watch.resume();
  await expect.poll(() => during).toEqual(Array(6).fill(['3', undefined]));
});

test('status, scale, binding and finalizer writes are shown too, with a live watch or a stalled one', async () => {
  const { proxy, cache, client, namespace, watches } = await setUp();
  const deployments = cache.informer(kinds.Deployment);
  const unbound = cache.informer(kinds.Pod, { fieldSelector: 'spec.nodeName=' });
  const open = await watches(2);
  const { metadata } = await client.create(kinds.Deployment, deployment({ namespace }));
  await client.scale(kinds.Deployment, metadata, 2);
  expect(deployments.get(metadata)?.spec?.replicas).toBe(2);

  for (const watch of open) watch.silence();
  const reads = proxy.requests({ method: 'GET' }).length;
  await client.patchStatus(kinds.Deployment, metadata, { replicas: 5 });
  await client.scale(kinds.Deployment, metadata, 9, { awaitCache: false });
  expect(deployments.get(metadata)).toMatchObject({ spec: { replicas: 2 }, status: { replicas: 5 } });
  expect(proxy.requests({ method: 'GET' })).toHaveLength(reads);
  await client.scale(kinds.Deployment, metadata, 3);
  expect(deployments.get(metadata)?.spec?.replicas).toBe(3);

  await addFinalizer(client, kinds.Deployment, deployments.get(metadata)!, 'example.com/keep');
  await client.delete(kinds.Deployment, metadata);
  expect(deployments.get(metadata)?.metadata.deletionTimestamp).toBeDefined();
  await removeFinalizer(client, kinds.Deployment, deployments.get(metadata)!, 'example.com/keep');
  expect(deployments.get(metadata)).toBeUndefined();

  const created = await client.create(kinds.Pod, pod(namespace, 'a'));
  expect(unbound.size).toBe(1);
  await client.bind(created.metadata, 'node-1');
  expect(unbound.size).toBe(0);
});

test('only our own creates and conditional writes are echoes, even when the event outruns the reply', async () => {
  const { cache, client, direct, namespace, watches } = await setUp();
  const changes: string[] = [];
  const informer = cache.informer(kinds.Deployment);
  informer.onChange(({ object, echo }) => changes.push(`${object.spec?.replicas}${echo ? ' echo' : ''}`));
  const [watch] = await watches(1);

  const { metadata } = await client.create(kinds.Deployment, deployment({ namespace }));
  await client.scale(kinds.Deployment, metadata, 2, { resourceVersion: metadata.resourceVersion });
  watch!.silence();
  await direct.scale(kinds.Deployment, metadata, 3);
  // This changes nothing, so its reply carries the version that the other writer made.
  const same = await client.patch(kinds.Deployment, metadata, { spec: { replicas: 3 } });
  await client.update(kinds.Deployment, same);
  watch!.resume();
  await expect.poll(() => changes).toEqual(['1 echo', '2 echo', '3']);

  const slowReplies = client.with({
    observer: (write) => {
      const finish = informer.observe(write);
      return async (reply) => {
        await expect.poll(() => informer.get(metadata)?.spec?.replicas).toBe(4);
        await finish?.(reply);
      };
    },
  });
  await slowReplies.scale(kinds.Deployment, metadata, 4, { resourceVersion: same.metadata.resourceVersion });
  expect(changes.slice(3)).toEqual(['4 echo']);
});

test('a reconciler never reads a version older than its own write', async () => {
  replacePauses();
  const [proxy, namespace, direct] = await Promise.all([useFaultProxy(plane), freshNamespace(plane), connect(plane)]);
  const manager = await managerOf(proxy, { namespaces: [namespace] });
  const { client, cache } = manager;
  const all = cache.informer(kinds.ConfigMap, { transform: (object) => Number(object.data?.value) });
  const odd = cache.informer(kinds.ConfigMap, {
    labelSelector: 'odd=1',
    transform: (object) => Number(object.data?.value),
  });

  // Only the reconciler sets values, so whatever else happens, the cache must show the last one that it set.
  const written = new Map<string, number | undefined>();
  const stale: string[] = [];
  const check = () => {
    for (const [name, value] of written) {
      const read = [all, odd].map((informer) => informer.get({ namespace, name }));
      if (read[0] !== value || read[1] !== (value && value % 2 ? value : undefined))
        stale.push(`${name}: ${read} after ${value}`);
    }
  };
  all.onChange(check);
  odd.onChange(check);
  let count = 0;
  const actions: Record<string, (name: string) => unknown> = {
    async write(name) {
      written.delete(name);
      await client.apply(kinds.ConfigMap, configMap(namespace, name, String(++count), { odd: String(count % 2) }));
      written.set(name, count);
    },
    async remove(name) {
      if (!written.get(name)) return;
      written.delete(name);
      await client.delete(kinds.ConfigMap, { namespace, name });
      written.set(name, undefined);
    },
    rival: (name) =>
      written.get(name) && direct.patch(kinds.ConfigMap, { namespace, name }, { data: { rival: `${++count}` } }),
    silence: () => proxy.watches().map((watch) => watch.silence()),
    resume: () => proxy.watches().map((watch) => watch.resume()),
    close: () => proxy.watches()[0]?.close(),
    expire: () => proxy.watches()[0]?.inject({ type: 'ERROR', object: { code: 410 } }),
  };
  let done = 0;
  const controller = manager.addController({
    name: 'writer',
    async reconcile(key) {
      const [action, name] = key.split(' ');
      await actions[action!]!(name!);
      check();
      done++;
    },
  });
  await manager.start();

  const step = fc.tuple(fc.constantFrom('write', 'write', 'write', ...Object.keys(actions)), fc.constantFrom('a', 'b'));
  const property = fc.asyncProperty(fc.array(step, { minLength: 10, maxLength: 25 }), async (steps) => {
    done = 0;
    for (const [index, [action, name]] of steps.entries()) controller.enqueue(`${action} ${name} ${index}`);
    await controller.whenIdle();
    expect([stale, done]).toEqual([[], steps.length]);
  });
  await fc.assert(property, { seed: 7, numRuns: 20, endOnFailure: true });
});

test('a write made while the first list is on its way outlives that list', async () => {
  const { proxy, cache, client, direct, namespace } = await setUp();
  for (const name of 'ab') await direct.create(kinds.ConfigMap, configMap(namespace, name));
  const { opened, open } = gate();
  const secondPage = proxy.addRule({
    where: ({ query }) => 'continue' in query,
    fault: { type: 'hold', until: () => opened },
  });
  proxy.addRule({ watch: true, fault: { type: 'stream', end: 'silence' } });
  const informer = cache.informer(kinds.ConfigMap, {
    pageSize: 1,
    streamingList: false,
    transform: ({ data }) => data?.value,
  });
  await expect.poll(() => secondPage.hits).toBe(1);
  await client.patch(kinds.ConfigMap, { namespace, name: 'a' }, { data: { value: 'new' } });
  await client.delete(kinds.ConfigMap, { namespace, name: 'b' });
  open();
  await informer.whenSynced();
  expect(informer.list()).toEqual(['new']);
});

test('a write shows in an informer that started while it was on its way', async () => {
  const { proxy, cache, client, direct, namespace } = await setUp();
  const { metadata } = await direct.create(kinds.ConfigMap, configMap(namespace, 'a'));
  const { opened, open } = gate();
  proxy.addRule({ method: 'PATCH', fault: { type: 'hold', until: () => opened } });
  proxy.addRule({ watch: true, fault: { type: 'stream', end: 'silence' } });
  const write = client.patch(kinds.ConfigMap, metadata, { data: { value: 'new' } });
  const informer = cache.informer(kinds.ConfigMap, { streamingList: false });
  await informer.whenSynced();
  open();
  await write;
  expect(informer.get(metadata)?.data).toEqual({ value: 'new' });
});

test('a handler that is added while changes wait for a write’s reply hears each of them once', async () => {
  const { proxy, cache, client, direct, namespace, watches } = await setUp();
  const create = (name: string) => direct.create(kinds.ConfigMap, configMap(namespace, name));
  const [a, b] = [await create('a'), await create('b')];
  const informer = cache.informer(kinds.ConfigMap, { transform: ({ metadata, data }) => metadata.name + data?.value });
  await watches(1);
  const { opened, open } = gate();
  proxy.addRule({ watch: false, fault: { type: 'hold', until: () => opened } });
  const writes = Promise.allSettled([
    client.update(kinds.ConfigMap, a),
    client.update(kinds.ConfigMap, b),
    client.create(kinds.ConfigMap, configMap(namespace, 'c')),
  ]);
  await direct.patch(kinds.ConfigMap, a.metadata, { data: { value: '1' } });
  await direct.delete(kinds.ConfigMap, b.metadata);
  await create('c');
  await expect.poll(() => informer.list()).toEqual(['a1', 'c0']);

  const heard: string[] = [];
  informer.onChange(({ type, object }) => heard.push(`${type} ${object}`));
  expect(heard.splice(0)).toEqual(['add a0', 'add b0']);
  open();
  await writes;
  expect(heard.sort()).toEqual(['add c0', 'delete b0', 'update a1']);
});

test('a missing CRD or verb is named and recovered from, and only a required informer holds up the cache', async () => {
  replacePauses();
  const grant = (verbs: string[]) =>
    plane.kubeconfigFor({
      name: 'reader',
      clusterRules: [{ apiGroups: [Gadget.group], resources: ['gadgets'], verbs }],
    });
  const cache = await cacheOf({ kubeconfig: await grant(['list']) });
  const informer = cache.informer(Gadget, { optional: true });
  const told: unknown[] = [];
  informer.onStatus(() => told.push(informer.error));
  await expect.poll(() => told.some(isKindNotServed)).toBe(true);
  expect([await cache.whenSynced(), cache.problems]).toEqual([true, []]);

  cache.informer(Gadget);
  expect(cache.problems).toEqual([expect.stringContaining('Install the CRD gadgets.test.example.com')]);
  expect(cache.errors.map(({ message }) => message)).toEqual(cache.problems);
  await plane.apply(crdOf(Gadget));
  await expect
    .poll(() => cache.problems[0])
    .toContain('Grant the verb "watch" on gadgets.test.example.com in a ClusterRole');
  expect(told.at(-1)).toSatisfy(isForbidden);

  await grant(['list', 'watch']);
  await (await connect(plane)).create(Gadget, { metadata: { name: 'a' }, spec: {} });
  await expect.poll(() => cache.list(Gadget, { namespace: 'default' })).toHaveLength(1);
  expect([cache.problems, told.at(-1)]).toEqual([[], undefined]);
});
