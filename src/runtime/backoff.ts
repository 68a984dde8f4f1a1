import { setTimeout as sleep } from 'node:timers/promises';
import { timerMs } from '../kube/timers.js';

export interface Backoff {
  firstMs: number;
  longestMs: number;
}

/**
 * How long to wait before the next try. The wait doubles with each failure. Jitter shortens it by up to a half, so that
 * callers which failed together do not all try again together.
 */
export function backoffMs({ firstMs, longestMs }: Backoff, earlierFailures: number, { jitter = true } = {}): number {
  const ms = Math.min(longestMs, firstMs * 2 ** earlierFailures);
  return jitter ? ms * (0.5 + Math.random() / 2) : ms;
}

/** Waits for `ms`. If the signal aborts, this resolves early and does not reject. */
export async function pause(ms: number, signal?: AbortSignal): Promise<void> {
  await sleep(timerMs(ms), undefined, { signal }).catch(() => {});
}

export function whenAborted(signal: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    if (signal.aborted) resolve();
    else signal.addEventListener('abort', () => resolve(), { once: true });
  });
}
