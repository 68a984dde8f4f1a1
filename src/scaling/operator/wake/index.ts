import type { Manager } from '../../../runtime/index.js';
import type { ClusterWatch, ModelListener } from '../../cluster/index.js';
import type { Problem, TargetRef } from '../../engine/index.js';
import type { ReadinessController } from '../readiness-controller.js';
import { WakeController } from './controller.js';
import { StaleSliceController } from './stale-slices.js';

type Readiness = Pick<ReadinessController, 'causeOf'>;

interface Waking {
  /** What the other controllers ask of waking. */
  readonly io: {
    readonly wakes: Pick<WakeController, 'sleepWaitsUntil'>;
    readonly wakeProblems: (scheduleKey: string, namespace?: string) => Problem[];
  };
  /** Call it when anything in the namespace may have changed. */
  enqueue(namespace: string): void;
  /** Call it when this process begins to lead. */
  lead(listener: ModelListener, readiness: Readiness): void;
}

/** The operator's part in waking on demand. The waker itself is another program, in src/waker. */
export function addWaking(manager: Manager, watch: ClusterWatch, namespaces: readonly string[] | undefined): Waking {
  const { client, clock } = manager;
  let others: { listener: ModelListener; readiness: Readiness } | undefined;
  const staleSlices = new StaleSliceController(manager, namespaces);
  const wakes = new WakeController(
    manager,
    { model: watch.model, client, now: () => clock.now(), causeOf: (ref) => others?.readiness.causeOf(ref) },
    {
      onReleased: (ref) => others?.listener.onTargetChanged(ref),
      onProblemChanged: (key, namespace): void => {
        others?.listener.onScheduleChanged(key);
        others?.listener.onNamespaceChanged?.(namespace);
      },
    },
  );
  return {
    io: { wakes, wakeProblems: (key, namespace) => wakes.problemsOf(key, namespace) },
    enqueue: (namespace) => wakes.enqueue(namespace),
    lead(listener, readiness): void {
      others = { listener, readiness };
      const onPodsChanged = ({ namespace }: TargetRef): void => wakes.enqueue(namespace);
      watch.listen({ onTargetChanged: () => {}, onScheduleChanged: () => {}, onPodsChanged });
      watch.wakeRecords.onChange(() => staleSlices.watch());
    },
  };
}
