// Cron rules beside a real API Priority and Fairness limit.
import type { ControlPlane } from '../../src/testing/index.js';
import { localBursts } from './bursts.js';
import { cronRules } from './scenarios.js';
import type { Settings } from './settings.js';
import { onStage } from './stage.js';
import { waitFor } from './waiting.js';

const NAME = 'few-seats';
const FLOW_CONTROL = 'flowcontrol.apiserver.k8s.io/v1';

/** What the server does with a request for which no seat is free. */
type LimitResponse = 'Queue' | 'Reject';

function limitManifests(level: string, type: LimitResponse): object[] {
  const queuing = type === 'Queue' ? { queues: 64, handSize: 8, queueLengthLimit: 50 } : undefined;
  // With the default priority levels, two shares are five of the server's 600 seats. It may borrow no others.
  const limited = { nominalConcurrencyShares: 2, borrowingLimitPercent: 0, limitResponse: { type, queuing } };
  const everything = { verbs: ['*'], apiGroups: ['*'], resources: ['*'], namespaces: ['*'], clusterScope: true };
  const subjects = [{ kind: 'ServiceAccount', serviceAccount: { namespace: 'default', name: NAME } }];
  return [
    {
      apiVersion: FLOW_CONTROL,
      kind: 'PriorityLevelConfiguration',
      metadata: { name: level },
      spec: { type: 'Limited', limited },
    },
    {
      apiVersion: FLOW_CONTROL,
      kind: 'FlowSchema',
      metadata: { name: NAME },
      spec: {
        priorityLevelConfiguration: { name: level },
        matchingPrecedence: 500,
        distinguisherMethod: { type: 'ByUser' },
        rules: [{ subjects, resourceRules: [everything] }],
      },
    },
  ];
}

/** Sends the account's requests to a new priority level, and resolves with the seats that the server gives it. */
async function limitAccount(plane: ControlPlane, level: string, type: LimitResponse): Promise<string> {
  await plane.apply(limitManifests(level, type));
  const seats = new RegExp(
    `^apiserver_flowcontrol_current_limit_seats\\{priority_level="${level}"\\} ([1-9]\\d*)$`,
    'm',
  );
  return waitFor(
    'the priority level',
    200,
    async () => seats.exec(await plane.kubectl(['get', '--raw=/metrics']))?.[1],
  );
}

export function underFairnessLimit(type: LimitResponse, settings: Settings): Promise<unknown> {
  return onStage(async (stage) => {
    const { plane, client } = stage;
    // The administrator is in system:masters, which no limit applies to.
    const clusterRules = [{ apiGroups: ['*'], resources: ['*'], verbs: ['*'] }];
    const kubeconfig = await plane.kubeconfigFor({ name: NAME, clusterRules });
    let round = 0;
    const seats = await limitAccount(plane, `${NAME}-${round}`, type);
    console.log(`  The API server gives the account ${seats} seats. Its response beyond those is ${type}.`);

    // The server lengthens a priority level's Retry-After as it rejects requests, up to 32 s, and remembers that. Each
    // round gets a new level, so that it does not pay for the round before.
    const beforeEachRound = async (): Promise<void> => {
      await client.request('DELETE', `/apis/${FLOW_CONTROL}/prioritylevelconfigurations/${NAME}-${round}`);
      const now = await limitAccount(plane, `${NAME}-${++round}`, type);
      if (now !== seats) throw new Error(`The account’s seats changed from ${seats} to ${now}.`);
    };
    return localBursts(stage, cronRules, settings, { kubeconfig, beforeEachRound });
  });
}
