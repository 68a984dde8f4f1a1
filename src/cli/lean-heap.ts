import { setFlagsFromString } from 'node:v8';

/**
 * V8 spends memory on throughput, which a process that waits on the API server has no use for. Set here rather than
 * on the command line, the flags hold however the executable is started.
 */
export function keepHeapLean(): void {
  setFlagsFromString('--optimize-for-size');
  // Otherwise one burst's garbage grows the young generation for good.
  setFlagsFromString('--semi-space-growth-factor=1');
  // A young generation this small is collected sooner by one thread than it is handed out to several.
  setFlagsFromString('--no-parallel-scavenge');
  // The optimizing compiler would do its work during a burst, on the cores that the burst needs, and cost 12 MiB.
  setFlagsFromString('--no-turbofan');
}

/** A burst of thousands lasts long enough for the optimizing compiler to repay its work, and its memory matters less. */
export function optimizeLongBursts(): void {
  setFlagsFromString('--turbofan');
}
