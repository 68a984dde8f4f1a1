import type { Cluster } from '../cluster/cluster.js';
import type { NodeInfo } from '../cluster/node-info.js';
import type { PodInfo } from '../cluster/pod-info.js';

/**
 * Returns why the pod cannot go on a node, or undefined if it can. The words are kube-scheduler's, so that existing
 * alerts still match.
 */
export type Check = (node: NodeInfo) => string | string[] | undefined;

/**
 * Does the work that depends only on the pod, and returns a cheap check for each node. Returns undefined if the rule
 * does not apply to the pod.
 */
export type Filter = (pod: PodInfo, cluster: Cluster) => Check | undefined;
