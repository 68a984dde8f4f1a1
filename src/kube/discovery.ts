import { ApiError, isNotFound } from './errors.js';
import { groupVersionPath, type Kind, parseApiVersion } from './kind.js';

export interface DiscoveredKind extends Kind {
  readonly singular: string;
  readonly shortNames: readonly string[];
  readonly verbs: readonly string[];
  /** Such as `scale` and `status`. */
  readonly subresources: readonly string[];
}

interface ResourceList {
  resources: Resource[];
}

interface Resource {
  name: string;
  singularName?: string;
  kind: string;
  namespaced: boolean;
  verbs?: string[];
  shortNames?: string[];
}

interface GroupList {
  groups: { name: string; preferredVersion: { groupVersion: string }; versions: { groupVersion: string }[] }[];
}

type Get = <T>(path: string) => Promise<T>;

/** What the cluster serves. Hits come from memory; a miss asks again, so a CRD that is installed later is found. */
export class Discovery {
  readonly #get: Get;
  readonly #known = new Map<string, DiscoveredKind[]>();
  readonly #fetching = new Map<string, Promise<DiscoveredKind[]>>();
  readonly #requests = new Map<string, Promise<unknown>>();

  constructor(get: Get) {
    this.#get = get;
  }

  /** Throws an error that `isKindNotServed` if there is no such kind. */
  async resolve({ apiVersion, kind }: { apiVersion: string; kind: string }): Promise<DiscoveredKind> {
    const matches = (candidate: Kind): boolean => candidate.kind.toLowerCase() === kind.toLowerCase();
    const found = this.#known.get(apiVersion)?.find(matches) ?? (await this.#groupVersion(apiVersion)).find(matches);
    return found ?? notServed(`${kind} in ${apiVersion}`);
  }

  /** Takes what kubectl takes: `deploy`, `Deployment`, `deployments.apps`, `widgets.v1.example.com`. */
  async resolveName(name: string): Promise<DiscoveredKind> {
    const found = findByName(this.#known.get(EVERYTHING) ?? [], name) ?? findByName(await this.all(), name);
    return found ?? notServed(`"${name}"`);
  }

  /** Always asks the server. The core group comes first, and each group's preferred version before its others. */
  all(): Promise<DiscoveredKind[]> {
    return this.#refresh(EVERYTHING, async () => {
      const { groups } = await this.#get<GroupList>('/apis');
      const others = groups.flatMap(apiVersionsOf);
      // One aggregated API that is down must not hide the rest.
      const lists = others.map((apiVersion) => this.#groupVersion(apiVersion).catch(() => []));
      return (await Promise.all([this.#groupVersion('v1'), ...lists])).flat();
    });
  }

  /**
   * Always asks the server. Gives the kinds of one group in all its versions, the preferred one first, or none if there
   * is no such group. The core group's name is empty. Calls that are made together share their requests.
   */
  async group(name: string): Promise<DiscoveredKind[]> {
    if (name === '') return this.#groupVersion('v1');
    const group = (await this.#getShared<GroupList>('/apis')).groups.find((each) => each.name === name);
    const apiVersions = group ? apiVersionsOf(group) : [];
    return (await Promise.all(apiVersions.map((apiVersion) => this.#groupVersion(apiVersion)))).flat();
  }

  /** Always asks the server. 21 for `v1.21.2-eks-1`. Some builds leave the reply's own `minor` field empty. */
  async minorVersion(): Promise<number> {
    const { gitVersion } = await this.#getShared<{ gitVersion: string }>('/version');
    return Number(gitVersion.split('.')[1]);
  }

  /** Forgets every answer, for when a CRD is known to have changed. */
  invalidate(): void {
    this.#known.clear();
  }

  /** Joins a request for the same path that is already on its way. */
  #getShared<T>(path: string): Promise<T> {
    const request = this.#requests.get(path) ?? this.#get(path).finally(() => this.#requests.delete(path));
    this.#requests.set(path, request);
    return request as Promise<T>;
  }

  #groupVersion(apiVersion: string): Promise<DiscoveredKind[]> {
    return this.#refresh(apiVersion, async () => {
      const groupVersion = parseApiVersion(apiVersion);
      const { resources } = await this.#get<ResourceList>(groupVersionPath(groupVersion)).catch((error) => {
        if (isNotFound(error)) return { resources: [] };
        throw error;
      });
      return resources
        .filter(({ name }) => !name.includes('/'))
        .map((resource) => ({ ...groupVersion, ...describe(resource, resources) }));
    });
  }

  #refresh(key: string, fetch: () => Promise<DiscoveredKind[]>): Promise<DiscoveredKind[]> {
    const fetching =
      this.#fetching.get(key) ??
      fetch()
        .then((found) => {
          this.#known.set(key, found);
          return found;
        })
        .finally(() => this.#fetching.delete(key));
    this.#fetching.set(key, fetching);
    return fetching;
  }
}

/** No apiVersion can collide with it. */
const EVERYTHING = '/*/';

function apiVersionsOf({ preferredVersion, versions }: GroupList['groups'][number]): string[] {
  return [...new Set([preferredVersion, ...versions].map(({ groupVersion }) => groupVersion))];
}

function describe(resource: Resource, siblings: Resource[]): Omit<DiscoveredKind, 'group' | 'version'> {
  const { name, kind, namespaced, singularName, shortNames = [], verbs = [] } = resource;
  const subresources = siblings
    .filter((sibling) => sibling.name.startsWith(`${name}/`))
    .map((sibling) => sibling.name.slice(name.length + 1));
  const singular = singularName || kind.toLowerCase();
  return { kind, plural: name, namespaced, singular, shortNames, verbs, subresources };
}

function findByName(kinds: DiscoveredKind[], name: string): DiscoveredKind | undefined {
  const [word = '', ...rest] = name.toLowerCase().split('.');
  const suffix = rest.join('.');
  const candidates = kinds.filter(({ group, version }) => !suffix || [group, `${version}.${group}`].includes(suffix));
  return (
    candidates.find(({ plural, singular, kind }) => [plural, singular, kind.toLowerCase()].includes(word)) ??
    candidates.find(({ shortNames }) => shortNames.includes(word))
  );
}

function notServed(what: string): never {
  const message = `The cluster does not serve ${what}. Check the name with "kubectl api-resources", or install its CRD.`;
  throw new ApiError({ code: 404, reason: 'KindNotServed', message });
}
