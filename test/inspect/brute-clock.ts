// A wall clock for tests to compare src/scaling/time with. It shares none of that code, and takes no shortcuts.

export const CLOCK_CHANGES = [
  ['Europe/Berlin', '2027-03-28T01:00Z'],
  ['Europe/Berlin', '2027-10-31T01:00Z'],
  ['Australia/Lord_Howe', '2027-04-03T15:00Z'],
  ['Australia/Lord_Howe', '2027-10-02T15:30Z'],
  ['America/Santiago', '2024-04-07T03:00Z'],
  ['America/Santiago', '2024-09-08T04:00Z'],
  ['Pacific/Apia', '2011-12-30T10:00Z'],
];

const QUARTER_HOUR = 900_000;

function reading(wall: number) {
  const time = new Date(wall);
  return {
    wall,
    second: time.getUTCSeconds(),
    minute: time.getUTCMinutes(),
    hour: time.getUTCHours(),
    date: time.getUTCDate(),
    month: time.getUTCMonth() + 1,
    weekday: time.getUTCDay(),
  };
}

/**
 * One tick a step: what the clock shows, and the readings that it passed for the first time since the last tick.
 * Those are many at the end of a gap and none in a repeated hour.
 */
export function readings(timeZone: string, from: number, to: number, step: number) {
  const format = new Intl.DateTimeFormat('sv-SE', { timeZone, dateStyle: 'short', timeStyle: 'medium' });
  const ticks = [];
  let offset = 0;
  let reached: number | undefined;
  for (let at = from; at <= to; at += step) {
    if (at === from || at % QUARTER_HOUR === 0) offset = Date.parse(`${format.format(at).replace(' ', 'T')}Z`) - at;
    const passed = [];
    for (reached ??= at + offset - step; reached < at + offset; reached += step) passed.push(reading(reached + step));
    ticks.push({ at, passed, shown: passed.at(-1) ?? reading(at + offset) });
  }
  return ticks;
}
