import type { RecordedWake } from '../../engine/index.js';
import { shortHash } from '../translation.js';
import type { WakeEvent, WakeRecord } from './schema.js';

export interface WakeEvents {
  readonly lastDeploy?: WakeEvent | undefined;
  readonly lastRequest?: WakeEvent | undefined;
}

/** A schedule has one record in each namespace, with this name. A record with any other name counts for nothing. */
export function wakeRecordName(scheduleKey: string): string {
  const name = scheduleKey.slice(scheduleKey.lastIndexOf('/') + 1);
  return `${name.slice(0, 50).replaceAll('.', '-')}-${shortHash(scheduleKey)}`;
}

export function wakeEventsOf(record: WakeRecord | undefined): WakeEvents {
  return { lastDeploy: record?.spec.lastDeploy, lastRequest: record?.status?.lastRequest };
}

/** An event whose time cannot be read is left out. */
export function recordedWakes(scheduleKey: string, { lastDeploy, lastRequest }: WakeEvents): RecordedWake[] {
  const read = (cause: RecordedWake['cause'], event: WakeEvent | undefined): RecordedWake[] => {
    const at = Date.parse(event?.at ?? '');
    return event && !Number.isNaN(at) ? [{ scheduleKey, cause, at, subject: event.subject }] : [];
  };
  return [...read('deploy', lastDeploy), ...read('request', lastRequest)];
}

/** Drops the metadata that nothing reads. */
export function trimWakeRecord({ metadata, spec, status }: WakeRecord): WakeRecord {
  const { name, namespace, uid, resourceVersion, generation } = metadata;
  return { metadata: { name, namespace, uid, resourceVersion, generation }, spec, status };
}

/** Whether a waker has joined the Services of the record as it is now. */
export function isAcknowledged({ metadata, status }: WakeRecord): boolean {
  return status?.observedGeneration === metadata.generation;
}
