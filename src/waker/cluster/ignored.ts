import type { WakeRecord } from '../../scaling/schedules/index.js';

type Ignore = NonNullable<WakeRecord['spec']['request']>['ignore'];

const DEFAULT_PATHS = ['/healthz', '/livez', '/readyz', '/metrics'];
const DEFAULT_USER_AGENTS = [
  'kube-probe/',
  'Prometheus/',
  'Blackbox Exporter/',
  'Blackbox-Exporter/',
  'vm_promscrape',
  'ELB-HealthChecker/',
  'Amazon-Route53-Health-Check-Service',
  'GoogleHC/',
  'Load Balancer Agent',
  'Edge Health Probe',
  'Envoy/HC',
];

/** Why an HTTP request wakes nothing, if it does not. */
export function ignoredBy(ignore: Ignore, url: string, userAgent: string): 'userAgent' | 'path' | undefined {
  const { paths = DEFAULT_PATHS, userAgents = DEFAULT_USER_AGENTS } = ignore ?? {};
  const agent = userAgent.toLowerCase();
  if (userAgents.some((each) => agent.includes(each.toLowerCase()))) return 'userAgent';
  const [path = ''] = url.split('?');
  const matches = (each: string): boolean => (each.endsWith('*') ? path.startsWith(each.slice(0, -1)) : path === each);
  return paths.some(matches) ? 'path' : undefined;
}
