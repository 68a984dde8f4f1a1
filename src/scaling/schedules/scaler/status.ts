import type { OwnStatus, StatusInputs } from '../own-status.js';
import type { Scaler } from './schema.js';

type Status = NonNullable<Scaler['status']>;

export function scalerStatus(inputs: StatusInputs<Status>): OwnStatus<Status> {
  const saved = inputs.schedule.savedSizes?.map(({ namespace, name, replicas }) => ({ namespace, name, replicas }));
  return { fields: { status: statusWord(inputs), inheritedOriginals: saved?.length ? saved : undefined } };
}

function statusWord({ ready, inWindow, hasHistory, stored }: StatusInputs<Status>): string {
  if (!ready) return 'Failed';
  if (inWindow) return 'Scaled';
  return hasHistory || stored?.status === 'Scaled' || stored?.status === 'Restored' ? 'Restored' : 'Pending';
}
