import type { JSX } from 'preact';
import type { SpecialDay } from '../../protocol.js';
import { clockTime, dayName, MINUTE, type Zone } from '../time.js';
import type { Scale } from './scale.js';

const KINDS = { holiday: 'Holiday', workday: 'Workday' };
const SHORT_KINDS = { holiday: 'Hol.', workday: 'Work' };
const ROOM_FOR = { weekday: 23, date: 56, tick: 44 };

interface Props {
  scale: Scale;
  zone: Zone;
  special: readonly SpecialDay[];
}

export function Axis({ scale, zone, special }: Props): JSX.Element {
  const now = scale.x(scale.now);
  const ticks = scale.ticks(zone);
  const stride = Math.ceil((ticks.length * ROOM_FOR.tick) / scale.width);
  return (
    <>
      {scale.days(zone).map(({ day, left, right }) => {
        const { weekday, date } = dayName(day);
        const specialDays = special.filter((each) => each.day === day);
        const [first] = specialDays;
        const title = specialDays.map(({ kind, calendar }) => `${KINDS[kind]} in Calendar ${calendar}`).join('\n');
        const width = right - left;
        return (
          <div key={day} class={`day ${first?.kind ?? ''}`} style={{ left, width }} title={title}>
            {width >= ROOM_FOR.weekday + scale.width / 100 && <b>{weekday}</b>}
            {width >= ROOM_FOR.date && ` ${date}`}
            {first && <em>{width >= ROOM_FOR.date ? KINDS[first.kind] : SHORT_KINDS[first.kind]}</em>}
          </div>
        );
      })}
      {ticks
        .filter(({ x }, index) => index % stride === 0 && x > now + 60 && x < scale.width - ROOM_FOR.tick / 2)
        .map(({ x, label }) => (
          <span key={x} class="tick" style={{ left: x }}>
            {label}
          </span>
        ))}
      <span class="now-label" style={{ left: now }}>
        <span class="hidden">Now </span>
        {clockTime(scale.now - (scale.now % MINUTE), zone)}
      </span>
    </>
  );
}

/** The lines behind all rows. */
export function Grid({ scale, zone }: Omit<Props, 'special'>): JSX.Element {
  const lines = [...scale.days(zone).map(({ left }) => left), ...scale.ticks(zone).map(({ x }) => x)];
  return (
    <div class="grid" style={{ width: scale.width }}>
      {[...new Set(lines)].map((left) => left > 0 && <i key={left} style={{ left }} />)}
      <div class="past" style={{ width: scale.x(scale.now) }} />
    </div>
  );
}
