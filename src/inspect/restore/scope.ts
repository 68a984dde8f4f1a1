import {
  type Client,
  isConflict,
  isNotFound,
  type Kind,
  type KubeObject,
  messageOf,
  resourceName,
} from '../../kube/index.js';
import { listTargetKinds, TaughtKinds } from '../../scaling/cluster/index.js';
import {
  discoverKinds,
  NotScalableError,
  possibleType,
  type ServedKind,
  scalableType,
} from '../../scaling/drivers/index.js';

/** Where to search for what Tidewheel has left on objects. */
export interface Scope {
  /** If it is absent, every namespace is searched. */
  readonly namespaces?: readonly string[] | undefined;
  /** Such as `deployments.apps` or `namespaces`. The default is Namespaces and every kind that has a size. */
  readonly resources?: readonly string[] | undefined;
}

/** What a search found. A kind or an object that fails holds up no other. */
export interface Found<T> {
  readonly items: T[];
  readonly failures: string[];
}

export function includesKind({ resources }: Scope, kind: Kind): boolean {
  return resources?.includes(resourceName(kind)) ?? true;
}

/** Calls `search` for each kind of target in each namespace. It asks discovery, so it needs none of our CRDs. */
export async function searchTargets<T>(
  client: Client,
  scope: Scope,
  search: (kind: ServedKind, namespace: string | undefined) => Promise<T[]>,
): Promise<Found<T> & { unsearched: string[] }> {
  const failures: string[] = [];
  const unsearched: string[] = [];
  const fail = (error: unknown): never[] => {
    failures.push(messageOf(error));
    return [];
  };
  const kinds = (await client.discovery.all()).filter((kind) => includesKind(scope, kind));
  const { taught } = await listTargetKinds(client, new TaughtKinds());
  const types = kinds.flatMap((kind) => possibleType(kind) ?? []);
  const served = await discoverKinds(client, types, { taught, namespaces: scope.namespaces });
  const scalable = new Set(kinds.map((kind) => scalableType(kind, { taught })?.id));
  const searches = [...served].map(async ([id, kind]) => {
    // A kind that has no size is served only if it has a held object. One that is broken must not block an uninstall.
    if (kind instanceof NotScalableError) return [];
    if (kind instanceof Error && !scalable.has(id)) {
      unsearched.push(`The kind ${id} could not be searched, and stays asleep if it was held. ${kind.message}`);
      return [];
    }
    if (kind instanceof Error) throw kind;
    const namespaces = scope.namespaces ?? [undefined];
    return (await Promise.all(namespaces.map((namespace) => search(kind, namespace).catch(fail)))).flat();
  });
  return { items: (await Promise.all(searches.map((each) => each.catch(fail)))).flat(), failures, unsearched };
}

export const WORKERS = 32;

/** Takes a few inputs at a time, so that a large cluster's objects are never all in memory. */
export async function tryEach<Input, T>(
  inputs: readonly Input[],
  act: (input: Input) => Promise<T>,
): Promise<Found<T>> {
  const found: Found<T> = { items: [], failures: [] };
  const queue = inputs.values();
  const work = async (): Promise<void> => {
    for (const input of queue) {
      await act(input).then(
        (item) => found.items.push(item),
        (error) => found.failures.push(messageOf(error)),
      );
    }
  };
  await Promise.all(Array.from({ length: WORKERS }, work));
  return found;
}

const MAX_STEPS = 16;

/**
 * Repeats `step` until it returns false. Each step reads afresh and makes one conditional write, so a conflict or a
 * deletion only means that it must read again.
 */
export async function untilSettled(subject: string, step: () => Promise<boolean>): Promise<void> {
  for (let steps = 0; steps < MAX_STEPS; steps++) {
    try {
      if (!(await step())) return;
    } catch (error) {
      if (!isConflict(error) && !isNotFound(error)) throw error;
    }
  }
  throw new Error(`${subject} keeps being changed. Stop the operator, and try again.`);
}

/** As users see it: `shop/Deployment/web` or `Namespace/shop`. */
export function describeObject(kind: Kind, { metadata }: KubeObject): string {
  return [metadata.namespace, kind.kind, metadata.name].filter(Boolean).join('/');
}
