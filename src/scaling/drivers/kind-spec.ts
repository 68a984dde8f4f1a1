import type { TargetType } from '../engine/index.js';
import type { ScalableKind } from './driver.js';
import { type FieldRule, fieldDriver } from './field.js';
import { type StatusTest, testedPods } from './pods.js';

/** How a custom kind sleeps: the spec of a TargetKind, and most of an entry in the table of known kinds. */
export type KindSpec = FieldRule & {
  readonly group: string;
  readonly kind: string;
  readonly ready?: StatusTest | undefined;
  readonly stopped?: StatusTest | undefined;
  readonly stage?: number | undefined;
};

export function typeOf(group: string, kind: string): TargetType {
  return { id: `${kind}.${group}`.toLowerCase(), group, kind };
}

export function kindOfSpec(spec: KindSpec): ScalableKind {
  const { group, kind, ready, stopped, stage } = spec;
  const driver = fieldDriver('switch' in spec ? { switch: spec.switch } : { replicas: spec.replicas });
  const readPods = ready || stopped ? testedPods(ready, stopped) : undefined;
  return { type: typeOf(group, kind), driver: { ...driver, readPods }, stage };
}

/** The way of scaling of a kind that is refused. It is never asked to write. */
export const NO_SIZE: ScalableKind['driver'] = {
  sizeType: 'switch',
  paths: {},
  useScale: 'never',
  readSize: () => ({ type: 'switch', on: true }),
  statedValue: () => undefined,
  sizePatch: () => ({}),
};

export interface KnownKind extends ScalableKind {
  /** Its name in RBAC rules. */
  readonly plural: string;
  /** It is watched even if no schedule names it, since an override needs no schedule. The chart grants these kinds. */
  readonly alwaysWatched?: boolean;
  /** The name in the chart's `kinds` that grants it. */
  readonly grantedBy?: string;
  /** `kind: "*"` leaves it out. */
  readonly mustBeNamed?: boolean;
  /** Other projects have a kind of the same name, so a schedule must give its apiVersion. */
  readonly needsApiVersion?: boolean;
  /** Its `/scale` changes another field than its driver does, so its HPA has nothing to do with us. */
  readonly scaleIsOtherField?: boolean;
  /** API versions to choose, if the server has one, over the version that it prefers. */
  readonly versions?: readonly string[];
}
