import type { Socket } from 'node:net';

const MIN_REPORT_INTERVAL_MS = 1000;
/** A caller that never closes its half must not keep its slot. Linux gives it as long. */
const MAX_SILENCE_AFTER_END_MS = 60_000;

/**
 * Passes bytes both ways, and each end's half-close. `first` is what has been read from the caller already. `onUse` is
 * called now and then while the caller sends.
 */
export function tunnel(caller: Socket, pod: Socket, first: Buffer, onUse: () => void): void {
  if (caller.destroyed) return void pod.destroy();
  if (first.length > 0) pod.write(first);
  for (const [from, to] of [
    [caller, pod],
    [pod, caller],
  ] as const) {
    from.pipe(to);
    // After a clean end, what is still buffered for the other side must be sent first.
    from.once('close', () => (from.readableEnded ? to.destroySoon() : to.destroy()));
  }
  caller.once('finish', () => caller.setTimeout(MAX_SILENCE_AFTER_END_MS));
  let reportedAt = -Infinity;
  caller.on('data', () => {
    if (performance.now() - reportedAt < MIN_REPORT_INTERVAL_MS) return;
    reportedAt = performance.now();
    onUse();
  });
}
