import { Document, Scalar } from 'yaml';
import type { Conversion, DateList } from './convert.js';

/** A Calendar as YAML, with each event's title as a comment. */
export function calendarManifest(name: string, { holidays, workdays, validUntil }: Conversion): string {
  const spec = {
    holidays: itemsOf(holidays),
    workdays: workdays.size > 0 ? itemsOf(workdays) : undefined,
    validUntil: validUntil && quoted(validUntil),
  };
  const manifest = { apiVersion: 'tidewheel.dev/v1alpha1', kind: 'Calendar', metadata: { name }, spec };
  return new Document(manifest, { compat: 'yaml-1.1' }).toString();
}

function itemsOf(list: DateList): Scalar[] {
  const yearlyFirst = (dates: string): string => (dates.charAt(2) === '-' ? ` ${dates}` : dates);
  return [...list.keys()]
    .sort((a, b) => (yearlyFirst(a) < yearlyFirst(b) ? -1 : 1))
    .map((dates) => {
      const comment = [...list.get(dates)].filter(Boolean).join('; ');
      return Object.assign(quoted(dates), { comment: comment && ` ${comment}` });
    });
}

function quoted(text: string): Scalar {
  return Object.assign(new Scalar(text), { type: Scalar.QUOTE_DOUBLE });
}
