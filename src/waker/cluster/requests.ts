import { type Client, kinds } from '../../kube/index.js';
import { type Clock, keyOf, type Logger } from '../../runtime/index.js';
import { WakeRecord } from '../../scaling/schedules/index.js';
import { formatInstant, SECOND } from '../../scaling/time/index.js';
import { type Coverage, isDueToSleep, isPodOf } from './coverage.js';

/** A pod's address may pass to another pod, so an answer is used only this long. */
const CALLER_MEMORY_MS = 5000;
const MAX_CALLERS = 1000;
/** After a failed write, the next one waits this long. A caller that is still held asks again. */
const RETRY_MS = 1000;

type PodLabels = Record<string, string> | undefined;

interface RequestIO {
  readonly client: Pick<Client, 'list' | 'patchStatus'>;
  readonly clock: Clock;
  readonly log: Logger;
}

/** Writes into a WakeRecord's status that a request has come. The operator decides what follows from that. */
export class RequestRecorder {
  readonly #io: RequestIO;
  readonly #onRecorded: () => void;
  /** The records that are being written, by key. */
  readonly #writing = new Set<string>();
  /** The labels of each recent caller's pod, by `namespace/address`. */
  readonly #callers = new Map<string, Promise<PodLabels>>();

  constructor(io: RequestIO, onRecorded: () => void) {
    this.#io = io;
    this.#onRecorded = onRecorded;
  }

  /** It never rejects, and makes at most two writes in each `for`, however many requests come. */
  async record({ record, workloads }: Coverage, service: string, caller: string): Promise<void> {
    const { client, clock, log } = this.#io;
    const key = keyOf(record.metadata);
    const age = clock.now() - Date.parse(record.status?.lastRequest?.at ?? '');
    const isRecent = age >= 0 && age < ((record.spec.request?.forSeconds ?? 0) * SECOND) / 2;
    const isAwake = workloads.every((each) => each.state === 'awake' && !each.sleepsSoon);
    if (isRecent || isAwake || this.#writing.has(key)) return;
    if ((await this.#isOwnPod(record, caller)) || this.#writing.has(key)) return;

    this.#writing.add(key);
    // Rounding down keeps the time from being ahead of the operator's clock.
    const at = formatInstant(Math.floor(clock.now() / SECOND) * SECOND);
    try {
      await client.patchStatus(WakeRecord, record.metadata, { lastRequest: { at, subject: `Service/${service}` } });
      this.#writing.delete(key);
      this.#onRecorded();
      log.info({ namespace: record.metadata.namespace, service, caller }, 'Recorded a request');
    } catch (err) {
      log.warn({ key, err }, 'A request was not recorded');
      setTimeout(() => this.#writing.delete(key), RETRY_MS).unref();
    }
  }

  /** An app's calls to its own database are no sign of a user. If they counted, it would never sleep again. */
  async #isOwnPod({ metadata: { namespace }, spec }: WakeRecord, caller: string): Promise<boolean> {
    const labels = await this.#podAt(namespace, caller);
    return labels !== undefined && spec.workloads.some((each) => isDueToSleep(each) && isPodOf(each, labels));
  }

  /** If that cannot be told, the caller counts as a user. */
  #podAt(namespace: string | undefined, address: string): Promise<PodLabels> | undefined {
    const key = `${namespace}/${address}`;
    if (this.#callers.has(key) || this.#callers.size >= MAX_CALLERS) return this.#callers.get(key);
    const fieldSelector = `status.podIP=${address},status.phase!=Succeeded,status.phase!=Failed`;
    const labels = this.#io.client
      .list(kinds.Pod, { namespace, fieldSelector, metadataOnly: true, timeoutMs: 2000 })
      .then(
        ([pod]) => pod?.metadata.labels,
        () => undefined,
      );
    this.#callers.set(key, labels);
    setTimeout(() => this.#callers.delete(key), CALLER_MEMORY_MS).unref();
    return labels;
  }
}
