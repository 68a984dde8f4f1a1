import { expect, test } from 'vitest';
import { OFFICE_CSV } from '../../suggest/support.js';
import { tidewheel } from './programs.js';

test('suggest makes a schedule from a CSV file, which plan -f plays', async () => {
  const run = (args: string, input: string) => tidewheel(args, { kubeconfig: undefined, input });
  const schedule = await run('suggest deploy/web -f - --per-replica 3 --time-zone UTC', OFFICE_CSV);
  const plan = JSON.parse(await run('plan -f - --from=2027-02-01T00:00Z --to=1d -o json', schedule));
  expect(plan.map(({ at, replicas }) => [at.slice(11, 16), replicas])).toEqual([
    ['00:00', 2],
    ['08:00', 10],
    ['18:00', 2],
  ]);
});
