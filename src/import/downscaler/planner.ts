import { AUTOSCALER, assumedKind, SCALED_OBJECT } from '../../scaling/drivers/index.js';
import type { TargetType } from '../../scaling/engine/index.js';
import type { Instant } from '../../scaling/time/index.js';
import { LeftOut, type Remark, type Report } from '../finding.js';
import type { Hours, SizeSpec } from '../hours.js';
import { goRules } from './go-rules.js';
import type { Instance } from './instance.js';
import { pythonRules } from './python-rules.js';
import { PREFIX, type Scope, Skipped } from './scope.js';
import { timelineOf } from './timeline.js';
import { hoursOfTimeline } from './timeline-hours.js';

/** The settings of a workload or a Namespace, and where to report on them. */
export type Annotated = Pick<Scope, 'values' | 'report'>;

export interface Plan {
  /** Undefined if the downscaler never puts the workload to sleep. */
  readonly hours: Hours | undefined;
  /** Equal for equal hours. */
  readonly key: string;
  readonly downtimeReplicas: number;
}

export const NO_PLAN: Plan = { hours: undefined, key: '', downtimeReplicas: 0 };

/** Turns settings into hours. Thousands of workloads have the same settings, so each answer is worked out once. */
export class Planner {
  readonly instance: Instance;
  readonly #now: Instant;
  readonly #answers = new Map<string, { plan: Plan; onWorkload: Remark[]; onNamespace: Remark[] }>();

  constructor(instance: Instance, now: Instant) {
    this.instance = instance;
    this.#now = now;
  }

  planFor(type: TargetType, workload: Annotated, namespace: Annotated, isAwakeNow: boolean): Plan {
    const key = JSON.stringify([type.id, [...workload.values], [...namespace.values], isAwakeNow]);
    let answer = this.#answers.get(key);
    if (!answer) {
      const [onWorkload, onNamespace]: [Remark[], Remark[]] = [[], []];
      const scopeOf = ({ values }: Annotated, remarks: Remark[]): Scope => ({
        values,
        fieldOf: (name) => PREFIX + name,
        report: (remark) => remarks.push(remark),
      });
      const plan = this.#workOut(type, scopeOf(workload, onWorkload), scopeOf(namespace, onNamespace), isAwakeNow);
      answer = { plan, onWorkload, onNamespace };
      this.#answers.set(key, answer);
    }
    for (const remark of answer.onWorkload) workload.report(remark);
    for (const remark of answer.onNamespace) namespace.report(remark);
    return answer.plan;
  }

  #workOut(type: TargetType, workload: Scope, namespace: Scope, isAwakeNow: boolean): Plan {
    const { grammar, scopes } = this.instance;
    // What follows from several settings together is reported on the most specific scope that has any.
    const report: Report = ([workload, namespace].find(({ values }) => values.size > 0) ?? scopes[0]).report;
    try {
      const rules = (grammar.dialect === 'python' ? pythonRules : goRules)([workload, namespace, ...scopes], grammar);
      const { downtimeReplicas } = rules;
      const asleep = this.#sizeAsleep(type, downtimeReplicas);
      const timeline = asleep && timelineOf(rules, isAwakeNow, this.#now, report);
      const hours = asleep && timeline && hoursOfTimeline(timeline, asleep);
      return { hours, key: JSON.stringify(hours) ?? '', downtimeReplicas };
    } catch (error) {
      if (error instanceof LeftOut) report(error.remark);
      else if (!(error instanceof Skipped)) throw error;
      return NO_PLAN;
    }
  }

  #sizeAsleep(type: TargetType, replicas: number): SizeSpec | undefined {
    if (replicas === 0) return { replicas };
    if (type.id === AUTOSCALER.id) return { minReplicas: replicas };
    if (type.id === SCALED_OBJECT.id) return { minReplicas: replicas, maxReplicas: replicas };
    // A downscaler never raises a workload to its downtime size, and neither does a max.
    if (assumedKind(type).driver.sizeType !== 'switch') return { maxReplicas: replicas };
    // To the Python downscaler a switch has the size 1, which is not above any downtime size but zero.
    return this.instance.grammar.dialect === 'python' ? undefined : { replicas: 0 };
  }
}
