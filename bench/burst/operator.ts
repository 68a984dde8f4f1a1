import { waitFor } from './waiting.js';

/** Longer than any gap between two requests of an operator that still has work to do. */
const QUIET_MS = 300;

/** A running `tidewheel run`, in a local process or in a pod. */
export interface Operator {
  readonly pid: number;
  /** The body of one of its HTTP endpoints, or undefined while that does not answer with a 200. */
  get(path: '/readyz' | '/metrics'): Promise<string | undefined>;
  /** Called with the instant of its burst, as soon as the burst is over. It may return more figures, by their labels. */
  afterBurst?(instant: number): Record<string, number>;
  stop(): Promise<void>;
}

/** One reading of an operator's /metrics. */
export class Metrics {
  readonly #lines: readonly string[];

  constructor(text: string) {
    this.#lines = text.split('\n');
  }

  static async of(operator: Operator): Promise<Metrics> {
    return new Metrics(await waitFor('the operator’s metrics', 100, () => operator.get('/metrics')));
  }

  /** How many of its requests have been answered, among those whose labels match. */
  requests(labels: RegExp): number {
    return this.#values(/^rest_client_requests_total\{/, labels).reduce((sum, value) => sum + value, 0);
  }

  /** Lease renewals are PUTs, and are left out. */
  get writes(): number {
    return this.requests(/method="(PATCH|POST)"/);
  }

  get rejections(): number {
    return this.requests(/code="429"/);
  }

  /** Whether it has a key in a queue, is reconciling one, or has yet to take the Lease. */
  get busy(): boolean {
    return (
      this.#values(/^(workqueue_depth|controller_runtime_active_workers)\{/).some((value) => value > 0) ||
      this.#values(/^leader_election_master_status\{/).includes(0)
    );
  }

  #values(...patterns: RegExp[]): number[] {
    return this.#lines
      .filter((line) => patterns.every((pattern) => pattern.test(line)))
      .map((line) => Number(line.slice(line.lastIndexOf(' '))));
  }
}

export async function waitUntilReady(operator: Operator): Promise<void> {
  await waitFor('the operator to be ready', 50, async () => (await operator.get('/readyz')) !== undefined);
}

/** Resolves once the operator is ready, has no work, and has made no request for `quietMs`, Lease renewals aside. */
export async function waitUntilIdle(operator: Operator, quietMs = QUIET_MS): Promise<Metrics> {
  await waitUntilReady(operator);
  let before: number | undefined;
  return waitFor('the operator to be idle', quietMs, async () => {
    const metrics = await Metrics.of(operator);
    const requests = metrics.busy ? undefined : metrics.requests(/method="(GET|PATCH|POST)"/);
    const unchanged = requests !== undefined && requests === before;
    before = requests;
    return unchanged && metrics;
  });
}
