import { refOf } from '../../runtime/index.js';
import { SECOND } from '../../scaling/time/index.js';
import type { Backend } from '../traffic/backend.js';
import type { Progress } from '../traffic/page.js';
import { type Coverage, coverageOf, hasPodThatStays, isDueToSleep } from './coverage.js';
import { ignoredBy } from './ignored.js';
import type { RequestRecorder } from './requests.js';
import type { ClusterView } from './view.js';

/** An operator that runs has acted on a request well within this. */
const OPERATOR_PATIENCE = 30 * SECOND;

/** One port of a Service, as the cluster has it at each moment. */
export function backendOf(
  serviceKey: string,
  portName: string,
  { view, requests, now }: { view: ClusterView; requests: RequestRecorder; now: () => number },
): Backend {
  const { namespace = '', name } = refOf(serviceKey);
  const coverage = (): Coverage[] => {
    const service = view.services.get(serviceKey);
    return service ? coverageOf(service, view.recordsIn(namespace)) : [];
  };
  const heeding = (request: Parameters<Backend['wake']>[1]): Coverage[] =>
    coverage().filter(
      ({ record }) => !request || !ignoredBy(record.spec.request?.ignore, request.url, request.userAgent),
    );

  return {
    serviceKey,
    isHttp: () => view.services.get(serviceKey)?.ports.find((port) => port.name === portName)?.isHttp ?? false,
    readyPods: () => view.readyPods(serviceKey, portName),
    ignores: (request) =>
      heeding(request).length > 0
        ? undefined
        : ignoredBy(coverage()[0]?.record.spec.request?.ignore, request.url, request.userAgent),
    wake(caller, request): void {
      const covering = coverage();
      // The waker may be there for another port's sake. Traffic that a sleep does not affect is no reason to wake.
      const isDue = covering.some(({ workloads }) => workloads.some(isDueToSleep));
      if (isDue && hasPodThatStays(covering, view.readyPodNames(serviceKey, portName))) return;
      for (const each of heeding(request)) void requests.record(each, name, caller);
    },
    progress(): Progress {
      const covering = coverage();
      const isStalled = covering.some(
        ({ record, workloads }) => workloads.some(({ state }) => state === 'asleep') && isUnanswered(record, now()),
      );
      const workloads = covering.flatMap(({ record }) => record.spec.workloads);
      return { namespace, service: name, isStalled, workloads: workloads.filter(({ state }) => state !== 'stopped') };
    },
  };
}

/** The last request should still keep it awake, and has had time to. */
function isUnanswered({ spec, status }: Coverage['record'], now: number): boolean {
  const age = now - Date.parse(status?.lastRequest?.at ?? '');
  return age > OPERATOR_PATIENCE && age < (spec.request?.forSeconds ?? 0) * SECOND;
}
