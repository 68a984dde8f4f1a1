import type { ObjectMeta } from '../../../kube/index.js';
import type { InvalidSpec } from '../../engine/index.js';
import { DEFAULT_CALENDAR, parseCalendar, type WorkCalendar } from '../../time/index.js';
import { attempt, isStored } from '../translation.js';
import { checkedSpec, inField, SpecError } from '../validation/spec-error.js';
import { Calendar } from './schema.js';

export function translateCalendar(object: {
  metadata?: Partial<ObjectMeta>;
  spec: unknown;
}): WorkCalendar | InvalidSpec {
  const { value, problem } = attempt(() => {
    const spec = checkedSpec(Calendar, object);
    // Format version 1 could store an empty weekend. That keeps its meaning, and a new one is refused.
    if (spec.weekend?.trim() === '' && !isStored(object)) {
      throw new SpecError('spec.weekend', 'It is empty. For no weekend, write None.');
    }
    return inField('spec', () => parseCalendar(spec));
  });
  return problem ?? value ?? DEFAULT_CALENDAR;
}
