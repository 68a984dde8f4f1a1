import {
  type Client,
  formatLabelSelector,
  type Kind,
  type KubeObject,
  type LabelSelector,
  matchesLabels,
  parseLabelSelector,
} from '../../kube/index.js';

/** What one watch follows. */
export interface ListWatch {
  client: Client;
  kind: Kind;
  selection: {
    namespace?: string;
    labelSelector: string;
    fieldSelector: string;
    metadataOnly: boolean;
    readsManagedFields?: boolean;
  };
}

export interface Matcher {
  /** False when every object matches. */
  selective: boolean;
  labels(object: KubeObject): boolean;
  fields(object: KubeObject): boolean;
}

export function selectorText(selector: string | LabelSelector = ''): string {
  return formatLabelSelector(selector);
}

/** Applies the watch's selectors to the replies to our own writes, as the server applies them to the watch. */
export function matcherOf({ labelSelector, fieldSelector }: ListWatch['selection']): Matcher {
  const labels = parseLabelSelector(labelSelector);
  const terms = fieldSelector
    .split(/(?<!\\),/)
    .filter(Boolean)
    .map(parseFieldTerm);
  return {
    selective: labelSelector !== '' || fieldSelector !== '',
    labels: (object) => matchesLabels(labels, object.metadata.labels),
    fields: (object) => terms.every((term) => term(object)),
  };
}

/** JSON leaves out a field that holds its zero value. */
const ZERO_VALUES = ['', 'false', '0'];

function parseFieldTerm(term: string): (object: KubeObject) => boolean {
  const [, path, operator, escaped = ''] = /^\s*([\w.]+)\s*(!=|==|=)(.*)$/.exec(term) ?? [];
  if (!path) throw new RangeError(`"${term}" is not a field selector. Write one such as spec.nodeName=node-1.`);
  const [steps, wanted] = [path.split('.'), escaped.replace(/\\(.)/g, '$1')];
  return (object) => {
    const value = steps.reduce<unknown>((parent, step) => parent && Reflect.get(Object(parent), step), object);
    const equal = value == null ? ZERO_VALUES.includes(wanted) : String(value) === wanted;
    return equal !== (operator === '!=');
  };
}
