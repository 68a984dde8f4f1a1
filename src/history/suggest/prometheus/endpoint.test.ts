import { expect, test } from 'vitest';
import { endpointOf } from './endpoint.js';

test('a short value is hidden only if its name is that of a credential', async () => {
  const headers = ['X-Scope-OrgID: 1', 'X-Api-Key: abc', 'X-Other: long-value'];
  const { secrets } = await endpointOf({ url: 'http://localhost:9090?dedup=0&token=xy', headers }, {});
  expect(secrets).toEqual(['abc', 'long-value', 'xy']);
});
