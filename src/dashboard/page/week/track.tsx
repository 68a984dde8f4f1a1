import type { JSX } from 'preact';
import type { Row, SpecialDay } from '../../protocol.js';
import type { Scale } from './scale.js';
import { Shape } from './shape.js';

export const ROW_HEIGHT = 46;

const CUTS = {
  dense: ['Changes too often to draw further', 'Too frequent'],
  unreadable: ['You may not read its schedule or Calendar', 'Unknown'],
} as const;

interface Props {
  row: Row;
  scale: Scale;
  holidays: readonly (SpecialDay & { left: number; right: number })[];
}

/** One workload's plan, over the holidays of its own calendars and under its override. */
export function Track({ row, scale, holidays }: Props): JSX.Element {
  const { steps, cut, override, calendars, isSwitch } = row;
  const now = scale.x(scale.now);
  const cutAt = cut && cut.at < scale.to ? Math.max(now, scale.x(cut.at)) : undefined;
  return (
    <div class="track">
      {holidays
        .filter(({ calendar }) => calendars.includes(calendar))
        .map(({ calendar, day, left, right }) => (
          <div key={`${calendar} ${day}`} class="holiday" style={{ left, width: right - left }} />
        ))}
      <svg width={scale.width} height={ROW_HEIGHT} aria-hidden="true">
        <Shape
          steps={steps}
          scale={scale}
          until={cut?.at}
          heldUntil={override && (override.until ?? Infinity)}
          height={ROW_HEIGHT}
          labelled={!isSwitch}
        />
      </svg>
      {cut && cutAt !== undefined && (
        <div class="unplanned" style={{ left: cutAt }}>
          <span>{CUTS[cut.why][scale.width - cutAt > 300 ? 0 : 1]}</span>
        </div>
      )}
      {override && (
        <div class="overridden" style={{ left: now, width: Math.max(3, scale.x(override.until ?? Infinity) - now) }} />
      )}
    </div>
  );
}
