// What every tool's converter is given, and what it returns.

import type { Client } from '../kube/index.js';
import type { CronHPA, ScalingSchedule } from '../scaling/schedules/index.js';
import type { Instant, Zone } from '../scaling/time/index.js';
import type { Findings } from './finding.js';
import type { Hours, TargetSpec } from './hours.js';
import type { PeerObjects } from './objects/peer-object.js';

export interface Context {
  readonly objects: PeerObjects;
  readonly findings: Findings;
  /** What is over by now is left out, and the clock changes of the year from now are checked. */
  readonly now: Instant;
  /** The old tool's default zone, if the user has named one. */
  readonly defaultZone?: Zone | undefined;
}

/** One target with its hours. share.ts makes schedules of these. */
export interface Assignment {
  readonly namespace: string;
  readonly target: TargetSpec;
  readonly hours: Hours;
  /** Other assignments name the exceptions to its selector. */
  readonly fallback?: boolean | undefined;
  /** The schedule gets this name if all its assignments agree. */
  readonly name?: string | undefined;
}

export type Manifest = {
  readonly apiVersion: string;
  readonly metadata: { readonly name: string; readonly namespace: string };
} & (
  | { readonly kind: 'ScalingSchedule'; readonly spec: ScalingSchedule['spec'] }
  | { readonly kind: 'CronHPA'; readonly spec: CronHPA['spec'] }
);

/** The arguments of one kubectl command. */
export type Kubectl = readonly string[];

/** Copies one original that the old tool has saved to where the operator reads it. */
export type CarryOver = () => Promise<string | undefined>;

export interface Conversion {
  readonly assignments?: readonly Assignment[];
  readonly cronHpas?: readonly Manifest[];
  /** The commands that stop the old tool. */
  readonly stop: readonly Kubectl[];
  /** For a tool whose originals the operator cannot read. It only reads. `imported` has the namespaces done before. */
  readonly findOriginals?: (client: Client, imported: ReadonlySet<string | undefined>) => Promise<CarryOver[]>;
}
