/** Such as `['spec', 'replicas']`. */
export type FieldPath = readonly string[];

export function valueAt(root: unknown, path: readonly PropertyKey[]): unknown {
  let value = root;
  for (const step of path) {
    value =
      typeof value === 'object' && value !== null && Object.hasOwn(value, step) ? Reflect.get(value, step) : undefined;
  }
  return value;
}

export function numberAt(root: unknown, path: FieldPath): number | undefined {
  const value = valueAt(root, path);
  return typeof value === 'number' ? value : undefined;
}

/** A merge patch that sets one field, or with `null` removes it. */
export function patchAt([step = '', ...deeper]: FieldPath, value: unknown): object {
  return { [step]: deeper.length > 0 ? patchAt(deeper, value) : value };
}

/** Several fields in one merge patch. */
export function patchOfAll(changes: Iterable<readonly [FieldPath, unknown]>): Record<string, unknown> {
  const patch: Record<string, unknown> = {};
  for (const [path, value] of changes) {
    let parent = patch;
    for (const step of path.slice(0, -1)) {
      parent[step] = Object.hasOwn(parent, step) ? parent[step] : {};
      parent = parent[step] as Record<string, unknown>;
    }
    parent[path.at(-1) ?? ''] = value;
  }
  return patch;
}

/** The path of a JSON pointer, such as `/metadata/annotations/cnpg.io~1hibernation`. */
export function pathOf(pointer: string): FieldPath {
  return pointer
    .split('/')
    .slice(1)
    .map((step) => step.replaceAll('~1', '/').replaceAll('~0', '~'));
}

export function pointerOf(path: FieldPath): string {
  return path.map((step) => `/${step.replaceAll('~', '~0').replaceAll('/', '~1')}`).join('');
}
