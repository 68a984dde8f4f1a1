// The order of the writes is what makes it safe to stop between any two, and to run again:
//
// 1. Everything is read and checked first, so a refusal changes nothing.
// 2. Originals that the operator cannot read are copied into annotations. These do nothing while no schedule reaches the
//    workload, and the old tool keeps its own copy.
// 3. The schedules are written, and fallbacks last, once their exceptions are in place.
//
// The operator then moves each annotation into hold labels, in one write, as it first holds the workload.

import { createHash } from 'node:crypto';
import { tryEach } from '../inspect/restore/scope.js';
import { type Client, isKindNotServed, type Kind, type KubeObject, messageOf } from '../kube/index.js';
import { isRecord, SCHEDULE_KINDS } from '../scaling/schedules/index.js';
import type { Conversion, Manifest } from './conversion.js';
import type { Findings } from './finding.js';
import { subjectOf } from './objects/peer-object.js';

/** On a schedule that `--apply` wrote: the tool, and a hash that tells whether someone has edited the spec since. */
const IMPORTED_ANNOTATION = 'tidewheel.dev/imported';

const FIELD_MANAGER = 'tidewheel-import';

type Stored = KubeObject & { spec?: unknown };

export interface Applying extends Pick<Conversion, 'findOriginals'> {
  readonly tool: string;
  readonly manifests: readonly Manifest[];
  readonly findings: Findings;
  /** Told of each thing that has been done. */
  readonly onProgress: (line: string) => void;
}

export async function applyImport(
  base: Client,
  { tool, manifests, findOriginals, findings, onProgress }: Applying,
): Promise<void> {
  const client = base.with({ fieldManager: FIELD_MANAGER });
  const stored = await listStored(client, manifests);
  const markOf = (spec: unknown): string => `${tool}/${hashOf(spec)}`;
  const isOurs = ({ metadata, spec }: Stored): boolean => metadata.annotations?.[IMPORTED_ANNOTATION] === markOf(spec);

  const steps = manifests.map((manifest) => {
    const before = stored.get(subjectOf(manifest));
    const isDone =
      before !== undefined && !before.metadata.deletionTimestamp && hashOf(before.spec) === hashOf(manifest.spec);
    return { manifest, before, isDone };
  });
  const taken = steps.filter(
    ({ before, isDone }) => before && !isDone && (!isOurs(before) || before.metadata.deletionTimestamp),
  );
  if (taken.length > 0) {
    const names = taken.map(({ manifest }) => subjectOf(manifest)).join('\n');
    throw new Error(
      `Nothing was written. These exist, and were made by someone else, were edited since their import, or are being deleted. Delete them, or import without --apply and rename the schedules:\n${names}`,
    );
  }
  reportEarlierImports(tool, stored, manifests, findings);
  const imported = new Set(
    steps.flatMap(({ manifest, before }) => (before ? placedTargets(manifest).map(({ namespace }) => namespace) : [])),
  );
  const carryOvers = (await findOriginals?.(client, imported)) ?? [];

  await allOrThrow(carryOvers, async (carryOver) => {
    const done = await carryOver();
    if (done) onProgress(done);
  });
  // A target that moves to a new schedule is named by that before it leaves the old one, so it does not wake in between.
  const turnOf = ({ manifest, before }: (typeof steps)[number]): number =>
    ('fallback' in manifest.spec ? 2 : 0) + (before ? 1 : 0);
  for (const turn of [0, 1, 2, 3]) {
    await allOrThrow(
      steps.filter((step) => turnOf(step) === turn),
      async ({ manifest, before, isDone }) => {
        if (!isDone) await write(client, manifest, before, markOf(manifest.spec));
        onProgress(`${subjectOf(manifest)} ${isDone ? 'unchanged' : before ? 'updated' : 'created'}`);
      },
    );
  }
}

async function allOrThrow<T>(items: readonly T[], act: (item: T) => Promise<void>): Promise<void> {
  const { failures } = await tryEach(items, act);
  if (failures.length > 0)
    throw new Error(
      `The import is unfinished. Leave the old tool as it is, and run this again.\n${failures.join('\n')}`,
    );
}

function kindOf({ kind }: Manifest): Kind<Stored> {
  return SCHEDULE_KINDS[kind];
}

/** The schedules that exist in the namespaces to be written, by their subject. */
async function listStored(client: Client, manifests: readonly Manifest[]): Promise<Map<string, Stored>> {
  const places = new Map(manifests.map((manifest) => [`${manifest.kind}/${manifest.metadata.namespace}`, manifest]));
  const { items, failures } = await tryEach([...places.values()], async (manifest) => {
    const { kind, metadata } = manifest;
    const found = await client.list(kindOf(manifest), { namespace: metadata.namespace }).catch((error) => {
      throw isKindNotServed(error) ? new Error(`The cluster has no ${kind}. Install Tidewheel first.`) : error;
    });
    return found.map(
      (each) => [subjectOf({ kind, metadata: { ...metadata, name: each.metadata.name } }), each] as const,
    );
  });
  if (failures.length > 0) throw new Error(`Nothing was written. ${[...new Set(failures)].join('\n')}`);
  return new Map(items.flat());
}

/** An update carries the version that was checked, so it cannot overwrite an edit that came in between. */
async function write(client: Client, manifest: Manifest, before: Stored | undefined, mark: string): Promise<void> {
  const annotations = { ...before?.metadata.annotations, [IMPORTED_ANNOTATION]: mark };
  const object: Stored = {
    ...manifest,
    metadata: { ...before?.metadata, ...manifest.metadata, annotations },
  } as Stored;
  try {
    await (before ? client.update(kindOf(manifest), object) : client.create(kindOf(manifest), object));
  } catch (error) {
    throw new Error(`${subjectOf(manifest)}: ${messageOf(error)}`);
  }
}

/** A schedule's name may follow its hours, so one from before a change of the hours is not replaced. */
function reportEarlierImports(
  tool: string,
  stored: ReadonlyMap<string, Stored>,
  manifests: readonly Manifest[],
  findings: Findings,
): void {
  const current = new Set(manifests.map(subjectOf));
  const holders = new Map(
    manifests.flatMap((each) => placedTargets(each).map((target) => [hashOf(target), subjectOf(each)])),
  );
  for (const [subject, schedule] of stored) {
    if (current.has(subject) || !schedule.metadata.annotations?.[IMPORTED_ANNOTATION]?.startsWith(`${tool}/`)) continue;
    const [detail] = placedTargets(schedule).flatMap((target) => holders.get(hashOf(target)) ?? []);
    if (detail) findings.add({ reason: 'EarlierImport', subject, detail });
  }
}

/** A schedule's targets, each with its namespace. */
function placedTargets({
  metadata: { namespace = '' },
  spec,
}: {
  metadata: { namespace?: string };
  spec?: unknown;
}): { namespace: string }[] {
  const targets: unknown[] = isRecord(spec) && Array.isArray(spec.targets) ? spec.targets : [];
  return targets.filter(isRecord).map((target) => ({ namespace, ...target }));
}

/** The server returns fields in an order of its own. */
function hashOf(value: unknown): string {
  const sorted = (_: string, each: unknown): unknown =>
    isRecord(each) ? Object.fromEntries(Object.entries(each).sort(([a], [b]) => (a < b ? -1 : 1))) : each;
  return createHash('sha256')
    .update(JSON.stringify(value ?? null, sorted))
    .digest('hex')
    .slice(0, 16);
}
