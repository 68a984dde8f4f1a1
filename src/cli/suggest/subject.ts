// Finds the workload and the Calendar that the flags name.

import {
  calendarInCluster,
  calendarInFile,
  type NamedCalendar,
  type Target,
  targetIn,
  targetNamed,
} from '../../history/suggest/index.js';
import { readInput, resolveTarget, snapshotOfCluster } from '../../inspect/index.js';
import { ConfigError, ConnectionError } from '../../kube/index.js';
import { describeTarget } from '../../scaling/engine/index.js';
import { withClient } from '../inspect/context.js';
import { printNotes } from '../inspect/text.js';
import type { SuggestFlags } from './flags.js';

export async function findTarget(text: string, flags: SuggestFlags): Promise<Target> {
  if (flags.filename !== undefined) return targetNamed(text, flags.namespace);
  try {
    return await withClient(flags, async (client, namespace) => {
      const ref = await resolveTarget(client, text, namespace);
      const snapshot = await snapshotOfCluster(client, { now: Date.now(), namespace: ref.namespace, type: ref.type });
      const target = targetIn(snapshot, ref);
      if (!target) throw new Error(`${describeTarget(ref)} is not found. Check the name and the namespace.`);
      return target;
    });
  } catch (error) {
    // With a query, the cluster only tells whether there is an HPA. Under one, `replicas` is a floor too.
    const isOptional = flags.query !== undefined && flags.kubeconfig === undefined && flags.context === undefined;
    if (!isOptional || !(error instanceof ConfigError || error instanceof ConnectionError)) throw error;
    printNotes([`The cluster cannot be read, so the workload is taken to have no HPA. ${error.message}`], 'warning: ');
    return targetNamed(text, flags.namespace);
  }
}

export async function findCalendar(flags: SuggestFlags): Promise<NamedCalendar | undefined> {
  const { calendar } = flags;
  if (calendar === undefined) return undefined;
  if (/^-$|[/\\]|\.(?:ya?ml|json)$/i.test(calendar)) return calendarInFile(await readInput(calendar));
  return withClient(flags, async (client, namespace) =>
    calendarInCluster(await snapshotOfCluster(client, { now: Date.now(), namespace }), calendar),
  );
}
