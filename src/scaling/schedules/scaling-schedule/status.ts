import type { OwnStatus, StatusInputs } from '../own-status.js';
import type { ScalingSchedule } from './schema.js';

type Status = NonNullable<ScalingSchedule['status']>;

export function scalingScheduleStatus({ schedule }: StatusInputs<Status>): OwnStatus<Status> {
  return { fields: { labelSelectors: schedule.labelSelectors } };
}
