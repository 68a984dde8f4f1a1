import { apiVersionOf, type Client, isForbidden, type Kind, type KubeObject } from '../../kube/index.js';
import { spellPath } from '../../scaling/schedules/index.js';
import type { Findings } from '../finding.js';
import {
  type GroupKind,
  type ListOptions,
  NAMESPACE,
  type PeerObject,
  type PeerObjects,
  subjectOf,
} from './peer-object.js';

/** The objects of a cluster, read with the user's own rights. */
export class ClusterObjects implements PeerObjects {
  readonly source = 'cluster';
  readonly #client: Client;
  readonly #findings: Findings;
  /** Undefined is all of them. */
  readonly #namespaces: readonly string[] | undefined;

  constructor(client: Client, findings: Findings, namespaces: readonly string[] | undefined) {
    this.#client = client;
    this.#findings = findings;
    this.#namespaces = namespaces;
  }

  async list(type: GroupKind, { optional, metadataOnly }: ListOptions = {}): Promise<PeerObject[]> {
    const kind = await this.#resolve(type);
    if (!kind) return [];
    // The built-in roles let a team get its own Namespace, and list none.
    const read = async (namespace: string | undefined): Promise<KubeObject[]> =>
      type === NAMESPACE && namespace
        ? [(await this.#client.find(kind, { name: namespace })) ?? []].flat()
        : this.#client.list(kind, { namespace, metadataOnly });
    const scopes = (kind.namespaced || type === NAMESPACE ? this.#namespaces : undefined) ?? [undefined];
    try {
      return (await Promise.all(scopes.map(read))).flat().map((object) => peerObject(kind, object));
    } catch (error) {
      if (!optional || !isForbidden(error)) throw error;
      this.#findings.add({ reason: 'KindForbidden', detail: type.kind });
      return [];
    }
  }

  async search(type: GroupKind, matches: (object: PeerObject) => boolean): Promise<PeerObject[]> {
    const kind = await this.#resolve(type);
    if (!kind) return [];
    const found: PeerObject[] = [];
    try {
      for await (const { items } of this.#client.pages(kind))
        found.push(...items.map((item) => peerObject(kind, item)).filter(matches));
      return found;
    } catch (error) {
      if (!isForbidden(error)) throw error;
      return (await this.list(type, { optional: true })).filter(matches);
    }
  }

  async find(type: GroupKind, namespace: string, name: string): Promise<PeerObject | undefined> {
    const kind = await this.#resolve(type);
    const found = kind && (await this.#client.find(kind, { namespace, name }));
    return kind && found && peerObject(kind, found);
  }

  /** The server's preferred version comes first, except that old servers prefer an HPA that shows no metrics. */
  async #resolve({ group, kind }: GroupKind): Promise<Kind | undefined> {
    const versions = (await this.#client.discovery.group(group)).filter((each) => each.kind === kind);
    return versions.find(({ version }) => group === 'autoscaling' && /^v2(beta2)?$/.test(version)) ?? versions[0];
  }
}

function peerObject(resource: Kind, value: KubeObject & { spec?: unknown }): PeerObject {
  const identity = { kind: resource.kind, metadata: { ...value.metadata, namespace: value.metadata.namespace ?? '' } };
  const file = subjectOf(identity);
  return {
    ...identity,
    apiVersion: apiVersionOf(resource),
    spec: value.spec,
    document: { value, problemAt: (path, message) => ({ file, field: spellPath(path) || undefined, message }) },
  };
}
