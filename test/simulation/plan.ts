import type { Decision, ObservedTarget } from '../../src/scaling/engine/index.js';
import type { AppliedRun } from './cron-run-oracle.js';
import type { OwnSizes } from './ledger.js';

/** A decision of the operator's, with what it was made from. */
export interface Plan {
  readonly target: ObservedTarget;
  readonly decision: Decision;
  /** The instant that it was made for. */
  readonly at: number;
  /** How many of its writes have been sent. */
  sent: number;
  /** The cron run that it applies, and the own sizes that this must leave. */
  cronRun?: AppliedRun & { own: OwnSizes };
  /** The size that one of its writes has given the workload. */
  resizedTo?: number;
  /** The server has refused one of its writes. */
  refused?: boolean;
}

/** One of a plan's writes. */
export interface Step {
  plan: Plan;
  index: number;
}
