import { apiVersionOf, parseApiVersion } from '../../kube/index.js';
import type { DefinedKind } from '../../runtime/index.js';
import { Calendar, isRecord, nearest, SCHEDULE_KINDS, TargetKind } from '../../scaling/schedules/index.js';
import type { Input, InputProblem } from '../input.js';
import type { Note } from '../notes.js';
import { type ManifestDocument, readDocuments } from './documents.js';
import { validate } from './validate.js';

export interface FileObject {
  readonly apiVersion: string;
  readonly kind: string;
  readonly metadata: { readonly name: string; readonly namespace: string };
  readonly spec?: unknown;
  readonly document: ManifestDocument;
}

interface FileObjects {
  /** Of our own kinds. Those that fail their schema are in `problems` instead. */
  readonly ours: FileObject[];
  readonly others: FileObject[];
  readonly problems: InputProblem[];
  readonly notes: Note[];
}

const OUR_KINDS: readonly DefinedKind[] = [...Object.values(SCHEDULE_KINDS), Calendar, TargetKind];

/** Sorts the documents of all inputs by kind. Of two with one name the later counts, as with `kubectl apply`. */
export function readObjects(inputs: readonly Input[], defaultNamespace: string): FileObjects {
  const ours = new Map<string, FileObject>();
  const others: FileObject[] = [];
  const problems: InputProblem[] = [];
  const notes: Note[] = [];

  for (const input of inputs) {
    for (const document of readDocuments(input, problems)) {
      const { value, problemAt } = document;
      const { apiVersion, kind, metadata, spec } = isRecord(value) ? value : ({} as Record<string, unknown>);
      if (typeof apiVersion !== 'string' || typeof kind !== 'string') {
        const missing = typeof apiVersion === 'string' ? 'kind' : 'apiVersion';
        problems.push(
          problemAt([], `This is no Kubernetes object: it has no ${missing}. Add it, or remove the document.`),
        );
        continue;
      }
      const fields = isRecord(metadata) ? metadata : {};
      const identity = { name: String(fields.name), namespace: String(fields.namespace || defaultNamespace) };
      const object = { apiVersion, kind, metadata: { ...fields, ...identity }, spec, document };

      const meant = kindMeantBy(object);
      if (!meant) {
        others.push(object);
        const namesake = OUR_KINDS.find((each) => each.kind === kind);
        if (namesake) notes.push({ type: 'ForeignKind', apiVersion, kind, ours: apiVersionOf(namesake) });
        continue;
      }
      const found = misnamed(object, meant) ?? validate(meant, document);
      for (const problem of found) problems.push(problem);
      const key = [kind, meant.namespaced && identity.namespace, identity.name].filter(Boolean).join('/');
      if (ours.has(key)) notes.push({ type: 'DefinedTwice', key, file: input.name });
      if (found.length === 0) ours.set(key, object);
    }
  }
  return { ours: [...ours.values()], others, problems, notes };
}

/**
 * Finds our kind even if its name or group is misspelt. To ignore such an object would pass a file that the server
 * refuses.
 */
function kindMeantBy({ apiVersion, kind }: FileObject): DefinedKind | undefined {
  const { group, version } = parseApiVersion(apiVersion);
  const ourGroup = nearest(
    group || version,
    OUR_KINDS.map((each) => each.group),
  );
  const inGroup = OUR_KINDS.filter((each) => each.group === ourGroup);
  const name = nearest(
    kind,
    inGroup.map((each) => each.kind),
  );
  return inGroup.find((each) => each.kind === name) ?? (group === Calendar.group ? inGroup[0] : undefined);
}

function misnamed({ apiVersion, kind, document }: FileObject, meant: DefinedKind): InputProblem[] | undefined {
  if (kind !== meant.kind) {
    const siblings = OUR_KINDS.filter(({ group }) => group === meant.group).map((each) => each.kind);
    const fix = nearest(kind, siblings) ?? siblings.join(' or ');
    return [document.problemAt(['kind'], `There is no kind "${kind}". Write ${fix}.`)];
  }
  if (apiVersion === apiVersionOf(meant)) return undefined;
  return [document.problemAt(['apiVersion'], `"${apiVersion}" has no ${kind}. Write ${apiVersionOf(meant)}.`)];
}
