import { setTimeout as sleep } from 'node:timers/promises';

const GIVE_UP_MS = 600_000;

/** A timer can fire a millisecond before the wall clock shows its time, so this checks the clock again. */
export async function sleepUntil(instant: number): Promise<void> {
  while (Date.now() < instant) await sleep(instant - Date.now());
}

/** Resolves with the first truthy result of `check`. */
export async function waitFor<T>(
  what: string,
  intervalMs: number,
  check: () => T | Promise<T>,
): Promise<Exclude<NonNullable<T>, false>> {
  for (const deadline = Date.now() + GIVE_UP_MS; Date.now() < deadline; await sleep(intervalMs)) {
    const result = await check();
    if (result) return result as Exclude<NonNullable<T>, false>;
  }
  throw new Error(`The benchmark gave up waiting for ${what}.`);
}
