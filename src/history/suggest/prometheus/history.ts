import { formatInstant, type Instant, SECOND } from '../../../scaling/time/index.js';
import type { Load } from '../load.js';
import { type Answer, PrometheusClient } from './client.js';
import type { Endpoint } from './endpoint.js';

interface HistoryQuery {
  readonly query: string;
  readonly from: Instant;
  /** Not included. */
  readonly to: Instant;
  readonly step: number;
  readonly allowPartial?: boolean | undefined;
}

export type PrometheusNote =
  { readonly type: 'NotANumber'; readonly count: number } | { readonly type: 'Partial'; readonly warning: string };

interface PrometheusLoad {
  /** Empty if the query matches nothing. */
  readonly load: Load;
  readonly notes: readonly PrometheusNote[];
}

/** Prometheus refuses more than 11,001 in one request. */
const MAX_POINTS = 10_000;
const MAX_SERIES_NAMED = 3;

/** It has one series for each cluster, so that a store for several is refused and not mixed up. */
export function desiredReplicasQuery(namespace: string, hpaName: string): string {
  // PromQL reads every escape of a JSON string in the same way, so a name cannot end its string.
  const labels = `namespace=${JSON.stringify(namespace)},horizontalpodautoscaler=${JSON.stringify(hpaName)}`;
  return `max by (cluster) (kube_horizontalpodautoscaler_status_desired_replicas{${labels}})`;
}

export async function readPrometheus(endpoint: Endpoint, query: HistoryQuery): Promise<PrometheusLoad> {
  const client = new PrometheusClient(endpoint);
  const load = { times: [] as Instant[], values: [] as number[] };
  const [names, warnings] = [new Set<string>(), new Set<string>()];
  let notNumbers = 0;
  try {
    for (const parameters of chunksOf(query)) {
      const answer = await client.queryRange(parameters);
      for (const { metric } of answer.series) names.add(nameOf(metric));
      if (names.size > 1) throw severalSeries([...names]);
      for (const warning of warningsIn(answer, query.allowPartial)) warnings.add(warning);
      for (const [seconds, text] of answer.series[0]?.values ?? []) {
        const [time, value] = [Math.round(seconds * SECOND), Number(text)];
        if (value < 0)
          throw new Error(`The query gives ${value} at ${formatInstant(time)}. A load cannot be below zero.`);
        if (!Number.isFinite(value)) notNumbers++;
        // A caching frontend may widen a range, and so repeat the end of the chunk before.
        else if (time > (load.times.at(-1) ?? -Infinity)) {
          load.times.push(time);
          load.values.push(value);
        }
      }
    }
  } finally {
    await client.close();
  }
  const notes = [...warnings].map((warning): PrometheusNote => ({ type: 'Partial', warning }));
  if (notNumbers > 0) notes.push({ type: 'NotANumber', count: notNumbers });
  return { load, notes };
}

/** Times are multiples of the step, so that two runs see the same samples. Both ends of a request are included. */
function* chunksOf({ query, from, to, step, allowPartial }: HistoryQuery): Iterable<Record<string, string>> {
  const last = Math.ceil(to / step) * step - step;
  for (let start = Math.ceil(from / step) * step; start <= last; start += MAX_POINTS * step) {
    yield {
      query,
      start: String(start / SECOND),
      end: String(Math.min(start + (MAX_POINTS - 1) * step, last) / SECOND),
      step: String(step / SECOND),
      // These are for Thanos and VictoriaMetrics. Prometheus ignores them.
      max_source_resolution: 'auto',
      ...(!allowPartial && { partial_response: 'false', deny_partial_response: '1' }),
    };
  }
}

/** A warning is Prometheus's only sign of a partial answer, and nothing but its wording tells it from a harmless one. */
function warningsIn({ warnings, isPartial }: Answer, allowPartial = false): readonly string[] {
  const all = isPartial ? ['some storage did not answer', ...warnings] : warnings;
  if (all.length === 0 || allowPartial) return all;
  throw new Error(`The answer may be partial: ${all[0]}. Try again, or add --allow-partial to use it as it is.`);
}

function nameOf({ __name__: name = '', ...labels }: Readonly<Record<string, string>>): string {
  const pairs = Object.entries(labels).map(([label, value]) => `${label}=${JSON.stringify(value)}`);
  return `${name}{${pairs.sort().join(',')}}`.replace(/\p{Cc}/gu, ' ');
}

function severalSeries(names: readonly string[]): Error {
  const shown = names.slice(0, MAX_SERIES_NAMED).join(', ') + (names.length > MAX_SERIES_NAMED ? ', …' : '');
  const fix = 'Give a --query that adds them up with sum(…), or that picks one by its labels.';
  return new Error(`The query gives ${names.length} series, and one is needed: ${shown}. ${fix}`);
}
