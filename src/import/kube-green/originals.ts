// kube-green keeps originals in a Secret. The operator reads no Secret, so they are copied to the workloads themselves.

import * as z from 'zod';
import { untilSettled } from '../../inspect/restore/scope.js';
import { type Client, kinds, messageOf } from '../../kube/index.js';
import {
  discoverKind,
  type FreshObject,
  formatImportedOriginal,
  IMPORTED_ORIGINAL,
  parseLastApplied,
  readObject,
  type ServedKind,
  sizeManagers,
} from '../../scaling/drivers/index.js';
import {
  describeTarget,
  isAsleepUnderKubeGreen,
  KUBE_GREEN_MANAGER,
  type ObservedObject,
  replicasOf,
} from '../../scaling/engine/index.js';
import type { CarryOver } from '../conversion.js';
import type { Findings, Report } from '../finding.js';
import { type PeerObject, subjectOf } from '../objects/peer-object.js';
import { ownSizeOf } from '../objects/workloads.js';

/** A SleepInfo that is imported, and the workloads that it acts on. */
export interface Sleeper {
  readonly info: PeerObject;
  readonly workloads: readonly ObservedObject[];
}

/** By `Kind.group`, and then by name: the merge patch that wakes the object. */
type WakePatches = Readonly<Record<string, Readonly<Record<string, string>> | undefined>>;

const wakePatches = z.record(z.string(), z.record(z.string(), z.string())).nullable();
const olderEntries = z
  .array(z.object({ name: z.string(), replicas: z.int().optional(), suspend: z.boolean().optional() }))
  .nullable();

/** `imported` has the namespaces that an earlier import has finished. */
export async function findOriginals(
  client: Client,
  sleepers: readonly Sleeper[],
  imported: ReadonlySet<string | undefined>,
  findings: Findings,
): Promise<CarryOver[]> {
  const saved = new Map<string, { workload: ObservedObject; patch: string | undefined; secret: string }>();
  for (const { info, workloads } of sleepers) {
    const asleep = workloads.filter((workload) => replicasOf(ownSizeOf(workload)) === 0);
    if (asleep.length === 0) continue;
    const secret = `sleepinfo-${info.metadata.name}`;
    const patches = await readSecret(client, info, secret);
    for (const workload of asleep) {
      const { type, name } = workload;
      const ofKind = patches[`${type.kind}.${type.group}`] ?? {};
      const patch = Object.hasOwn(ofKind, name) ? ofKind[name] : saved.get(describeTarget(workload))?.patch;
      saved.set(describeTarget(workload), { workload, patch, secret });
    }
  }
  return [...saved].flatMap(([subject, { workload, patch, secret }]) => {
    if (patch !== undefined)
      return () => carryOver(client, workload, patch, imported.has(workload.namespace), findings.about(subject));
    if (isAsleepUnderKubeGreen(workload)) findings.add({ reason: 'OriginalMissing', subject, detail: secret });
    return [];
  });
}

async function readSecret(client: Client, info: PeerObject, name: string): Promise<WakePatches> {
  try {
    const { data = {} } = (await client.find(kinds.Secret, { namespace: info.metadata.namespace, name })) ?? {};
    const read = <T>(key: string, schema: z.ZodType<T>): T => {
      const parsed = schema.safeParse(JSON.parse(Buffer.from(data[key] ?? '', 'base64').toString() || 'null'));
      if (parsed.success) return parsed.data;
      throw new Error(`Its key ${key} is not as kube-green writes it.`);
    };
    const older = (key: string): Record<string, string> =>
      Object.fromEntries((read(key, olderEntries) ?? []).map(({ name, ...spec }) => [name, JSON.stringify({ spec })]));
    return {
      'Deployment.apps': older('deployment-replicas'),
      'CronJob.batch': older('cronjobs-info'),
      ...read('original-resource-info', wakePatches),
    };
  } catch (error) {
    const sizes = `The sizes of the sleeping workloads of ${subjectOf(info)} are in the Secret ${name}`;
    throw new Error(`${sizes}, which cannot be read, so nothing was written. ${messageOf(error)}`);
  }
}

/** Returns what it has done, if anything was left to do. */
async function carryOver(
  client: Client,
  ref: ObservedObject,
  patch: string,
  isRepeat: boolean,
  report: Report,
): Promise<string | undefined> {
  const kind = await discoverKind(client, ref.type);
  let done: string | undefined;
  await untilSettled(describeTarget(ref), async () => {
    const fresh = await readObject(client, kind, ref);
    const original = fresh && originalToCarry(kind, fresh, patch);
    if (!original) return false;
    // A Secret goes stale once kube-green is stopped. After the first import, a zero that another has set is the owner's.
    if (isRepeat && original.setBy !== KUBE_GREEN_MANAGER) {
      report({ reason: 'StoppedSinceImport', detail: String(original.replicas) });
      return false;
    }
    const annotations = { [IMPORTED_ORIGINAL]: formatImportedOriginal(original.replicas, original.setBy) };
    const metadata = { resourceVersion: fresh.observed.resourceVersion, annotations };
    await client.patch(kind.resource, ref, { metadata }, { metadataOnly: true });
    done = `${describeTarget(ref)} will wake${fresh.observed.size.type === 'switch' ? '' : ` at ${original.replicas}`}`;
    return false;
  });
  return done;
}

function originalToCarry(
  { driver }: ServedKind,
  { stored, observed }: FreshObject,
  patch: string,
): { replicas: number; setBy: string | undefined } | undefined {
  const managers = sizeManagers(stored, driver);
  const setBy = managers.find((manager) => manager === KUBE_GREEN_MANAGER) ?? managers[0];
  if (replicasOf(observed.size) !== 0 || replicasOf(ownSizeOf(observed)) !== 0) return undefined;
  const wakePatch = parseLastApplied(patch);
  if (!wakePatch)
    throw new Error(`${describeTarget(observed)}: its entry in kube-green’s Secret is not JSON. Set its size by hand.`);
  const replicas = replicasOf(driver.readSize({ metadata: { name: observed.name }, ...wakePatch })) ?? 1;
  return replicas > 0 ? { replicas, setBy } : undefined;
}
