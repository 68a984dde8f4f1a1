import type { CustomResourceDefinition, Draft } from '../../../kube/index.js';
import { type CelRule, crdOf, type DefinedKind } from '../../../runtime/index.js';

/** As much of a CRD's schema as tells which fields exist, and which of them keep a null. */
export interface Outline {
  properties?: Record<string, Outline>;
  additionalProperties?: Outline;
  items?: Outline;
  required?: string[];
  nullable?: boolean;
  'x-kubernetes-preserve-unknown-fields'?: boolean;
  'x-kubernetes-validations'?: CelRule[];
}

/** Losing one of these cannot make a schedule reach more targets or more hours, so a blank counts as absent. */
const MAY_BE_BLANK = new Set(['otherwise', 'leadTime', 'rampUp', 'rampDown', 'values', 'validUntil', 'stageTimeout']);

/** A rule must escape a field with one of these names. */
const CEL_KEYWORDS = new Set(['namespace', 'for']);

/**
 * A CRD that refuses unknown and blank fields, whatever the client asks for.
 *
 * The API server normally drops both before it validates, so `day: Sat` would mean every day. This CRD keeps them,
 * and a rule on each object then refuses them. Where rules do not run, the operator finds them in the stored spec.
 */
export function strictCrdOf(kind: DefinedKind): Draft<CustomResourceDefinition> {
  const crd = crdOf(kind);
  const root = rootOf(crd);
  refuseOtherFields(root);
  keepMistakes(root.properties?.spec ?? {});
  return crd;
}

const outlines = new Map<DefinedKind, Outline>();

export function outlineOf(kind: DefinedKind): Outline {
  const outline = outlines.get(kind) ?? rootOf(strictCrdOf(kind));
  outlines.set(kind, outline);
  return outline;
}

/** The outline of a field, or of a map's value. Undefined for a field that does not exist. */
export function outlineAt({ properties = {}, additionalProperties }: Outline, name: string): Outline | undefined {
  return Object.hasOwn(properties, name) ? properties[name] : additionalProperties;
}

function rootOf(crd: Draft<CustomResourceDefinition>): Outline {
  return (crd.spec.versions[0]?.schema?.openAPIV3Schema ?? {}) as Outline;
}

function keepMistakes(outline: Outline): void {
  const { properties, additionalProperties, items, required = [] } = outline;
  if (items) keepMistakes(items);
  // A rule cannot afford to walk a map of any size, so a blank label value is left for the operator.
  if (additionalProperties) additionalProperties.nullable = true;
  if (!properties) return;
  refuseOtherFields(outline);
  for (const [name, field] of Object.entries(properties)) {
    if (!required.includes(name) && !MAY_BE_BLANK.has(name)) field.nullable = true;
    keepMistakes(field);
  }
}

/** CEL cannot read the name of an unknown field, but `size` counts it. It counts a null too, which `has` does not. */
function refuseOtherFields(outline: Outline): void {
  const names = Object.keys(outline.properties ?? {});
  const present = names.map((name) => `(has(self.${CEL_KEYWORDS.has(name) ? `__${name}__` : name}) ? 1 : 0)`);
  const rule = {
    rule: `size(dyn(self)) <= ${present.join(' + ')}`,
    message: `a field here is misspelt, misplaced or blank ("tidewheel plan -f FILE" names it). The fields are ${names.join(', ')}`,
  };
  outline['x-kubernetes-preserve-unknown-fields'] = true;
  outline['x-kubernetes-validations'] = [rule, ...(outline['x-kubernetes-validations'] ?? [])];
}
