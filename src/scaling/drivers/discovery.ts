import {
  ApiError,
  apiVersionOf,
  type Client,
  type DiscoveredKind,
  isForbidden,
  isNotFound,
  type Kind,
  kinds,
  messageOf,
  resourceName,
} from '../../kube/index.js';
import { ORIGINAL_LABEL, type TargetType } from '../engine/index.js';
import type { Driver, ScalableKind, ServedKind } from './driver.js';
import { valueAt } from './field-path.js';
import { NO_SIZE } from './kind-spec.js';
import { isCustom, knownKind, targetType } from './known-kinds.js';
import { countedPods } from './pods.js';
import { customScaleDriver } from './scale.js';

/** Kubernetes 1.22 is the first to record in `managedFields` who wrote through `/scale`. */
const TRACKS_SCALE_FROM = 22;

/** The kind exists, and cannot be a target. */
export class NotScalableError extends Error {}

export interface DiscoveryOptions {
  /** The kind as a TargetKind describes it, or the error of one that is invalid. */
  readonly taught?: ((type: TargetType) => ScalableKind | Error | undefined) | undefined;
  /** The only namespaces that may be read. */
  readonly namespaces?: readonly string[] | undefined;
}

/** Undefined for a kind that has no size, or that is refused. */
export function scalableType(kind: DiscoveredKind, { taught }: DiscoveryOptions = {}): TargetType | undefined {
  const type = possibleType(kind);
  const entry = type && (taught?.(type) ?? knownKind(type));
  if (entry) return entry instanceof Error || entry.refusal ? undefined : type;
  return kind.subresources.includes('scale') ? type : undefined;
}

/** Undefined for a kind that no TargetKind could make a target, and so has no held object. */
export function possibleType(kind: DiscoveredKind): TargetType | undefined {
  const type = kind.namespaced ? targetType(kind.kind, apiVersionOf(kind)) : undefined;
  if (!type || knownKind(type) || kind.subresources.includes('scale')) return type;
  return isCustom(type) && type.group !== 'events.k8s.io' && kind.verbs.includes('patch') ? type : undefined;
}

/**
 * Asks the server in which version it serves the kind. Throws an error that `isKindNotServed`, or a NotScalableError.
 * Calls that are made together share their requests, so 500 kinds of groups that do not exist cost one.
 */
export async function discoverKind(
  client: Client,
  type: TargetType,
  options: DiscoveryOptions = {},
): Promise<ServedKind> {
  const resource = chooseResource(type, await client.discovery.group(type.group));
  if (resource instanceof Error) throw resource;
  const [kind, minorVersion] = await Promise.all([
    withDrivers(client, type, resource, options),
    client.discovery.minorVersion(),
  ]);
  const mayUseScale = resource.subresources.includes('scale') && !kind.driver.fields;
  return { ...kind, resource, scaleIsUntracked: mayUseScale && minorVersion < TRACKS_SCALE_FROM };
}

/** The answer for each kind, by its id. */
export async function discoverKinds(
  client: Client,
  types: readonly TargetType[],
  options?: DiscoveryOptions,
): Promise<Map<string, ServedKind | Error>> {
  const distinct = new Map(types.map((type) => [type.id, type]));
  const answers = [...distinct].map(
    async ([id, type]) => [id, await discoverKind(client, type, options).catch(asError)] as const,
  );
  return new Map(await Promise.all(answers));
}

export async function hasHeldObject(client: Client, kind: Kind, namespaces?: readonly string[]): Promise<boolean> {
  for (const namespace of namespaces ?? [undefined]) {
    try {
      if ((await client.list(kind, { namespace, labelSelector: ORIGINAL_LABEL, metadataOnly: true })).length > 0)
        return true;
    } catch (error) {
      // We cannot have held what we may not list.
      if (!isForbidden(error) && !isNotFound(error)) throw error;
    }
  }
  return false;
}

function chooseResource(type: TargetType, served: readonly DiscoveredKind[]): DiscoveredKind | Error {
  const name = type.kind.toLowerCase();
  const versions = served.filter(({ kind }) => kind.toLowerCase() === name);
  const [resource] = [
    ...(knownKind(type)?.versions ?? []).flatMap((wanted) => versions.filter(({ version }) => version === wanted)),
    ...versions,
  ];
  if (!resource) {
    // Under a second name the same objects would be two targets, each undoing the other's writes.
    const meant = served.find(({ plural, singular, shortNames }) => [plural, singular, ...shortNames].includes(name));
    return meant
      ? new NotScalableError(`"${type.kind}" is not the name of a kind. Write kind: ${meant.kind}.`)
      : notServed(type);
  }
  return possibleType(resource)
    ? resource
    : new NotScalableError(`${resource.kind} cannot be scaled: ${hasNoSize(resource)}`);
}

function hasNoSize({ group, kind, namespaced }: Kind): string {
  const teach =
    isCustom({ group }) && namespaced ? `, or write a TargetKind with group: ${group} and kind: ${kind}` : '';
  return `it is not a namespaced kind with a /scale subresource. Name a workload that is${teach}.`;
}

/** A kind that cannot be scaled is still served if it has held objects, so that they get their originals back. */
async function withDrivers(
  client: Client,
  named: TargetType,
  resource: DiscoveredKind,
  { taught, namespaces }: DiscoveryOptions,
): Promise<ScalableKind> {
  const known = knownKind(named);
  const type = known?.type ?? { ...named, kind: resource.kind };
  const builtIn = known && !isCustom(type) && !known.driver.fields ? known.driver : undefined;
  const plainDriver =
    builtIn ?? (resource.subresources.includes('scale') ? await scaleDriverOf(client, resource) : undefined);
  const entry = taught?.(type) ?? known ?? (plainDriver && { type, driver: plainDriver });
  const refusal = entry instanceof Error ? entry.message : entry ? entry.refusal : hasNoSize(resource);
  if (entry && !(entry instanceof Error) && !refusal)
    return { podSelector: known?.podSelector, ...entry, type, plainDriver };
  if (await hasHeldObject(client, resource, namespaces)) return { type, driver: NO_SIZE, plainDriver, refusal };
  throw new NotScalableError(`This kind cannot be scaled: ${refusal}`);
}

/** The CRD says which field `/scale` changes, and whether the status counts ready pods. */
async function scaleDriverOf(client: Client, resource: Kind): Promise<Driver> {
  const crd = await client.get(kinds.CustomResourceDefinition, { name: resourceName(resource) }).catch((error) => {
    if (!isNotFound(error) && !isForbidden(error)) throw error;
  });
  const version = crd?.spec.versions.find(({ name }) => name === resource.version);
  const statusFields = valueAt(version?.schema?.openAPIV3Schema, ['properties', 'status', 'properties']);
  const readyField = ['readyReplicas', 'availableReplicas'].find((field) => valueAt(statusFields, [field]));
  const readPods = readyField === undefined ? undefined : countedPods(readyField, 'replicas');
  return customScaleDriver(version?.subresources?.scale?.specReplicasPath, readPods);
}

function notServed({ kind, group }: TargetType): Error {
  const message = `The cluster does not serve ${kind} in ${group || 'v1'}. Check the apiVersion, or install its CRD.`;
  return new ApiError({ code: 404, reason: 'KindNotServed', message });
}

export function asError(error: unknown): Error {
  return error instanceof Error ? error : new Error(messageOf(error));
}
