// What may stand in front of Prometheus. test/e2e/local/prometheus.test.ts has Prometheus itself.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { inspect } from 'node:util';
import { expect, onTestFinished, test, vi } from 'vitest';
import { endpointOf, readPrometheus } from '../../src/history/suggest/index.js';
import { certify } from '../support/certificates.js';
import { temporaryFolder } from '../support/index.js';
import { OFFICE_LOAD, officeAnswer, serve } from './support.js';

const QUERY = { query: 'load', from: 0, to: 60_000, step: 60_000 };
const TOKEN = { PROMETHEUS_BEARER_TOKEN: 's3cret' };
const read = async (options, env = {}, query = {}) =>
  readPrometheus(await endpointOf(options, env), { ...QUERY, ...query });
/** All that an error carries, its causes included. */
const failureOf = (reading: Promise<unknown>) => reading.then(() => expect.fail('It succeeded.'), inspect);

function fileWith(text: string): string {
  const path = join(temporaryFolder(), 'file');
  writeFileSync(path, text);
  return path;
}

test('credentials and headers come from files, the environment or the address', async () => {
  const seen: string[] = [];
  const url = await serve(({ headers }, response) => {
    seen.push([headers.authorization, headers['x-scope-orgid']].filter(Boolean).join(' for '));
    response.end(officeAnswer());
  });
  await read({ url }, TOKEN);
  await read({ url, bearerTokenFile: fileWith('other\n'), headers: ['X-Scope-OrgID: shop'] }, TOKEN);
  await read({ url, username: 'ann', passwordFile: fileWith('p@ss\n') });
  await read({ url, username: 'ann' }, { PROMETHEUS_PASSWORD: 'p@ss' });
  await read({ url: url.replace('//', '//ann:p%40ss@') });
  await read({ url, headers: [`@${fileWith('Authorization: Key k\r\nX-Scope-OrgID: ops\r\n')}`] });
  const basic = `Basic ${btoa('ann:p@ss')}`;
  expect(seen).toEqual(['Bearer s3cret', 'Bearer other for shop', basic, basic, basic, 'Key k for ops']);
});

test('a redirect is followed within the origin, and nothing reaches another', async () => {
  let requestsElsewhere = 0;
  const elsewhere = await serve((_, response) => response.end(String(++requestsElsewhere)));
  const url = await serve(({ url: path = '', headers }, response) => {
    if (path.startsWith('/new/') && headers.authorization) return void response.end(officeAnswer());
    const location = path.startsWith('/old/') ? path.replace('old', 'new') : `${elsewhere}/login?key=s3cret`;
    response.writeHead(302, { location: path.startsWith('/loop/') ? path : location }).end();
  });
  expect((await read({ url: `${url}/old/` }, TOKEN)).load).toEqual(OFFICE_LOAD);
  expect(await failureOf(read({ url: `${url}/loop` }))).toContain('redirects more than 5 times');
  const failure = await failureOf(read({ url }, TOKEN));
  expect(failure).toContain(`redirects to ${elsewhere},`);
  expect(failure).not.toContain('s3cret');
  expect(requestsElsewhere).toBe(0);
});

test('no error shows a credential, even if the server echoes it', async () => {
  const url = await serve(({ url: path = '', headers }, response) => {
    const echo = `${headers.authorization} ${headers['x-key']} ${path}`;
    if (path.startsWith('/drop/')) return void response.destroy();
    response.statusCode = Number(path.slice(1, 4));
    response.end(response.statusCode === 400 ? JSON.stringify({ status: 'error', error: echo }) : `<p>${echo}`);
  });
  const withPassword = url.replace('//', '//ann:s3cret@');
  for (const [reading, message] of [
    [() => read({ url: `${url}/400?key=s3cret2`, headers: ['X-Key: s3cret3'] }, TOKEN), 'did not run the query'],
    [() => read({ url: `${withPassword}/400` }), 'did not run the query'],
    [() => read({ url: `${withPassword}/401` }), 'refuses access (HTTP 401)'],
    [() => read({ url: `${withPassword}/502` }), 'HTTP 502, and not as Prometheus does'],
    [() => read({ url: `${withPassword}/drop` }), 'gave no answer'],
    [() => read({ url: withPassword }, TOKEN), 'Give only one'],
    [() => read({ url: 'ann:s3cret@127.0.0.1' }), 'not an HTTP address'],
    [() => read({ url, bearerTokenFile: 's3cret' }), '--bearer-token-file: The file is empty or cannot be read'],
    [() => read({ url, headers: ['Bearer s3cret'] }), '"Name: value"'],
    [() => read({ url, bearerTokenFile: fileWith('s3cret\nmore') }), 'not one line'],
  ] as const) {
    const failure = await failureOf(reading());
    expect(failure).toContain(message);
    for (const secret of ['s3cret', btoa('ann:s3cret')]) expect(failure).not.toContain(secret);
  }
});

test('loopback is not reached through a proxy', async () => {
  const url = await serve((_, response) => response.end(officeAnswer()));
  const proxy = await serve((_, response) => response.writeHead(502).end());
  onTestFinished(() => void vi.unstubAllEnvs());
  vi.stubEnv('http_proxy', proxy).stubEnv('no_proxy', '');
  expect((await read({ url })).load).toEqual(OFFICE_LOAD);
});

test('a private CA is trusted only if it is named', async () => {
  const issuer = await certify('ca');
  const url = await serve(
    (_, response) => response.end(officeAnswer()),
    await certify('p', { issuer, ips: ['127.0.0.1'] }),
  );
  expect(await failureOf(read({ url }))).toContain('--ca-file');
  expect((await read({ url, caFile: fileWith(issuer.cert) })).load).toEqual(OFFICE_LOAD);
});

test.each([{ warnings: ['a store is down'] }, { isPartial: true }])('%j is refused unless allowed', async (sign) => {
  const asked: (string | null)[] = [];
  const url = await serve((request, response) => {
    asked.push(new URLSearchParams(request.url).get('partial_response'));
    response.end(officeAnswer(sign));
  });
  expect(await failureOf(read({ url }))).toMatch(/may be partial.*--allow-partial/);
  expect(await read({ url }, {}, { allowPartial: true })).toMatchObject({
    load: OFFICE_LOAD,
    notes: [{ type: 'Partial' }],
  });
  expect(asked).toEqual(['false', null]);
});
