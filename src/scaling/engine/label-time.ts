import type { Instant } from '../time/index.js';

// A label's value cannot hold a colon, so times are written as 20270104T0900Z, with seconds only if there are any.

export function formatLabelTime(instant: Instant): string {
  return new Date(instant).toISOString().replace(/(:00)?\.\d+|[-:]/g, '');
}

export function parseLabelTime(text: string): Instant | undefined {
  const [, year, month, day, hour, minute, second = '00'] =
    /^(\d{4})(\d\d)(\d\d)T(\d\d)(\d\d)(\d\d)?Z$/i.exec(text) ?? [];
  const time = `${year}-${month}-${day}T${hour}:${minute}:${second}.000Z`;
  const instant = Date.parse(time);
  // Date.parse lets 30 February run on into March.
  return !Number.isNaN(instant) && new Date(instant).toISOString() === time ? instant : undefined;
}
