import { DEPLOYMENT, type DiscoveryOptions, knownKind, type ScalableKind } from '../drivers/index.js';
import type { Problem, TargetRef, TargetType } from '../engine/index.js';
import { describeProblem } from '../messages/index.js';
import type { TaughtKind } from '../schedules/index.js';

const OPERATOR_STAGE = -2;

/** The cluster's TargetKinds. Of several for one kind, the oldest counts. */
export class TaughtKinds {
  readonly #byName = new Map<string, TaughtKind>();

  /** Adds, replaces or, with `undefined`, removes one. Returns the kinds that may now be scaled in another way. */
  set(name: string, after: TaughtKind | undefined): TargetType[] {
    const before = this.#byName.get(name);
    if (after) this.#byName.set(name, after);
    else this.#byName.delete(name);
    return before?.fingerprint === after?.fingerprint ? [] : [before, after].flatMap((each) => each?.type ?? []);
  }

  /** How the kind is scaled, by its TargetKind or else by the table of known kinds. */
  entry(type: TargetType): ScalableKind | undefined {
    return this.#all(type).find(({ kind }) => kind)?.kind ?? knownKind(type);
  }

  /**
   * For discovery. An invalid TargetKind leaves a known kind as it was. Any other kind is refused, since its author may
   * have written it because `/scale` is the wrong way to scale it.
   */
  readonly taught: NonNullable<DiscoveryOptions['taught']> = (type) => {
    const [problem] = this.problems(type);
    return this.entry(type) ?? (problem && new Error(describeProblem(problem)));
  };

  problems(type: TargetType): Problem[] {
    const all = this.#all(type);
    const used = all.find(({ kind }) => kind);
    const complaint = `TargetKind "${used?.name}" describes that kind already. Delete one of them.`;
    const duplicate = { reason: 'InvalidSpec', field: 'spec.kind', complaint } as const;
    return all
      .filter((each) => each !== used)
      .map(({ name, problem = duplicate }) => ({ reason: 'TargetKindInvalid', name, cause: problem }));
  }

  /** Its stage under `kind: "*"`. Another operator must run before its database starts, and until that has stopped. */
  defaultStage({ type, name }: TargetRef): number | undefined {
    const isOperator = type.id === DEPLOYMENT.id && /(^|-)(operator|controller-manager)$/.test(name);
    return isOperator ? OPERATOR_STAGE : this.entry(type)?.stage;
  }

  types(): TargetType[] {
    return [...new Map([...this.#byName.values()].map(({ type }) => [type.id, type])).values()];
  }

  #all({ id }: TargetType): TaughtKind[] {
    return [...this.#byName.values()]
      .filter(({ type }) => type.id === id)
      .sort((a, b) => (a.createdAt + a.name < b.createdAt + b.name ? -1 : 1));
  }
}
