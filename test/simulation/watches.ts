// Stands in for the informers. The run chooses when each event arrives, and the real model takes it.
import { Echoes } from '../../src/runtime/informer/echoes.js';
import { type ClusterModel, type ModelListener, observeNamespace } from '../../src/scaling/cluster/index.js';
import { applyScheduleChange, applyTargetChange } from '../../src/scaling/cluster/watch.js';
import { assumedKind, observe, targetType } from '../../src/scaling/drivers/index.js';
import { translateTargetKind, trimSchedule } from '../../src/scaling/schedules/index.js';
import { HPA, keyOf, type Objects, SCALED_OBJECT, type Server, type WatchEvent } from './server.js';
import { SCHEDULE_KINDS, WAREHOUSE_KIND, WORKLOADS } from './specs.js';

const TAUGHT = translateTargetKind(WAREHOUSE_KIND);
const AUTOSCALERS = [
  { apiVersion: 'autoscaling/v2', kind: HPA },
  { apiVersion: 'keda.sh/v1alpha1', kind: SCALED_OBJECT },
];
const TARGET_KINDS = new Map<string, any>(
  [...WORKLOADS, ...AUTOSCALERS].map(({ apiVersion, kind }) => [
    kind,
    { ...(kind === TAUGHT.type.kind ? TAUGHT.kind : assumedKind(targetType(kind, apiVersion)!)), resource: { kind } },
  ]),
);

export class Watches {
  /** It tells which events are the results of our own conditional writes. */
  readonly echoes = new Echoes<any>((change) => this.#publish(change));
  /** Events that are still on their way: one queue a kind, as there is one watch a kind. */
  readonly #pending = new Map<string, WatchEvent[]>();
  readonly #cache = new Map<string, { version: string; value: any }>();
  readonly #published = new Map<string, any>();
  /** The kinds whose first list is still on its way. */
  readonly unlisted: Set<string>;
  /** The objects as the watches have shown them to the model. */
  readonly shown: Objects = {
    get: (key) => this.#published.get(key),
    all: (...kinds) => [...this.#published.values()].filter(({ kind }) => kinds.includes(kind)),
  };
  readonly #server: Server;
  readonly #model: ClusterModel;
  readonly #listener: ModelListener | undefined;

  constructor(server: Server, model: ClusterModel, listener: ModelListener, unlisted: string[]) {
    this.#server = server;
    this.#model = model;
    this.unlisted = new Set(unlisted);
    model.taughtKinds.set(TAUGHT.name, TAUGHT);
    for (const kind of unlisted) this.#setAccess(kind, 'pending');
    for (const kind of TARGET_KINDS.values()) model.setKind(kind.type, kind);
    for (const object of server.objects.values()) if (this.#follows(object)) this.#announce({ object, deleted: false });
    this.#listener = listener;
    model.notifyAll(listener);
    server.onEvent = (event) => {
      if (!this.#follows(event.object)) return;
      this.#pending.set(event.object.kind, [...(this.#pending.get(event.object.kind) ?? []), event]);
    };
  }

  /** The kinds that have an event on its way. */
  behind(): string[] {
    return [...this.#pending.keys(), ...this.unlisted];
  }

  deliver(kind: string): void {
    if (this.unlisted.delete(kind)) {
      for (const object of this.#server.all(kind)) this.#announce({ object, deleted: false });
      this.#setAccess(kind, 'listed');
      return;
    }
    const [event, ...later] = this.#pending.get(kind)!;
    if (later.length > 0) this.#pending.set(kind, later);
    else this.#pending.delete(kind);
    this.#announce(event);
  }

  /** Whether the cache has this version of the object, or a later one. */
  shows(object: any): boolean {
    return Number(this.#cache.get(keyOf(object))?.version) >= Number(object.metadata.resourceVersion);
  }

  #follows({ kind }: any): boolean {
    return kind !== 'Pod' && !this.unlisted.has(kind);
  }

  #setAccess(kind: string, access: 'pending' | 'listed'): void {
    this.#model.setAccess(TARGET_KINDS.get(kind).type, new Map([['', access]]), this.#listener);
  }

  #announce({ object, deleted }: WatchEvent): void {
    const [key, to] = [keyOf(object), object.metadata.resourceVersion];
    const { value: previous, version: from = '' } = this.#cache.get(key) ?? {};
    const value = deleted ? undefined : transform(object);
    this.#cache.set(key, { version: to, value });
    const type = deleted ? 'delete' : previous ? 'update' : 'add';
    const change: any = {
      type,
      key,
      object: value ?? previous,
      previous: value && previous,
      echo: false,
      stored: object,
    };
    this.echoes.pass({ change, from, to });
  }

  #publish(change: any): void {
    const [kind] = change.key.split('/');
    if (change.type === 'delete') this.#published.delete(change.key);
    else this.#published.set(change.key, change.stored);
    if (kind === 'Namespace') this.#model.setNamespace(change.object.name, change.object, this.#listener);
    else if (SCHEDULE_KINDS.includes(kind)) applyScheduleChange(this.#model, kind, change, this.#listener);
    else applyTargetChange(this.#model, change, this.#listener);
  }
}

function transform(object: any): any {
  if (object.kind === 'Namespace') return observeNamespace(object);
  if (SCHEDULE_KINDS.includes(object.kind)) return trimSchedule(object.kind, { ...object });
  return observe(TARGET_KINDS.get(object.kind), object);
}
