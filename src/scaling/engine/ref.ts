export type Labels = Readonly<Record<string, string>>;

/** A kind of target, in any of its API versions. */
export interface TargetType {
  /** The same for every spelling, such as `deployment.apps`. */
  readonly id: string;
  readonly group: string;
  readonly kind: string;
}

/** `kind: "*"` in a schedule's targets. */
export const ANY_KIND: TargetType = { id: '*', group: '', kind: '*' };

/** The objects of one kind in one namespace. */
export interface TargetScope {
  readonly type: TargetType;
  readonly namespace: string;
}

export interface TargetRef extends TargetScope {
  readonly name: string;
}

export function targetKey(ref: TargetRef): string {
  return `${ref.namespace}/${ref.type.id}/${ref.name}`;
}

/** As users see it: `default/Deployment/web`. */
export function describeTarget(ref: TargetRef): string {
  return `${ref.namespace}/${ref.type.kind}/${ref.name}`;
}
