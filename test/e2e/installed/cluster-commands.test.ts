import { expect, onTestFinished, test } from 'vitest';
import { freeAddress } from '../../support/processes.js';
import { launchChromium } from '../browser/chromium.js';
import { ASLEEP, AWAKE, idlePod, sleepSchedule, useCrds, useNamespace, webServer } from './cluster.js';
import { startTidewheel, tidewheel } from './programs.js';

useCrds();

/** Two web servers that a running operator has put to sleep. */
async function useSleepingShop() {
  const shop = await useNamespace();
  await shop.apply(...webServer(2), sleepSchedule());
  const address = await freeAddress();
  const flags = `--leader-elect --assume-utc --namespaces=${shop.name} --http-address=${address}`;
  const operator = startTidewheel(`run ${flags}`, { kubeconfig: shop.kubeconfig, env: { TZ: undefined } });
  await shop.deployment().toEqual(ASLEEP);
  return { shop, operator, address };
}

test('run scales real pods, and plan, diff, explain, override, overrides, freeze, wake and savings act on them', async () => {
  const { shop, operator, address } = await useSleepingShop();
  expect(await (await fetch(`http://${address}/metrics`)).text()).toMatch(/^tidewheel_/m);
  expect(JSON.parse(await shop.tidewheel('plan --output=json'))).toMatchObject([
    { target: `${shop.name}/Deployment/web`, replicas: 0, cause: 'night' },
    { target: `${shop.name}/Deployment/web`, replicas: null, cause: 'original' },
  ]);
  expect(await shop.tidewheel('explain deploy/web')).toMatch(/"night".*Original: +2 replicas/s);

  await shop.tidewheel('override deploy/web --replicas=3 --for=1h');
  await shop.deployment().toEqual({ replicas: 3, ready: 3, original: '2' });
  expect(await shop.tidewheel('overrides')).toMatch(/Deployment\/web +3 replicas +\d+s +.*, in (1h|59m)/);
  await shop.tidewheel('override deploy/web --clear');
  await shop.deployment().toEqual(ASLEEP);
  const unchanged = JSON.stringify(await shop.get('scalingschedule/sleep'));
  expect(await tidewheel('diff --filename=-', { kubeconfig: shop.kubeconfig, input: unchanged })).toBe('');

  await shop.tidewheel('freeze deploy/web');
  expect(await shop.tidewheel('explain deploy/web')).toContain('frozen');
  await shop.tidewheel('freeze deploy/web --clear');
  await shop.tidewheel('wake');
  await shop.deployment().toEqual(AWAKE);
  // An operator that stops writes its record first.
  expect((await operator.stop()).code).toBe(0);
  const [row] = JSON.parse(await shop.tidewheel(`savings --namespace=${shop.name} --output=json`));
  expect(row.namespace).toBe(shop.name);
  expect(row.replicaHoursSaved).toBeGreaterThan(0);
});

test('restore refuses while the operator leads, and wakes the pods once it has stopped', async () => {
  const { shop, operator } = await useSleepingShop();
  await expect(shop.tidewheel(`restore --namespace=${shop.name}`)).rejects.toThrow('--force');
  expect((await operator.stop()).code).toBe(0);
  await shop.deployment().toEqual(ASLEEP);
  expect(await shop.tidewheel(`restore --namespace=${shop.name}`)).toContain(`${shop.name}/Deployment/web`);
  await shop.deployment().toEqual(AWAKE);
});

test('uninstall-hook wakes the pods, and frees the schedule for deletion', async () => {
  const { shop, operator } = await useSleepingShop();
  expect((await operator.stop()).code).toBe(0);
  const scope = `--release-namespace=${shop.name} --namespaces=${shop.name} --lease=tidewheel`;
  await shop.tidewheel(`uninstall-hook ${scope} --resource=deployments.apps --resource=scalingschedules.tidewheel.dev`);
  await shop.deployment().toEqual(AWAKE);
  expect((await shop.get('scalingschedule/sleep')).metadata.finalizers).toBeUndefined();
});

test('dashboard serves a page that wakes the pods', async () => {
  const { shop, operator } = await useSleepingShop();
  const dashboard = startTidewheel(`dashboard --namespace=${shop.name}`);
  const [url] = await dashboard.waitForOutput(/^http\S+/m);
  const browser = await launchChromium();
  onTestFinished(() => browser.close());
  const page = await browser.newPage();
  await page.goto(url);
  await page.getByRole('button', { name: 'Wake web' }).click();
  await page.getByRole('dialog').getByRole('button', { name: 'Wake' }).click();
  await shop.deployment().toEqual(AWAKE);
  expect((await dashboard.stop('SIGINT')).code).toBe(0);
  expect((await operator.stop()).code).toBe(0);
});

test('scheduler binds pods that a kubelet then runs, with --once and as a service', async () => {
  const shop = await useNamespace();
  await shop.apply(idlePod('first', { schedulerName: 'tidewheel' }));
  expect(await shop.tidewheel(`scheduler --once --namespaces=${shop.name}`)).toContain(`${shop.name}/first -> `);

  const scheduler = startTidewheel(`scheduler --namespaces=${shop.name} --http-address=${await freeAddress()}`);
  await shop.apply(idlePod('second', { schedulerName: 'tidewheel' }));
  await shop.kubectl('wait pod/first pod/second --for=condition=Ready --timeout=120s');
  expect((await scheduler.stop()).code).toBe(0);
});
