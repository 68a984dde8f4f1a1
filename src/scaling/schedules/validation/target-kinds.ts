import { isCustom, KNOWN_KINDS, targetType } from '../../drivers/index.js';
import type { TargetType } from '../../engine/index.js';
import { nearest } from './nearest.js';
import { SpecError } from './spec-error.js';

export const BUILT_IN_KINDS: readonly string[] = KNOWN_KINDS.flatMap(({ type }) => (isCustom(type) ? [] : type.kind));

/** The other projects' kinds that a schedule may name without an apiVersion. */
export const KNOWN_CUSTOM_KINDS: readonly string[] = KNOWN_KINDS.flatMap(({ type, needsApiVersion }) =>
  isCustom(type) && !needsApiVersion ? type.kind : [],
);

/** The group of a custom kind always has a dot. In any other group, a kind that is not listed here is a mistake. */
export function typeAt(
  field: string,
  { kind, apiVersion }: { kind: string; apiVersion?: string | undefined },
): TargetType {
  const type = targetType(kind, apiVersion);
  const builtIn = targetType(kind);
  if (type && (type === builtIn || isCustom(type))) return type;
  if (builtIn) throw new SpecError(`${field}.apiVersion`, `"${apiVersion}" has no ${builtIn.kind}. Leave it out.`);
  const meant = nearest(kind, [...BUILT_IN_KINDS, ...KNOWN_CUSTOM_KINDS]);
  const fix = meant ? `Write ${meant}.` : 'Correct it, or give its apiVersion, such as argoproj.io/v1alpha1.';
  throw new SpecError(`${field}.kind`, `"${kind}" is not a built-in kind that can be scaled. ${fix}`);
}
