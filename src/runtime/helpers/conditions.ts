import * as z from 'zod';
import { formatTime } from '../clock.js';
import { listMap } from '../kinds/markers.js';

export interface Condition {
  type: string;
  status: 'True' | 'False' | 'Unknown';
  /** One CamelCase word. */
  reason: string;
  message: string;
  lastTransitionTime: string;
  observedGeneration?: number;
}

export interface ConditionUpdate extends Pick<Condition, 'type' | 'reason' | 'observedGeneration'> {
  status: Condition['status'] | boolean;
  message?: string;
}

const MAX_MESSAGE_LENGTH = 32_768;

/** The standard list, keyed by type, for a status schema. */
export function conditionsSchema(): z.ZodType<Condition[], Condition[]> {
  const condition = z.object({
    type: z.string().max(316).describe('What the condition is about, such as Ready.'),
    status: z.enum(['True', 'False', 'Unknown']).describe('Whether the condition holds.'),
    reason: z.string().min(1).max(1024).describe('Why, in one CamelCase word.'),
    message: z.string().max(MAX_MESSAGE_LENGTH).describe('Why, for people.'),
    lastTransitionTime: z.iso.datetime({ offset: true }).describe('When the status last changed.'),
    observedGeneration: z.int().min(0).optional().describe('The metadata.generation that this was judged from.'),
  });
  return listMap(z.array(condition), 'type').describe('The latest observations of the object’s state.');
}

export function findCondition<C extends { type: string }>(
  conditions: readonly C[] | undefined,
  type: string,
): C | undefined {
  return conditions?.find((condition) => condition.type === type);
}

/** A new list with the condition set. Its time moves only with its status, so an unchanged list compares equal. */
export function setCondition(
  conditions: readonly Condition[] | undefined,
  update: ConditionUpdate,
  now: number = Date.now(),
): Condition[] {
  const { type, reason, message = '', observedGeneration } = update;
  const status = update.status === true ? 'True' : update.status || 'False';
  const before = findCondition(conditions, type);
  const after: Condition = {
    type,
    status,
    reason,
    message: message.slice(0, MAX_MESSAGE_LENGTH),
    lastTransitionTime: before?.status === status ? before.lastTransitionTime : formatTime(now),
    ...(observedGeneration !== undefined && { observedGeneration }),
  };
  const list = conditions ?? [];
  return before ? list.map((condition) => (condition === before ? after : condition)) : [...list, after];
}
