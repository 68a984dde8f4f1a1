import { Multimap } from '../../common/multimap.js';
import { valueAt } from '../../scaling/drivers/index.js';
import type { Context, Conversion } from '../conversion.js';
import { NAMESPACE, type PeerObject, subjectOf } from '../objects/peer-object.js';
import { kubectl } from '../objects/tool-deployment.js';
import { isAnnotated } from './annotations.js';
import { findInstances } from './instance.js';
import { assignNamespace, type NamespaceContent } from './namespace.js';
import { Planner } from './planner.js';
import { RESOURCES } from './resources.js';
import { PREFIX } from './scope.js';
import type { Dialect } from './time-spec.js';

/** Reads the annotations of workloads and Namespaces, and the flags of the downscaler itself. */
export async function convertDownscaler(dialect: Dialect, context: Context): Promise<Conversion> {
  const { objects, findings, now } = context;
  const instances = await findInstances(dialect, context);
  const planners = instances.map((instance) => new Planner(instance, now));
  const namespaces = new Map((await objects.list(NAMESPACE)).map((each) => [each.metadata.name, each]));

  const members = new Multimap<string, NamespaceContent['members'][number]>();
  const lists = RESOURCES.map(async (resource) => {
    const isNeeded = instances.some(
      ({ resources }) => resources?.has(resource.name) ?? resource.name === 'deployments',
    );
    const options = { optional: !isNeeded, metadataOnly: !resource.isScaledByTidewheel };
    return (await objects.list(resource.type, options)).map((object) => ({ resource, object }));
  });
  const found = (await Promise.all(lists)).flat();
  for (const member of found) members.add(member.object.metadata.namespace, member);

  if (dialect === 'python') {
    const pods = await objects.list({ group: '', kind: 'Pod' }, { optional: true, metadataOnly: true });
    for (const object of [...pods, ...found.map((each) => each.object)].filter(forcesUptime))
      findings.add({ reason: 'ForcedByPod', subject: subjectOf(object), field: `${PREFIX}force-uptime` });
  }

  const assignments = [...new Set([...namespaces.keys(), ...members.keys()])].sort().flatMap((name) => {
    const [planner, ...others] = planners.filter(({ instance }) => instance.watches(name));
    if (!planner) {
      const ignored = [namespaces.get(name) ?? [], [...members.get(name)].map(({ object }) => object)].flat();
      if (ignored.some(isAnnotated)) findings.add({ reason: 'NamespaceNotWatched', subject: `Namespace/${name}` });
      return [];
    }
    const first = planner.instance.deployment && subjectOf(planner.instance.deployment);
    for (const { instance } of others) instance.scopes[0].report({ reason: 'SeveralDownscalers', detail: first });
    return assignNamespace(
      { name, namespace: namespaces.get(name), members: [...members.get(name)] },
      planner,
      findings,
    );
  });
  const stop = instances.flatMap(({ deployment }) =>
    deployment ? [kubectl('scale', 'deployment', deployment, '--replicas=0')] : [],
  );
  return { assignments, stop };
}

const TEMPLATES = [['template'], ['jobTemplate', 'spec', 'template']];

/** Whether it is a pod that keeps every workload awake, or makes such pods. */
function forcesUptime({ kind, metadata, spec }: PeerObject): boolean {
  const pods = kind === 'Pod' ? [{ metadata }] : TEMPLATES.map((path) => valueAt(spec, path));
  return pods.some((pod) => /^true$/i.test(String(valueAt(pod, ['metadata', 'annotations', `${PREFIX}force-uptime`]))));
}
