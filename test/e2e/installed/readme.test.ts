import { readFileSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { expect, test } from 'vitest';
import { temporaryFolder } from '../../support/fixtures.js';
import { copyOfCheckout } from '../../support/packed.js';
import { Running, succeed } from '../../support/processes.js';
import { ASLEEP, AWAKE, removeCrdsAfterAll, useNamespace, webServer } from './cluster.js';
import { inCluster, installation } from './programs.js';

removeCrdsAfterAll();

/** A zone in which the hour is now 01. A sign in an Etc zone's name is the opposite of its offset's. */
function zoneAtNight(): string {
  const hoursBehind = ((new Date().getUTCHours() - 1 + 36) % 24) - 12;
  return `Etc/GMT${hoursBehind < 0 ? '' : '+'}${hoursBehind}`;
}

test('"Your first schedule" works line by line in a fresh clone', async () => {
  const clone = await copyOfCheckout();
  const section = /^## Your first schedule$(.*?)^## /ms.exec(readFileSync(join(clone, 'README.md'), 'utf8'))![1];
  const block = (language: string) => new RegExp(`^\`\`\`${language}\n(.*?)^\`\`\``, 'ms').exec(section)![1];
  writeFileSync(join(clone, /Save it as `(.+?)`/.exec(section)![1]), block('yaml'));
  const lines = block('sh').split('\n').filter(Boolean);

  const shop = await useNamespace();
  await shop.apply(...webServer(2));
  // The executable must be the one that the README's own `npm link` puts on the PATH.
  const prefix = temporaryFolder();
  const PATH = [join(prefix, 'bin'), installation.tools, process.env.PATH].join(delimiter);
  const env = { PATH, npm_config_prefix: prefix, npm_config_prefer_offline: 'true', npm_config_audit: 'false' };
  const options = inCluster({ cwd: clone, kubeconfig: shop.kubeconfig, env });
  const shell = (line: string) => ['-o', 'pipefail', '-c', line];

  let printed = '';
  for (const line of lines.slice(0, -1)) printed += await succeed('bash', shell(line), options);
  expect(await succeed('bash', shell('command -v tidewheel'), options)).toBe(`${prefix}/bin/tidewheel\n`);
  expect(printed).toMatch(/07:55 +Europe\/Berlin +default\/Deployment\/web +min 10 +day/);
  const operator = new Running('bash', shell(lines.at(-1)!), options);
  await operator.waitUntil('reported the schedule as ready', async () => {
    const { status } = await shop.get('scalingschedule/office');
    return status?.conditions.some(({ type, status }) => type === 'Ready' && status === 'True');
  });

  // What the schedule wants in Berlin depends on when the test runs, so it moves to where its night has begun.
  const patch = JSON.stringify({ spec: { timeZone: zoneAtNight() } });
  await shop.kubectl(['patch', 'scalingschedule/office', '--type=merge', `--patch=${patch}`]);
  await shop.deployment().toEqual(ASLEEP);
  await shop.kubectl('delete scalingschedule/office');
  await shop.deployment().toEqual(AWAKE);
  expect((await operator.stop('SIGINT')).code).toBe(0);
});
