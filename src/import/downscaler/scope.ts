import { TimeError } from '../../scaling/time/index.js';
import { LeftOut, type Report } from '../finding.js';
import { type Grammar, parseTimeSpec, type TimeSpec } from './time-spec.js';

export const PREFIX = 'downscaler/';

/** The four keys that say when to sleep. */
export const HOUR_KEYS = ['uptime', 'downtime', 'upscale-period', 'downscale-period'] as const;

/** One place that has settings: a workload, its Namespace, the downscaler's flags or its variables. */
export interface Scope {
  /** By the annotation's key, without its prefix. */
  readonly values: ReadonlyMap<string, string>;
  /** What a key is called in this place. */
  readonly fieldOf: (key: string) => string;
  readonly report: Report;
}

/** From the most specific to the least. */
export type Scopes = readonly [workload: Scope, namespace: Scope, flags: Scope, env: Scope];

/** What a downscaler's settings come to for one workload. */
export interface Rules {
  /** All that `isAwake` asks about. */
  readonly specs: readonly (TimeSpec | undefined)[];
  /** Undefined while the downscaler leaves the workload as it is. */
  readonly isAwake: (matches: (spec: TimeSpec | undefined) => boolean) => boolean | undefined;
  readonly downtimeReplicas: number;
}

/** A setting that the downscaler cannot use has been reported on its own scope. It skips the workload, and so do we. */
export class Skipped extends Error {}

/** What `parse` makes of the key in the first of the scopes that has it. */
export function firstValue<T>(
  scopes: readonly Scope[],
  key: string,
  parse: (text: string, report: Report) => T,
): T | undefined {
  const scope = scopes.find(({ values }) => values.has(key));
  const value = scope?.values.get(key);
  if (!scope || value === undefined) return undefined;
  const field = scope.fieldOf(key);
  try {
    return parse(value, (remark) => scope.report({ field, value, ...remark }));
  } catch (error) {
    if (!(error instanceof TimeError || error instanceof LeftOut)) throw error;
    scope.report({
      field,
      value,
      ...(error instanceof LeftOut ? error.remark : { reason: 'Unreadable', detail: error.message }),
    });
    throw new Skipped();
  }
}

export function firstSpec(scopes: readonly Scope[], key: string, grammar: Grammar): TimeSpec | undefined {
  return firstValue(scopes, key, (text, report) => parseTimeSpec(text, grammar, report));
}

export function parseReplicas(text: string): number {
  if (/^\d{1,9}$/.test(text.trim())) return Number(text);
  throw new LeftOut({ reason: 'Unreadable', detail: 'It is not a number of replicas.' });
}

/** Inside just one of the two periods that one decides. Otherwise nothing is done. */
export function byPeriods(inUpscale: boolean, inDownscale: boolean): boolean | undefined {
  return inUpscale === inDownscale ? undefined : inUpscale;
}
