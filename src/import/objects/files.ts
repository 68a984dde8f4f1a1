import { InputError, readObjects } from '../../inspect/index.js';
import type { Input } from '../../inspect/input.js';
import { parseApiVersion } from '../../kube/index.js';
import { targetType } from '../../scaling/drivers/index.js';
import {
  checkMetadata,
  type GroupKind,
  NAMESPACE,
  type PeerObject,
  type PeerObjects,
  subjectOf,
} from './peer-object.js';

const CLUSTER_SCOPED = [NAMESPACE.kind, 'ClusterScalingSchedule'];

/** The objects of manifests. Of two with one name the later counts, as with `kubectl apply`. */
export class FileObjects implements PeerObjects {
  readonly source = 'files';
  /** The namespaces that the files define or have objects in. */
  readonly namespaces = new Set<string>();
  readonly #byKind = new Map<string, Map<string, PeerObject>>();
  #cluster: PeerObjects | undefined;

  constructor(inputs: readonly Input[], defaultNamespace: string) {
    const { others, problems } = readObjects(inputs, defaultNamespace);
    if (problems.length > 0) throw new InputError(problems);
    for (const found of others) {
      const { apiVersion, kind, metadata } = found;
      const object = CLUSTER_SCOPED.includes(kind) ? { ...found, metadata: { ...metadata, namespace: '' } } : found;
      const key = keyOf({ kind, group: targetType(kind, apiVersion)?.group ?? parseApiVersion(apiVersion).group });
      this.#byKind.set(key, (this.#byKind.get(key) ?? new Map()).set(subjectOf(object), object));
      const namespace = kind === NAMESPACE.kind ? metadata.name : object.metadata.namespace;
      if (namespace) this.namespaces.add(namespace);
    }
  }

  /** A selector also reaches what the cluster has and the files lack, so `--apply` must know of those objects too. */
  addContext(cluster: PeerObjects): void {
    this.#cluster = cluster;
  }

  async list(...[type, options]: Parameters<PeerObjects['list']>): Promise<PeerObject[]> {
    const own = this.#ofKind(type);
    checkMetadata([...own.values()]);
    const context = ((await this.#cluster?.list(type, options)) ?? []).filter((each) => !own.has(subjectOf(each)));
    return [...own.values(), ...context.map((each) => ({ ...each, isContext: true }))];
  }

  async search(type: GroupKind, matches: (object: PeerObject) => boolean): Promise<PeerObject[]> {
    const own = [...this.#ofKind(type).values()].filter(matches);
    checkMetadata(own);
    return own.length > 0 ? own : ((await this.#cluster?.search(type, matches)) ?? []);
  }

  async find(type: GroupKind, namespace: string, name: string): Promise<PeerObject | undefined> {
    const own = this.#ofKind(type).get(subjectOf({ kind: type.kind, metadata: { namespace, name } }));
    return own ?? this.#cluster?.find(type, namespace, name);
  }

  #ofKind(type: GroupKind): ReadonlyMap<string, PeerObject> {
    // To pass over `kind: sleepinfo` as some other kind would drop its settings silently.
    const plain = (key: string): string => key.normalize('NFKC').toLowerCase().replace(/\W/g, '');
    for (const [key, objects] of this.#byKind) {
      if (key === keyOf(type) || plain(key) !== plain(keyOf(type))) continue;
      const message = `This is misspelt. Write ${type.kind}${type.group && `, in the API group ${type.group}`}.`;
      throw new InputError([...objects.values()].map(({ document }) => document.problemAt(['kind'], message)));
    }
    return this.#byKind.get(keyOf(type)) ?? new Map();
  }
}

function keyOf({ group, kind }: GroupKind): string {
  return `${kind}.${group}`;
}
