import { typeOf } from '../../scaling/drivers/index.js';
import type { TargetType } from '../../scaling/engine/index.js';

/** A kind that a downscaler can put to sleep. */
export interface Resource {
  /** As in `--include-resources`. */
  readonly name: string;
  readonly type: TargetType;
  readonly isScaledByTidewheel: boolean;
}

function resource(name: string, group: string, kind: string, isScaledByTidewheel = true): Resource {
  return { name, type: typeOf(group, kind), isScaledByTidewheel };
}

export const RESOURCES: readonly Resource[] = [
  resource('deployments', 'apps', 'Deployment'),
  resource('statefulsets', 'apps', 'StatefulSet'),
  resource('daemonsets', 'apps', 'DaemonSet'),
  resource('cronjobs', 'batch', 'CronJob'),
  resource('jobs', 'batch', 'Job'),
  resource('rollouts', 'argoproj.io', 'Rollout'),
  resource('stacks', 'zalando.org', 'Stack'),
  resource('autoscalingrunnersets', 'actions.github.com', 'AutoscalingRunnerSet'),
  resource('prometheuses', 'monitoring.coreos.com', 'Prometheus'),
  resource('kafkaconnects', 'kafka.strimzi.io', 'KafkaConnect'),
  resource('kafkamirrormaker2s', 'kafka.strimzi.io', 'KafkaMirrorMaker2'),
  resource('kafkabridges', 'kafka.strimzi.io', 'KafkaBridge'),
  resource('postgresqls', 'acid.zalan.do', 'postgresql'),
  resource('horizontalpodautoscalers', 'autoscaling', 'HorizontalPodAutoscaler'),
  resource('scaledobjects', 'keda.sh', 'ScaledObject'),
  resource('poddisruptionbudgets', 'policy', 'PodDisruptionBudget', false),
  resource('services', '', 'Service', false),
  resource('ingresses', 'networking.k8s.io', 'Ingress', false),
  resource('gateways', 'gateway.networking.k8s.io', 'Gateway', false),
];
