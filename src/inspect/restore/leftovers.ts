import {
  type Client,
  isForbidden,
  isInvalid,
  isKindNotServed,
  isNotFound,
  type Kind,
  type KubeObject,
  kinds,
  messageOf,
} from '../../kube/index.js';
import { hasFinalizer, removeFinalizer } from '../../runtime/index.js';
import { FIELD_MANAGER } from '../../scaling/drivers/index.js';
import { OVERRIDE_LABEL } from '../../scaling/engine/index.js';
import {
  EndpointSlice,
  REPORT_NAME,
  SCHEDULE_BEHAVIOURS,
  SCHEDULE_KIND_NAMES,
  SCHEDULE_KINDS,
  ScalingReport,
  scheduleKey,
  WAKER_SLICES,
  WakeRecord,
} from '../../scaling/schedules/index.js';
import { describeObject, type Found, includesKind, type Scope, searchTargets, tryEach, untilSettled } from './scope.js';

/** An object of ours, or a finalizer or an override label on someone else's. */
export interface Leftover {
  readonly namespace: string;
  /** Such as `the finalizer of Scaler/shop/evening`. */
  readonly description: string;
  /** Whether a running operator would put it back, and that is a reason not to remove it. */
  readonly returns: boolean;
  remove(): Promise<void>;
}

const WRITE = { fieldManager: FIELD_MANAGER, metadataOnly: true };

/** An override that stayed would act again as soon as an operator was installed. */
export async function findOverrides(client: Client, scope: Scope): Promise<Found<Leftover>> {
  const selection = { labelSelector: OVERRIDE_LABEL, metadataOnly: true };
  const overrideOn = (kind: Kind, object: KubeObject): Leftover => ({
    namespace: object.metadata.namespace ?? object.metadata.name,
    description: `the override on ${describeObject(kind, object)}`,
    returns: false,
    remove: async () => {
      const patch = { metadata: { labels: { [OVERRIDE_LABEL]: null } } };
      await client.patch(kind, object.metadata, patch, WRITE).catch((error) => {
        if (!isNotFound(error)) throw error;
      });
    },
  });
  const { items, failures } = await searchTargets(client, scope, async ({ resource: kind }, namespace) =>
    (await client.list(kind, { ...selection, namespace })).map((object) => overrideOn(kind, object)),
  );
  for (const name of includesKind(scope, kinds.Namespace) ? (scope.namespaces ?? [undefined]) : []) {
    try {
      // The built-in roles let a team get its own Namespace, and list none.
      const found =
        name === undefined
          ? await client.list(kinds.Namespace, selection)
          : [await client.find(kinds.Namespace, { name }, { metadataOnly: true })];
      for (const object of found) {
        if (object?.metadata.labels?.[OVERRIDE_LABEL] !== undefined) items.push(overrideOn(kinds.Namespace, object));
      }
    } catch (error) {
      failures.push(messageOf(error));
    }
  }
  return { items, failures };
}

/** Without its finalizer, a schedule can be deleted when no operator is left to do it. */
export async function findFinalizers(client: Client, scope: Scope): Promise<Found<Leftover>> {
  const { items, failures }: Found<Leftover> = { items: [], failures: [] };
  for (const name of SCHEDULE_KIND_NAMES) {
    const { finalizer } = SCHEDULE_BEHAVIOURS[name];
    if (!finalizer) continue;
    const kind: Kind = SCHEDULE_KINDS[name];
    for (const namespace of scope.namespaces ?? [undefined]) {
      const objects = await client.list(kind, { namespace, metadataOnly: true }).catch((error) => {
        if (!isKindNotServed(error)) failures.push(messageOf(error));
        return [];
      });
      for (const object of objects.filter((each) => hasFinalizer(each, finalizer))) {
        const key = scheduleKey(name, object.metadata);
        const removeOnce = async (): Promise<false> => {
          const latest = await client.find(kind, object.metadata, { metadataOnly: true });
          if (latest) await removeFinalizer(client, kind, latest, finalizer);
          return false;
        };
        items.push({
          namespace: object.metadata.namespace ?? '',
          description: `the finalizer of ${key}`,
          // The server lets nobody add a finalizer to an object that is being deleted.
          returns: object.metadata.deletionTimestamp === undefined,
          remove: () => untilSettled(key, removeOnce).catch((error) => explainInvalid(key, error)),
        });
      }
    }
  }
  return { items, failures };
}

/** A report that stayed would go on promising changes that no operator makes. */
export function findReports(client: Client, scope: Scope): Promise<Found<Leftover>> {
  const selection = { fieldSelector: `metadata.name=${REPORT_NAME}` };
  return findDeletable(
    client,
    scope,
    ScalingReport,
    selection,
    ({ metadata }) => `the ScalingReport of ${metadata.namespace}`,
  );
}

/** While a record stays, a waker stays in the path of its Services. A waker that has died cannot remove its slices. */
export async function findWakeLeftovers(client: Client, scope: Scope): Promise<Found<Leftover>> {
  const find = (kind: Kind, labelSelector?: string): Promise<Found<Leftover>> =>
    findDeletable(client, scope, kind, { labelSelector }, (object) => describeObject(kind, object));
  const found = await Promise.all([find(WakeRecord), find(EndpointSlice, WAKER_SLICES)]);
  return { items: found.flatMap(({ items }) => items), failures: found.flatMap(({ failures }) => failures) };
}

/** A team may read these objects and not delete them. That must not fail its restore, so they are then left out. */
async function findDeletable(
  client: Client,
  scope: Scope,
  kind: Kind,
  selection: { fieldSelector?: string; labelSelector?: string | undefined },
  describe: (object: KubeObject) => string,
): Promise<Found<Leftover>> {
  const unlessOutOfReach = (error: unknown): never[] => {
    if (!isForbidden(error) && !isNotFound(error)) throw error;
    return [];
  };
  const listed = await tryEach(scope.namespaces ?? [undefined], (namespace) =>
    client.list(kind, { ...selection, namespace, metadataOnly: true }).catch(unlessOutOfReach),
  );
  const deletable = await tryEach(listed.items.flat(), (object) => {
    const { metadata } = object;
    const remove = (): Promise<void> =>
      client.delete(kind, metadata).catch((error) => {
        if (!isNotFound(error)) throw error;
      });
    const leftover: Leftover = {
      namespace: metadata.namespace ?? '',
      description: describe(object),
      returns: false,
      remove,
    };
    return client.delete(kind, metadata, { dryRun: true }).then(() => [leftover], unlessOutOfReach);
  });
  return { items: deletable.items.flat(), failures: [...listed.failures, ...deletable.failures] };
}

function explainInvalid(key: string, error: unknown): never {
  // Before Kubernetes 1.30, a spec that was stored under a looser CRD fails every later write.
  throw isInvalid(error) ? new Error(`${key}: ${messageOf(error)} Correct its spec with kubectl edit.`) : error;
}
