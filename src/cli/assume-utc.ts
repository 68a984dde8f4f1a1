import { type Client, isConflict, type Kind, kinds, type ObjectRef } from '../kube/index.js';
import type { Manager } from '../runtime/index.js';
import { CronHPA, Scaler } from '../scaling/schedules/index.js';
import type { ServiceFlags } from './flags.js';

/** On the operator's Lease: the namespaces that have passed the check, with commas between them. */
const CHECKED_ANNOTATION = 'tidewheel.dev/assumes-utc-in';
const EVERY_NAMESPACE = '*';
const MAX_ATTEMPTS = 5;

/**
 * Makes UTC the zone of Scalers and CronHPAs that name none, unless some have run in another zone so far. The chart
 * makes the same check, but only Helm itself lets a chart read the cluster.
 *
 * The check must never keep a running operator from restarting, whatever a tenant writes into a status. So each
 * namespace is checked once, when the operator first takes it on. What cannot be read is skipped, and the operator's
 * own watches then report it.
 */
export async function assumeUtc(manager: Manager, flags: ServiceFlags & { dryRun?: boolean }): Promise<void> {
  process.env.TZ = 'UTC';
  const { client, log } = manager;
  const unreadable = (err: unknown): 'unreadable' => {
    log.debug({ err }, 'Could not check for objects that name no zone');
    return 'unreadable';
  };
  const ref = { namespace: flags.leaderElectionNamespace ?? client.config.namespace, name: 'tidewheel' };
  const lease = await client.find(kinds.Lease, ref, { signal: AbortSignal.timeout(10_000) }).catch(unreadable);
  if (lease === 'unreadable') return;
  const checked = lease?.metadata.annotations?.[CHECKED_ANNOTATION]?.split(',') ?? [];
  const isChecked = (namespace = ''): boolean => checked.includes(EVERY_NAMESPACE) || checked.includes(namespace);

  const moved: string[] = [];
  for (const namespace of (flags.namespaces ?? [undefined]).filter((each) => !isChecked(each))) {
    for (const kind of [Scaler, CronHPA] as Kind<Scaler | CronHPA>[]) {
      const objects = await client.list(kind, { namespace }).catch(unreadable);
      for (const { metadata } of objects === 'unreadable' ? [] : objects.filter(wouldMoveToUtc)) {
        if (!isChecked(metadata.namespace)) moved.push(`${kind.kind} ${metadata.namespace}/${metadata.name}`);
      }
    }
  }
  if (moved.length > 0) {
    const more = moved.length > 1 ? ` and ${moved.length - 1} more` : '';
    throw new Error(
      `Set timeZone. These objects name no zone, and would move to UTC: ${moved[0]}${more}. Give the zone of the controller that has run them so far, even if it is UTC: set the chart's timeZone, or run "kubectl --namespace ${ref.namespace} set env deployment/tidewheel TZ=Asia/Shanghai".`,
    );
  }
  if (!flags.leaderElect || flags.dryRun) return;
  manager.add(() =>
    recordChecked(client, ref, flags.namespaces?.join(',') ?? EVERY_NAMESPACE).catch((err) =>
      log.warn({ err }, 'Could not record the check for objects that name no zone, so the next start repeats it'),
    ),
  );
}

function wouldMoveToUtc({ spec, status }: Scaler | CronHPA): boolean {
  // An object with no status has never run. It may have been applied together with the operator.
  if (spec?.timeZone || !status) return false;
  // Our status always has `targets`, and lacks a zone only while the spec is invalid.
  return status.timeZone ? !['UTC', 'Etc/UTC'].includes(status.timeZone) : status.targets === undefined;
}

/** Runs once this replica leads. The account may update its Lease but not patch it, so a renewal can come between. */
async function recordChecked(client: Client, ref: ObjectRef, namespaces: string): Promise<void> {
  for (let attempt = 1; ; attempt++) {
    const lease = await client.get(kinds.Lease, ref);
    if (lease.metadata.annotations?.[CHECKED_ANNOTATION] === namespaces) return;
    const annotations = { ...lease.metadata.annotations, [CHECKED_ANNOTATION]: namespaces };
    try {
      await client.update(kinds.Lease, { ...lease, metadata: { ...lease.metadata, annotations } });
      return;
    } catch (error) {
      if (attempt === MAX_ATTEMPTS || !isConflict(error)) throw error;
    }
  }
}
