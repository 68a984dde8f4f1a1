import type { Metrics } from '../metrics.js';
import type { QueueObserver } from '../queue/work-queue.js';

export type Outcome = 'success' | 'requeue_after' | 'error' | 'terminal';

export interface ControllerMetrics extends QueueObserver {
  started(): void;
  finished(outcome: Outcome, tookMs: number): void;
}

const RESULTS = ['success', 'requeue_after', 'error'] as const;
const buckets = [0.001, 0.005, 0.025, 0.1, 0.25, 0.5, 1, 2.5, 10, 60];

/** What each controller of a registry does before a scrape. */
const flushesByRegistry = new WeakMap<Metrics, (() => void)[]>();

/** The names and labels are controller-runtime's, so that its dashboards and alerts work unchanged. */
export function controllerMetrics(metrics: Metrics, controller: string, workers: number): ControllerMetrics {
  const flushes = flushesByRegistry.get(metrics) ?? [];
  flushesByRegistry.set(metrics, flushes);
  const collect = (): void => {
    for (const flush of flushes) flush();
  };
  const own = { controller };
  const queue = { controller, name: controller };
  const ofController = (name: string, help: string): { name: string; help: string; labelNames: string[] } => ({
    name: `controller_runtime_${name}`,
    help,
    labelNames: ['controller'],
  });
  const ofQueue: typeof ofController = (name, help) => ({
    name: `workqueue_${name}`,
    help,
    labelNames: ['controller', 'name'],
  });

  const total = metrics.counter({
    ...ofController('reconcile_total', 'Reconciles, by result.'),
    labelNames: ['controller', 'result'],
    collect,
  });
  const errors = metrics.counter(ofController('reconcile_errors_total', 'Reconciles that threw.'));
  const terminal = metrics.counter(ofController('terminal_reconcile_errors_total', 'Errors that are not retried.'));
  const time = metrics.histogram({ ...ofController('reconcile_time_seconds', 'Length of a reconcile.'), buckets });
  const active = metrics.gauge({ ...ofController('active_workers', 'Reconciles under way.'), collect });
  const depth = metrics.gauge({ ...ofQueue('depth', 'Keys that wait for a worker.'), collect });
  const adds = metrics.counter({ ...ofQueue('adds_total', 'Keys added, after deduplication.'), collect });
  const retries = metrics.counter(ofQueue('retries_total', 'Retries scheduled.'));
  const waited = metrics.histogram({ ...ofQueue('queue_duration_seconds', 'Wait for a worker.'), buckets });
  const worked = metrics.histogram({ ...ofQueue('work_duration_seconds', 'Time with a worker.'), buckets });

  metrics.gauge(ofController('max_concurrent_reconciles', 'Workers.')).set(own, workers);
  for (const counter of [errors, terminal]) counter.inc(own, 0);
  retries.inc(queue, 0);

  // These change several times for each key, and prom-client hashes the labels at each call. So they wait for a scrape.
  const counts = { active: 0, depth: 0, adds: 0, success: 0, requeue_after: 0, error: 0 };
  flushes.push(() => {
    active.set(own, counts.active);
    depth.set(queue, counts.depth);
    adds.inc(queue, counts.adds);
    for (const result of RESULTS) total.inc({ controller, result }, counts[result]);
    Object.assign(counts, { adds: 0, success: 0, requeue_after: 0, error: 0 });
  });

  return {
    added: () => counts.adds++,
    taken: (waitedMs) => waited.observe(queue, waitedMs / 1000),
    resized: (size): void => {
      counts.depth = size;
    },
    started: () => counts.active++,
    finished: (outcome, tookMs): void => {
      const result = outcome === 'terminal' ? 'error' : outcome;
      counts.active--;
      counts[result]++;
      time.observe(own, tookMs / 1000);
      worked.observe(queue, tookMs / 1000);
      if (result === 'error') errors.inc(own);
      if (outcome === 'error') retries.inc(queue);
      if (outcome === 'terminal') terminal.inc(own);
    },
  };
}
