import { type Document, isMap, isNode, isScalar, isSeq, LineCounter } from 'yaml';
import { isRecord, type Path, spellPath } from '../../scaling/schedules/index.js';
import { checkText, type Input, type InputProblem } from '../input.js';
import { errorIn, MAX_ALIASES, parseYaml, QUOTE_STAR } from './yaml.js';

export interface ManifestDocument {
  readonly value: unknown;
  /** Places a message at a field, or at the nearest of its parents that the document has. */
  problemAt(path: Path, message: string): InputProblem;
}

/** Enough to fill a screen many times. Placing each one costs time, so reading stops here. */
const MAX_PROBLEMS = 200;
const MAX_VALUES = 1_000_000;

/** The documents that are not empty, with each item of a List as one. Those that cannot be read go to `problems`. */
export function* readDocuments(input: Input, problems: InputProblem[]): Iterable<ManifestDocument> {
  checkText(input);
  const file = input.name;
  // The library does not take a lone CR for the end of a line.
  const text = input.text.replace(/\r\n?/g, '\n');
  const lines = new LineCounter();
  for (const document of parseYaml({ name: file, text }, lines)) {
    if (problems.length >= MAX_PROBLEMS) return;
    const [start, , end] = document.range;
    const found = errorIn(document, text);
    if (found) {
      problems.push({ file, line: lines.linePos(found.offset).line, message: found.message });
      continue;
    }
    let value: unknown;
    try {
      value = withoutNulls(document.toJS({ maxAliasCount: MAX_ALIASES }), { left: MAX_VALUES });
    } catch (error) {
      problems.push({ file, line: lines.linePos(start).line, message: describeExpansion(error as Error) });
      continue;
    }
    // A syntax tree is many times the size of its text, so it is built again for the rare document that has a problem.
    const lineStart = text.lastIndexOf('\n', start) + 1;
    let tree: Document.Parsed | undefined;
    yield* itemsOf(value, [], (path) => {
      if (!tree) [tree] = parseYaml({ name: file, text: text.slice(lineStart, end) });
      return { file, line: lines.linePos(lineStart + offsetOf(tree?.contents, path)).line };
    });
  }
}

type Locate = (path: Path) => Pick<InputProblem, 'file' | 'line'>;

function* itemsOf(value: unknown, prefix: Path, locate: Locate): Iterable<ManifestDocument> {
  if (value === null) return;
  if (isRecord(value) && String(value.kind).endsWith('List') && Array.isArray(value.items)) {
    for (const [index, item] of value.items.entries()) yield* itemsOf(item, [...prefix, 'items', index], locate);
    return;
  }
  yield {
    value,
    problemAt: (path, message) => ({ ...locate([...prefix, ...path]), field: spellPath(path) || undefined, message }),
  };
}

const blankFields = new WeakMap<object, string[]>();

/** A document has no null fields, as after the API server has read it. This gives a record's fields with them. */
export function entriesAsWritten(record: Record<string, unknown>): [string, unknown][] {
  return [...Object.entries(record), ...(blankFields.get(record) ?? []).map((name): [string, null] => [name, null])];
}

/** The budget stops aliases that multiply, or that contain themselves. */
function withoutNulls(value: unknown, budget: { left: number }): unknown {
  if (--budget.left < 0) throw new RangeError('too many values');
  if (Array.isArray(value)) return value.map((item) => withoutNulls(item, budget));
  if (!isRecord(value)) return value;
  const fields = Object.entries(value).filter(([, field]) => field !== null);
  const record = Object.fromEntries(fields.map(([key, field]) => [key, withoutNulls(field, budget)]));
  const blanks = Object.keys(value).filter((key) => value[key] === null);
  if (blanks.length > 0) blankFields.set(record, blanks);
  return record;
}

function describeExpansion(error: Error): string {
  if (error.message.startsWith('Unresolved alias')) return `${error.message}. ${QUOTE_STAR}`;
  if (!(error instanceof RangeError || error instanceof ReferenceError)) return `${error.message}.`;
  const limits = `${MAX_ALIASES} uses of an alias or ${MAX_VALUES} values`;
  return `The document expands past ${limits}. Write the values out, or split it.`;
}

function offsetOf(root: unknown, path: Path): number {
  let node = root;
  let marker = root;
  for (const step of path) {
    const pair = isMap(node) ? node.items.find(({ key }) => isScalar(key) && String(key.value) === step) : undefined;
    node = isSeq(node) ? node.items[Number(step)] : pair?.value;
    marker = pair?.key ?? node ?? marker;
  }
  return (isNode(marker) && marker.range?.[0]) || 0;
}
