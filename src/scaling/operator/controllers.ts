import { setTimeout as sleep } from 'node:timers/promises';
import { NotifyingMap } from '../../common/notifying-map.js';
import type { Manager } from '../../runtime/index.js';
import type { ModelListener } from '../cluster/index.js';
import type { Problem } from '../engine/index.js';
import type { PodClient } from '../readiness/index.js';
import { DroppedLabels } from './dropped-labels.js';
import type { History } from './history.js';
import { OwnershipController } from './ownership-controller.js';
import { PreparedDecisions } from './prepared.js';
import { ReadinessController } from './readiness-controller.js';
import type { ScheduleIO } from './reconcile-schedule.js';
import type { TargetIO } from './reconcile-target.js';
import type { ReportInputs } from './report.js';
import { ScheduleController } from './schedule-controller.js';
import type { SizePolicy } from './size-policy.js';
import type { SizesFirst } from './sizes-first.js';
import { StageController } from './stage-controller.js';
import { namespaceOfTargetKey, TargetController } from './target-controller.js';
import type { TargetStates } from './target-state.js';

/** A write that hangs must not keep the other targets' cron runs out of their status. */
const MAX_WAIT_FOR_WRITES_MS = 2000;

/** All that the controllers touch. The operator gives them a real cluster, and the simulation a model of one. */
export type ControllerIO = Omit<TargetIO, 'droppedLabels' | 'gates'> &
  Pick<ScheduleIO, 'client' | 'events' | 'shortTargets' | 'wakeProblems'> & {
    readonly client: PodClient;
    readonly history: History;
    readonly sizePolicy: SizePolicy;
    readonly states: TargetStates;
    readonly sizesFirst: Pick<SizesFirst, 'follow' | 'began' | 'ended' | 'waitUntilIdle'>;
  };

export interface Controllers {
  /** Queues each target and schedule that an update of the model affects. */
  readonly listener: ModelListener;
  /** Call it when the manager is stopping. It waits for the writes under way, and records them in the status. */
  flush(): Promise<void>;
  /** What the controllers know, and the reports show. */
  readonly findings: Pick<ReportInputs, 'gates' | 'ownershipProblems'>;
  readonly readiness: Pick<ReadinessController, 'causeOf'>;
}

/**
 * Work flows from the model to the targets, from there to field ownership and readiness, and from all of them to the
 * status. The one way back is that a target which waits for a stage is queued again when it may go ahead.
 * `onNamespace` is called with each namespace whose report may have changed.
 */
export function addControllers(
  manager: Pick<Manager, 'addController' | 'clock' | 'log'>,
  io: ControllerIO,
  onNamespace: (name: string) => void = (): void => {},
): Controllers {
  const { states, sizesFirst } = io;
  // Only the ownership controller changes this.
  const ownershipProblems = new NotifyingMap<Problem>((key) => onNamespace(namespaceOfTargetKey(key)));

  const onSchedule = (key: string): void => schedules?.enqueue(key);
  const { gates } = new StageController(manager, io, {
    onReleased: (ref) => targets.onTargetChanged(ref),
    onWaitsChanged: (key, namespace): void => {
      onSchedule(key);
      onNamespace(namespace);
    },
  });
  const readiness = new ReadinessController(manager, io, onSchedule);
  const schedules = io.dryRun
    ? undefined
    : new ScheduleController(manager, { ...io, ownershipProblems, gates, readiness }, sizesFirst);
  const ownership = new OwnershipController(manager, io, {
    states,
    problems: ownershipProblems,
    sizesFirst,
    onSchedule,
  });
  const prepared = new PreparedDecisions(manager, io, states);
  const targets = new TargetController(
    manager,
    { ...io, gates, droppedLabels: new DroppedLabels(io) },
    {
      states,
      prepared,
      sizesFirst,
      readiness,
      onSchedule,
      onNamespace,
      enqueueOwnershipRelease: (ref) => ownership.enqueue(ref),
    },
  );

  return {
    listener: {
      onTargetChanged: (ref): void => {
        gates.onTargetChanged(ref);
        targets.onTargetChanged(ref);
      },
      onScheduleChanged: (key): void => {
        gates.onScheduleChanged(key);
        onSchedule(key);
      },
      onNamespaceChanged: onNamespace,
      onPodsChanged: (ref): void => {
        gates.onTargetChanged(ref);
        readiness.onPodsChanged(ref);
      },
    },
    findings: { gates, ownershipProblems },
    readiness,
    async flush(): Promise<void> {
      await Promise.race([targets.whenIdle(), sleep(MAX_WAIT_FOR_WRITES_MS, undefined, { ref: false })]);
      await schedules?.flush();
    },
  };
}
