/** The wall clock that schedules follow. Network deadlines, retries and Leases run on real time whatever it says. */
export interface Clock {
  /** Epoch milliseconds. */
  now(): number;
  /** Calls back once, never before `now() >= instant` and never synchronously. Returns a function that cancels. */
  at(instant: number, callback: () => void): () => void;
}

/** Timers count elapsed time, so we read the clock this often to notice a clock step or a suspended machine. */
const MAX_SLEEP_MS = 1000;

export const systemClock: Clock = {
  now: () => Date.now(),
  at(instant, callback): () => void {
    const sleep = (): NodeJS.Timeout => setTimeout(wake, Math.max(0, Math.min(instant - Date.now(), MAX_SLEEP_MS)));
    const wake = (): void => {
      if (Date.now() >= instant) callback();
      else timer = sleep();
    };
    let timer = sleep();
    return () => clearTimeout(timer);
  },
};

/** RFC 3339 in whole seconds, as the server stores a time. */
export function formatTime(instant: number): string {
  return `${new Date(instant).toISOString().slice(0, -5)}Z`;
}
