// What one schedule's WakeRecord should say, and how a deploy is noticed.

import type { ClusterModel } from '../../cluster/index.js';
import { type ObservedObject, type ObservedTarget, replicasOf, type Schedule } from '../../engine/index.js';
import type { PodClient } from '../../readiness/index.js';
import type { RecordedWorkload, WakeRecord } from '../../schedules/index.js';
import { formatInstant, type Instant, SECOND } from '../../time/index.js';
import type { ReadinessController } from '../readiness-controller.js';
import { type Details, identityOf, outlookForRequests, readDetails, wakesOnDeploy } from './workloads.js';

/** This keeps a record below the server's limit. */
export const MAX_WORKLOADS = 2000;
/** The cause of a slow start is found by another controller, and looked up this often. */
const CAUSE_POLL = 2 * SECOND;
/** A cause takes reads of pods. So only this many are looked for, and only once a caller has waited for a while. */
const MAX_CAUSES = 3;
const CAUSES_AFTER = 10 * SECOND;

export interface RecordIO {
  readonly model: ClusterModel;
  readonly client: PodClient;
  readonly now: () => Instant;
  readonly causeOf: ReadinessController['causeOf'];
}

const indexes = new WeakMap<WakeRecord, Map<string, RecordedWorkload>>();

/** The entry of this very object. One that was deleted and created again has none. */
export function entryOf(record: WakeRecord | undefined, { uid }: ObservedObject): RecordedWorkload | undefined {
  if (!record) return undefined;
  const index = indexes.get(record) ?? new Map(record.spec.workloads.map((each) => [each.uid, each]));
  indexes.set(record, index);
  return index.get(uid);
}

/**
 * The record has each template's checksum, so a deploy is noticed also if no operator was running at the time. The new
 * checksum and the deploy are stored by one write, so a crash can neither lose a deploy nor count it twice.
 */
export async function wantedSpec(
  schedule: Schedule,
  targets: readonly ObservedTarget[],
  stored: WakeRecord | undefined,
  io: RecordIO,
): Promise<{ spec: WakeRecord['spec']; until: Instant }> {
  const object = io.model.schedules.stored(schedule.key);
  const settings = object && 'wakeOn' in object.spec ? object.spec.wakeOn?.request : undefined;
  const { deploy: deployLength, request: requestLength } = schedule.wakeOn ?? {};
  const scheduleCreatedAt = Date.parse(`${object?.metadata.creationTimestamp}`);
  const workloads: RecordedWorkload[] = [];
  let lastDeploy = deployLength === undefined ? undefined : stored?.spec.lastDeploy;
  let until = Infinity;
  let causesLeft = MAX_CAUSES;
  const calledAt = Date.parse(`${stored?.status?.lastRequest?.at}`);

  for (const target of targets.slice(0, MAX_WORKLOADS)) {
    const { workload } = target;
    if (!workload) continue;
    const identity = identityOf(workload);
    const known = entryOf(stored, workload);
    const isChanged = known?.template !== identity.template;
    const needsDetails = requestLength === undefined ? !known : isChanged || !known?.podLabels;
    const details: Partial<Details> = needsDetails ? await readDetails(io.client, io.model, workload) : { ...known };
    const now = io.now();

    // A workload can also be new to the record because the schedule is new, or has only now come to select it.
    const createdAt = details.createdAt ?? -Infinity;
    const isCreated = createdAt > scheduleCreatedAt && createdAt > now - (deployLength ?? 0);
    const isDeployed = deployLength !== undefined && (known ? isChanged : isCreated);
    if (isDeployed && wakesOnDeploy(target, schedule, now))
      lastDeploy = { at: formatInstant(now - (now % SECOND)), subject: `${identity.kind}/${identity.name}` };

    if (requestLength === undefined) {
      workloads.push(identity);
      continue;
    }
    const { until: changesAt, ...outlook } = outlookForRequests(target, schedule, known?.state, now);
    const isStarting = outlook.state === 'starting';
    const waitsForStage = isStarting && replicasOf(workload.size) === 0;
    const isWatched = isStarting && !waitsForStage && now < calledAt + requestLength && causesLeft-- > 0;
    const isSlow = isWatched && now >= calledAt + CAUSES_AFTER;
    const cause = waitsForStage ? 'WaitingForStage' : isSlow ? causeOfSlowStart(workload, io) : undefined;
    workloads.push({
      ...identity,
      podLabels: details.podLabels,
      hasMoreLabels: details.hasMoreLabels,
      ...outlook,
      cause,
    });
    until = Math.min(until, changesAt, isWatched ? Math.max(now + CAUSE_POLL, calledAt + CAUSES_AFTER) : Infinity);
  }

  const request =
    requestLength === undefined
      ? undefined
      : { forSeconds: requestLength / SECOND, services: settings?.services, ignore: settings?.ignore };
  return { spec: { schedule: schedule.key, request, workloads, lastDeploy }, until };
}

/** Only the reason is recorded. The waiting page shows it to anyone, and the details name images and nodes. */
function causeOfSlowStart(workload: ObservedObject, { causeOf }: RecordIO): string | undefined {
  const reason = causeOf(workload)?.reason;
  return reason === 'PodsNotReady' ? undefined : reason;
}
