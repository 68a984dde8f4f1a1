import type { Draft, Kind, KubeObject } from '../../src/kube/index.js';
import { CronHPA, ScalingSchedule } from '../../src/scaling/schedules/index.js';
import { cronHpa, dailyAt, ORIGINAL, schedule } from './objects.js';

const HOUR = 3_600_000;
const BARE_LABEL = 'example.com/original';

/** A merge patch that the bare client sends to each Deployment. */
export interface BarePatch {
  readonly subresource: '' | '/scale';
  readonly body: { readonly metadata?: object; readonly spec: { readonly replicas: number } };
}

/** One reason for every Deployment to change its size at one instant. */
export interface Scenario {
  readonly title: string;
  readonly kind: Kind;
  /** The schedule of the Deployment with this name. */
  schedule(name: string, instant: number): Draft<KubeObject>;
  /** The size that the operator must set. */
  readonly size: number;
  readonly barePatch: BarePatch;
  /** The patch that `barePatch` undoes, if any. */
  readonly earlierBarePatch?: BarePatch;
}

export const cronRules: Scenario = {
  title: 'cron rules due',
  kind: CronHPA,
  schedule: (name, instant) => cronHpa(name, [dailyAt(instant)]),
  size: ORIGINAL + 1,
  barePatch: { subresource: '/scale', body: { spec: { replicas: 9 } } },
};

export const windowsOpening: Scenario = {
  title: 'windows opening',
  kind: ScalingSchedule,
  schedule: (name, instant) => schedule(name, instant, instant + HOUR),
  size: 0,
  barePatch: {
    subresource: '',
    body: { metadata: { labels: { [BARE_LABEL]: `${ORIGINAL}` } }, spec: { replicas: 0 } },
  },
};

export const windowsClosing: Scenario = {
  title: 'windows closing',
  kind: ScalingSchedule,
  schedule: (name, instant) => schedule(name, instant - HOUR, instant),
  size: ORIGINAL,
  barePatch: { subresource: '', body: { metadata: { labels: { [BARE_LABEL]: null } }, spec: { replicas: ORIGINAL } } },
  earlierBarePatch: windowsOpening.barePatch,
};
