import { type Client, isForbidden, isKindNotServed } from '../../kube/index.js';
import { parseRecordName, SavingsRecord, type SavingsStatus } from '../../scaling/schedules/index.js';
import type { Instant } from '../../scaling/time/index.js';

/** Whole UTC days. */
export interface Period {
  readonly from: Instant;
  /** Not included. */
  readonly to: Instant;
}

export interface DayRecord {
  readonly name: string;
  readonly day: Instant;
  /** Absent for an operator that has the whole cluster. */
  readonly recorder: string | undefined;
  readonly status: SavingsStatus;
}

/** A record may have half a megabyte, so only these few are in memory at a time. */
const READ_TOGETHER = 8;

/** The records of a period in the order of their days, after each operator's last earlier one, whose gap may reach into it. */
export async function* readRecords(client: Client, { from, to }: Period): AsyncGenerator<DayRecord> {
  const listed = await client.list(SavingsRecord, { metadataOnly: true }).catch(explain);
  const all = listed
    .flatMap(({ metadata: { name } }) => {
      const parsed = parseRecordName(name);
      return parsed && parsed.day < to ? { name, ...parsed } : [];
    })
    .sort((a, b) => a.day - b.day);
  const lastEarlier = new Map(all.filter(({ day }) => day < from).map((each) => [each.recorder, each]));
  const wanted = all.filter((each) => each.day >= from || lastEarlier.get(each.recorder) === each);
  for (let start = 0; start < wanted.length; start += READ_TOGETHER) {
    const reads = wanted.slice(start, start + READ_TOGETHER).map(async (each) => {
      const record = await client.find(SavingsRecord, { name: each.name }).catch(explain);
      return record?.status ? { ...each, status: record.status } : [];
    });
    yield* (await Promise.all(reads)).flat();
  }
}

function explain(cause: unknown): never {
  if (isKindNotServed(cause)) {
    const fix = 'Upgrade the chart, or run "tidewheel crds | kubectl apply -f -".';
    throw new Error(`The cluster has no SavingsRecord CRD, so nothing has been recorded. ${fix}`, { cause });
  }
  if (isForbidden(cause)) {
    const fix = 'Ask an admin to add your group to the chart’s savings.readers.';
    throw new Error(`You may not read SavingsRecords, which name every namespace. ${fix}`, { cause });
  }
  throw cause;
}
