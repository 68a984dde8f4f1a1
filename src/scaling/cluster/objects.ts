import { Multimap } from '../../common/multimap.js';
import { DEPLOYMENT } from '../drivers/index.js';
import {
  canPause,
  type ObservedObject,
  type ObservedTarget,
  OVERRIDE_LABEL,
  ownsSize,
  STAGE_LABEL,
  type TargetRef,
  type TargetScope,
  type TargetType,
  targetKey,
} from '../engine/index.js';

/** The workloads and HPAs that exist, with the indexes that the model needs. */
export class ObjectStore {
  /** By the id of the kind, then by namespace, then by name. */
  readonly #objects = new Map<string, Map<string, Map<string, ObservedObject>>>();
  readonly #autoscalersByWorkload = new Multimap<string, ObservedObject>();
  readonly #autoscalersByKind = new Multimap<string, ObservedObject>();
  readonly #byHolder = new Multimap<string, ObservedObject>();
  readonly #stagedByNamespace = new Multimap<string, ObservedObject>();
  readonly #operatorsByNamespace = new Multimap<string, ObservedObject>();

  get({ type, namespace, name }: TargetRef): ObservedObject | undefined {
    return this.#objects.get(type.id)?.get(namespace)?.get(name);
  }

  set(object: ObservedObject): void {
    this.#index('delete', this.get(object));
    const namespaces = this.#objects.get(object.type.id) ?? new Map<string, Map<string, ObservedObject>>();
    const names = namespaces.get(object.namespace) ?? new Map<string, ObservedObject>();
    this.#objects.set(object.type.id, namespaces.set(object.namespace, names.set(object.name, object)));
    this.#index('add', object);
  }

  delete(ref: TargetRef): void {
    this.#index('delete', this.get(ref));
    const namespaces = this.#objects.get(ref.type.id);
    const names = namespaces?.get(ref.namespace);
    if (names?.delete(ref.name) && names.size === 0) namespaces?.delete(ref.namespace);
    if (namespaces?.size === 0) this.#objects.delete(ref.type.id);
  }

  /** All of them, or those of one kind, or in one namespace, or both. */
  *list({ type, namespace }: Partial<TargetScope> = {}): Generator<ObservedObject, void> {
    for (const namespaces of type ? [this.#objects.get(type.id)] : this.#objects.values()) {
      for (const names of namespace === undefined ? (namespaces?.values() ?? []) : [namespaces?.get(namespace)]) {
        yield* names?.values() ?? [];
      }
    }
  }

  /** Every HPA that names the workload. */
  autoscalersOf(workload: TargetRef): ReadonlySet<ObservedObject> {
    return this.#autoscalersByWorkload.get(targetKey(workload));
  }

  /** Every HPA that names a workload of this kind. */
  autoscalersOfKind({ id }: TargetType): ReadonlySet<ObservedObject> {
    return this.#autoscalersByKind.get(id);
  }

  heldBy(holder: string): ReadonlySet<ObservedObject> {
    return this.#byHolder.get(holder);
  }

  hasStageLabels(namespace: string): boolean {
    return this.#stagedByNamespace.get(namespace).size > 0;
  }

  /** This tells where the operator runs to those who cannot read its flags, such as `plan`. */
  runsOperator(namespace: string): boolean {
    return this.#operatorsByNamespace.get(namespace).size > 0;
  }

  #index(action: 'add' | 'delete', object: ObservedObject | undefined): void {
    if (!object) return;
    const { type, namespace, labels, scales, holdLabels } = object;
    if (scales) {
      this.#autoscalersByWorkload[action](targetKey(scales), object);
      this.#autoscalersByKind[action](scales.type.id, object);
    }
    if (holdLabels?.heldBy) this.#byHolder[action](holdLabels.heldBy, object);
    if (labels[STAGE_LABEL] !== undefined) this.#stagedByNamespace[action](namespace, object);
    // The chart sets this label.
    if (type.id === DEPLOYMENT.id && labels['app.kubernetes.io/name'] === 'tidewheel') {
      this.#operatorsByNamespace[action](namespace, object);
    }
  }
}

/** Which of the autoscalers that name one workload counts as its own, and which of the others most needs attention. */
export function chooseAutoscalers(
  all: ReadonlySet<ObservedObject>,
  matcher: { isNamed(autoscaler: TargetRef): boolean },
): Pick<ObservedTarget, 'autoscaler' | 'extraAutoscaler'> {
  if (all.size === 0) return {};
  const sorted = [...all].sort((a, b) => (a.name < b.name ? -1 : 1));
  const able = sorted.filter(({ unusableRef }) => unusableRef === undefined);
  const controlled = able.find(({ controller }) => controller);
  const pausable = able.find(({ size }) => canPause(size));
  // KEDA deletes its HPA while it is paused. A schedule that names that HPA would lose its target, wake it, and find it
  // again, for ever. So the HPA then counts, and the target is left alone.
  const misnamed = controlled && pausable && matcher.isNamed(controlled) ? controlled : undefined;
  const autoscaler = misnamed ?? able.find(({ holdLabels }) => holdLabels) ?? pausable ?? controlled ?? able[0];
  const others = sorted.filter((each) => each !== autoscaler);
  const extraAutoscaler =
    others.find(({ holdLabels }) => holdLabels) ??
    others.find(ownsSize) ??
    others.find(({ unusableRef }) => unusableRef !== undefined);
  return { autoscaler, extraAutoscaler };
}

/** The key under which an object is reconciled: an HPA stands for its workload. */
export function workloadOf(object: ObservedObject): TargetRef {
  return object.scales ?? object;
}

/** Whether the object concerns us even if no schedule names it. */
export function carriesOurs(object: ObservedObject): boolean {
  return object.holdLabels !== undefined || OVERRIDE_LABEL in object.labels || ownsSize(object);
}
