import { once } from 'node:events';
import { kinds, messageOf } from '../../kube/index.js';
import type { Manager, ManagerOptions } from '../../runtime/index.js';
import { ClusterWatch, type ModelOptions, watchHeldKinds } from '../cluster/index.js';
import { badOverrideIn, decide, OVERRIDE_LABEL } from '../engine/index.js';
import { describeProblem } from '../messages/index.js';
import { type Instant, parseZone } from '../time/index.js';
import { addControllers } from './controllers.js';
import { History } from './history.js';
import { OperatorMetrics } from './metrics.js';
import { ReportController } from './report-controller.js';
import { EventReporter } from './reporter.js';
import { SavingsMeter } from './savings/meter.js';
import { type RecorderOptions, SavingsRecorder } from './savings/recorder.js';
import { sizePolicyOf } from './size-policy.js';
import { SizesFirst } from './sizes-first.js';
import { TargetStates } from './target-state.js';
import { addWaking } from './wake/index.js';

interface OperatorOptions extends Omit<ModelOptions, 'writesToCluster' | 'confined'> {
  /** Logs what it would change, and writes nothing at all. */
  readonly dryRun?: boolean | undefined;
  /** Without this, or in a dry run, no SavingsRecords are written. */
  readonly savings?: RecorderOptions | undefined;
  /** Called once, when the leader first has thousands of targets. */
  readonly onManyTargets?: (() => void) | undefined;
}

const MANY_TARGETS = 2500;

/** The controllers limit the requests in flight. The client leaves room above that for requests that hang. */
export const OPERATOR_CLIENT: ManagerOptions['client'] = { concurrency: 192 };

/** Adds the operator's watches and controllers to a manager. A standby keeps its model current, and runs nothing else. */
export function addOperator(manager: Manager, options: OperatorOptions = {}): void {
  const { client, clock, events, log } = manager;
  const { dryRun = false, namespaces } = options;
  const watch = new ClusterWatch(manager, { ...options, writesToCluster: !dryRun });
  const { model } = watch;
  const now = (): Instant => clock.now();

  // Only the target controller writes `states`. The reporter adds to `history`, and the schedule controller removes
  // what it has stored in status. Only the schedule controller writes `shortTargets`.
  const states = new TargetStates({ size: MANY_TARGETS, onReached: options.onManyTargets });
  const history = new History();
  const shortTargets = new Map<string, number>();

  const sizesFirst = new SizesFirst(states);
  const meter = new SavingsMeter(model, now);
  const metrics = new OperatorMetrics(manager, watch, states, shortTargets, meter);
  const report = new EventReporter(manager, { model, history, metrics, meter, sizesFirst, dryRun });

  const sizePolicy = sizePolicyOf(client, now);
  const waking = dryRun ? undefined : addWaking(manager, watch, namespaces);
  const io = {
    ...waking?.io,
    model,
    client,
    events,
    now,
    decide,
    report,
    dryRun,
    states,
    history,
    shortTargets,
    sizesFirst,
  };
  const { listener, flush, findings, readiness } = addControllers(manager, { ...io, sizePolicy }, (namespace) => {
    waking?.enqueue(namespace);
    reports?.enqueue(namespace);
  });
  const reports: ReportController | undefined = dryRun
    ? undefined
    : new ReportController(manager, { ...io, ...findings, calendarSpec: (name) => watch.calendarSpec(name) });

  manager.addReadinessCheck(() => watch.problems.join('\n') || zoneProblem(model.schedules.defaultZoneInUse));
  watch.onSynced(() => {
    if (watch.missingCrds) log.error({}, 'Some CRDs are missing. Run "tidewheel crds | kubectl apply -f -"');
    else log.info({ schedules: [...model.schedules.all()].length }, 'Watching');
    manager.add(runAsLeader);
  });

  async function runAsLeader(signal: AbortSignal): Promise<void> {
    const unlisten = watch.listen(listener);
    const stopping = (signal.aborted ? Promise.resolve() : once(signal, 'abort')).then(unlisten);
    const savings = dryRun ? undefined : options.savings;
    const recorderIO = { client, clock, log, meter, states, sizesFirst };
    const recording = savings && new SavingsRecorder(recorderIO, savings, namespaces).run(signal);
    waking?.lead(listener, readiness);
    model.notifyAll(listener);
    reports?.watch(manager, namespaces);
    if (!dryRun) warnOfBadNamespaceOverrides(manager, watch, namespaces);
    manager.add(() => sizesFirst.waitUntilIdle().then(() => watchHeldKinds(manager, watch, namespaces, signal)));

    await stopping;
    await Promise.all([flush(), recording]);
  }
}

function zoneProblem(defaultZone: string | undefined): string | undefined {
  try {
    if (defaultZone !== undefined) parseZone(defaultZone);
    return undefined;
  } catch (error) {
    return `TZ: ${messageOf(error)}`;
  }
}

function warnOfBadNamespaceOverrides(
  { events }: Manager,
  watch: ClusterWatch,
  watched: readonly string[] | undefined,
): void {
  watch.namespaces.onChange(({ type, object: { name, uid = '', labels }, previous }) => {
    const isNews = type !== 'delete' && previous?.labels[OVERRIDE_LABEL] !== labels[OVERRIDE_LABEL];
    const problem = isNews && watched?.includes(name) !== false ? badOverrideIn(labels, false) : undefined;
    // The Event goes in the namespace itself, where its users look.
    const subject = { metadata: { name, namespace: name, uid } };
    if (problem) events.warning(kinds.Namespace, subject, problem.reason, describeProblem(problem));
  });
}
