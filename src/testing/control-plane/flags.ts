// Each component runs in the control plane's private folder, so the paths here are relative to it.
import type { ComponentName, ControlPlaneOptions, Flags, SchedulerOptions } from './options.js';

export const FILES = {
  certificate: 'apiserver.crt',
  key: 'apiserver.key',
  kubeconfig: 'kubeconfig',
  schedulerConfig: 'scheduler.json',
  signingKey: 'service-accounts.key',
  tokens: 'tokens.csv',
};

// etcd has no authentication here, so it gets sockets in the private folder rather than ports that every
// local user can reach. It insists that even these look like host:port.
export const ETCD_SOCKET = 'etcd:0';
const ETCD_URL = `unix://${ETCD_SOCKET}`;
const ETCD_PEER_URL = 'unix://etcd-peer:0';
const DEFAULT_QPS = 1000;

export function etcdFlags({ fsync = false }: ControlPlaneOptions): Flags {
  return {
    'data-dir': 'etcd-data',
    'listen-client-urls': ETCD_URL,
    'advertise-client-urls': ETCD_URL,
    'listen-peer-urls': ETCD_PEER_URL,
    'initial-advertise-peer-urls': ETCD_PEER_URL,
    'initial-cluster': `default=${ETCD_PEER_URL}`,
    'enable-grpc-gateway': false,
    // A lone member still waits out an election before it serves.
    'heartbeat-interval': 20,
    'election-timeout': 100,
    ...(fsync ? {} : { 'unsafe-no-fsync': true }),
  };
}

export function apiServerFlags(port: number): Flags {
  return {
    'etcd-servers': ETCD_URL,
    'bind-address': '127.0.0.1',
    'advertise-address': '127.0.0.1',
    'secure-port': port,
    'cert-dir': '.',
    'endpoint-reconciler-type': 'none',
    'authorization-mode': 'RBAC',
    'token-auth-file': FILES.tokens,
    'service-account-issuer': 'https://kubernetes.default.svc',
    'service-account-key-file': FILES.signingKey,
    'service-account-signing-key-file': FILES.signingKey,
    'service-cluster-ip-range': '10.96.0.0/16',
    // It would refuse every pod until a controller had made the namespace's default account.
    'disable-admission-plugins': 'ServiceAccount',
    'allow-privileged': true,
  };
}

/** Before 1.24 a component also opens a fixed port that has no authentication. Later versions refuse these flags. */
export function insecurePortFlags(name: ComponentName, minorVersion: number): Flags {
  if (minorVersion >= 24) return {};
  return name === 'kube-apiserver' ? { 'insecure-port': 0 } : { port: 0 };
}

export function servingFlags(port: number): Flags {
  return {
    'bind-address': '127.0.0.1',
    'secure-port': port,
    'tls-cert-file': FILES.certificate,
    'tls-private-key-file': FILES.key,
  };
}

export function controllerManagerFlags({ controllers = [], qps = DEFAULT_QPS }: ControlPlaneOptions): Flags {
  return {
    kubeconfig: FILES.kubeconfig,
    controllers: controllers.join(','),
    'leader-elect': false,
    'kube-api-qps': qps,
    'kube-api-burst': 2 * qps,
    'horizontal-pod-autoscaler-sync-period': '1s',
    'service-account-private-key-file': FILES.signingKey,
    'root-ca-file': FILES.certificate,
    // The default is under /usr, and the volume controllers create it.
    'flex-volume-plugin-dir': 'volume-plugins',
  };
}

export function schedulerConfig({ config }: SchedulerOptions, { qps = DEFAULT_QPS }: ControlPlaneOptions): object {
  return {
    apiVersion: 'kubescheduler.config.k8s.io/v1',
    kind: 'KubeSchedulerConfiguration',
    leaderElection: { leaderElect: false },
    ...config,
    clientConnection: { kubeconfig: FILES.kubeconfig, qps, burst: 2 * qps, ...config?.clientConnection },
  };
}
