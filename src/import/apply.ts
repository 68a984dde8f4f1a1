// The order of the writes is what makes it safe to stop between any two, and to run again:
//
// 1. Everything is read and checked first, so a refusal changes nothing.
// 2. Originals that the operator cannot read are copied into annotations. These do nothing while no schedule reaches the
//    workload, and the old tool keeps its own copy.
// 3. The schedules are written, and fallbacks last, once their exceptions are in place.
//
// The operator then moves each annotation into hold labels, in one write, as it first holds the workload.

import { tryEach } from '../inspect/restore/scope.js';
import { type Client, isKindNotServed, type Kind, messageOf } from '../kube/index.js';
import { SCHEDULE_KINDS } from '../scaling/schedules/index.js';
import { type Change, changesFor, importedNamespaces, type Stored } from './changes.js';
import type { Conversion, Manifest } from './conversion.js';
import type { Findings } from './finding.js';
import { subjectOf } from './objects/peer-object.js';

const FIELD_MANAGER = 'tidewheel-import';

export interface Applying extends Pick<Conversion, 'findOriginals'> {
  readonly tool: string;
  readonly manifests: readonly Manifest[];
  readonly findings: Findings;
  /** Set if the cluster was read, and not files: the one `namespace` or else all, and where the schedules go. */
  readonly read?:
    | { readonly namespace?: string | undefined; readonly scheduleNamespace?: string | undefined }
    | undefined;
  /** Told of each thing that has been done. */
  readonly onProgress: (line: string) => void;
}

export async function applyImport(
  base: Client,
  { tool, manifests, findOriginals, findings, read, onProgress }: Applying,
): Promise<void> {
  const client = base.with({ fieldManager: FIELD_MANAGER });
  const places: Place[] = manifests.map(({ kind, metadata }) => ({ kind, namespace: metadata.namespace }));
  // An earlier import may have left schedules where this one has none to write.
  if (read) places.push({ kind: 'ScalingSchedule', namespace: read.scheduleNamespace ?? read.namespace });
  const stored = await listStored(client, places);
  const wasRead = (namespace: string | undefined): boolean =>
    Boolean(read) && namespace === (read?.namespace ?? namespace);
  const changes = changesFor(tool, manifests, stored, findings, wasRead);
  const refused = changes.filter(({ type }) => type === 'refused').map(({ manifest }) => subjectOf(manifest));
  if (refused.length > 0) {
    throw new Error(
      `Nothing was written, since these names are taken. Each was made by someone else, has been edited, has other targets with other hours, or is being deleted. Import without --apply, and rename or merge the schedules.\n${refused.join('\n')}`,
    );
  }
  const carryOvers = (await findOriginals?.(client, importedNamespaces(tool, stored))) ?? [];

  await allOrThrow(carryOvers, async (carryOver) => {
    const done = await carryOver();
    if (done) onProgress(done);
  });
  // A target that moves to a new schedule is named by that before it leaves the old one, so it does not wake in between.
  const turnOf = ({ type, manifest }: Change): number =>
    ('fallback' in manifest.spec ? 2 : 0) + (type === 'created' ? 0 : 1);
  for (const turn of [0, 1, 2, 3]) {
    await allOrThrow(
      changes.filter((change) => turnOf(change) === turn),
      async (change) => {
        await write(client, change);
        onProgress(`${subjectOf(change.manifest)} ${change.type}`);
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

function kindOf({ kind }: Pick<Manifest, 'kind'>): Kind<Stored> {
  return SCHEDULE_KINDS[kind];
}

/** One kind of schedule, in one namespace or in all. */
interface Place {
  readonly kind: Manifest['kind'];
  readonly namespace: string | undefined;
}

/** The schedules that exist, by their subject. */
async function listStored(client: Client, places: readonly Place[]): Promise<Map<string, Stored>> {
  const distinct = new Map(places.map((place) => [`${place.kind}/${place.namespace}`, place]));
  const { items, failures } = await tryEach([...distinct.values()], async ({ kind, namespace }) => {
    const found = await client.list(kindOf({ kind }), { namespace }).catch((error) => {
      throw isKindNotServed(error) ? new Error(`The cluster has no ${kind}. Install Tidewheel first.`) : error;
    });
    return found.map((each) => [subjectOf({ kind, metadata: { namespace: '', ...each.metadata } }), each] as const);
  });
  if (failures.length > 0) throw new Error(`Nothing was written. ${[...new Set(failures)].join('\n')}`);
  return new Map(items.flat());
}

async function write(client: Client, { type, manifest, object }: Change): Promise<void> {
  try {
    if (type === 'created') await client.create(kindOf(manifest), object);
    if (type === 'updated') await client.update(kindOf(manifest), object);
  } catch (error) {
    throw new Error(`${subjectOf(manifest)}: ${messageOf(error)}`);
  }
}
