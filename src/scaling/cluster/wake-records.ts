import type { RecordedWake, Schedule } from '../engine/index.js';
import { recordedWakes, type WakeRecord, wakeEventsOf, wakeRecordName } from '../schedules/index.js';

/** The WakeRecords that exist. */
export class WakeRecords {
  /** By namespace, and then by the schedule's key. */
  readonly #records = new Map<string, Map<string, WakeRecord>>();

  get(namespace: string, scheduleKey: string): WakeRecord | undefined {
    return this.#records.get(namespace)?.get(scheduleKey);
  }

  in(namespace: string): WakeRecord[] {
    return [...(this.#records.get(namespace)?.values() ?? [])];
  }

  namespaces(): Iterable<string> {
    return this.#records.keys();
  }

  /** Stores the record with this name or, with `undefined`, removes it. Returns whether its targets need a reconcile. */
  set(namespace: string, name: string, record: WakeRecord | undefined): boolean {
    const records = this.#records.get(namespace) ?? new Map<string, WakeRecord>();
    const before = [...records.values()].find(({ metadata }) => metadata.name === name);
    const after = record && wakeRecordName(record.spec.schedule) === name ? record : undefined;
    if (before) records.delete(before.spec.schedule);
    if (after) records.set(after.spec.schedule, after);
    if (records.size > 0) this.#records.set(namespace, records);
    else this.#records.delete(namespace);
    if (!after) return before !== undefined;
    return JSON.stringify(wakeEventsOf(before)) !== JSON.stringify(wakeEventsOf(after));
  }

  /** A user who may not read the records learns of the wakes from the namespace's report. */
  wakesOf(namespace: string, schedules: readonly Schedule[]): RecordedWake[] | undefined {
    if (!schedules.some(({ wakeOn }) => wakeOn)) return undefined;
    return schedules.flatMap(({ key, fromReport }) => {
      const record = this.get(namespace, key);
      return record ? recordedWakes(key, wakeEventsOf(record)) : (fromReport?.wakes ?? []);
    });
  }
}
