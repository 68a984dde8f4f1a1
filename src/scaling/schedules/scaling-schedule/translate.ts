import { type LabelSelector, matchesLabels } from '../../../kube/index.js';
import {
  ANY_KIND,
  type CalendarProblem,
  type LabelTest,
  type Schedule,
  type ScheduleId,
  type SpecifiedSize,
  type TargetRule,
  type Window,
} from '../../engine/index.js';
import {
  calendarExpiry,
  DAY,
  DEFAULT_CALENDAR,
  MINUTE,
  parseDuration,
  parseWindowTime,
  SECOND,
} from '../../time/index.js';
import {
  attempt,
  isStored,
  type Manifest,
  scheduleId,
  stateOf,
  type TranslationContext,
  zoneOf,
} from '../translation.js';
import { checkedSpec, inField, refuseDuplicateNames, SpecError } from '../validation/spec-error.js';
import { typeAt } from '../validation/target-kinds.js';
import { labelSelectors, refuseEmptiedSelector } from './emptied-selector.js';
import { COMPLAINT, MAX_PERCENT, SCHEDULE_FINALIZER, ScalingSchedule, scheduleTarget } from './schema.js';

type Spec = ScalingSchedule['spec'];

const MAX_LENGTH_DAYS = 31;
const DEFAULT_STAGE_TIMEOUT = 10 * MINUTE;

export function translateSchedule(object: Manifest<ScalingSchedule>, context: TranslationContext): Schedule {
  const id = scheduleId('ScalingSchedule', object.metadata);
  // Read apart from the rest, since an invalid schedule must still keep its targets as they are.
  const listed = Array.isArray(object.spec?.targets) ? object.spec.targets : [];
  const targets = listed.map((target, index) =>
    scheduleTarget.safeParse(target).success
      ? attempt(() => readTarget(`spec.targets[${index}]`, target, id, isStored(object)))
      : {},
  );
  const { value, problem: ownProblem } = attempt(() => readWindows(id, object, context));
  const selectorsBefore = context.previous ? context.previous.labelSelectors : object.status?.labelSelectors;
  const emptied = attempt(() => refuseEmptiedSelector(object.metadata, listed, selectorsBefore));
  const problem =
    targets.find((target) => target.problem)?.problem ?? emptied.problem ?? ownProblem ?? value?.calendarProblem;
  return {
    ...id,
    uid: object.metadata.uid ?? id.key,
    generation: object.metadata.generation,
    state: stateOf(object, SCHEDULE_FINALIZER, problem, context),
    problem,
    zone: value?.zone,
    targets: targets.flatMap((target) => target.value ?? []),
    fallback: object.spec?.fallback === true,
    holdsTargets: true,
    windows: value && !problem ? value.windows : [],
    cronRules: [],
    calendar: value?.calendar,
    stageTimeout: value?.stageTimeout ?? DEFAULT_STAGE_TIMEOUT,
    wakeOn: problem ? undefined : value?.wakeOn,
    scalableKinds: context.assumeFinalizer ? object.status?.scalableKinds : undefined,
    labelSelectors: problem ? selectorsBefore : labelSelectors(listed),
  };
}

function readTarget(field: string, target: Spec['targets'][number], schedule: ScheduleId, stored: boolean): TargetRule {
  const { apiVersion, kind, name, selector, namespace, namespaceSelector, stage } = target;
  const object = selector ? labelTest(`${field}.selector`, selector) : name;
  if (object === undefined || (selector && name)) throw new SpecError(field, COMPLAINT.nameOrSelector);
  if (namespace !== undefined && namespaceSelector) throw new SpecError(field, COMPLAINT.oneNamespace);
  const isAnyKind = kind === ANY_KIND.kind;
  if (isAnyKind && (name ?? apiVersion) !== undefined) throw new SpecError(field, COMPLAINT.anyKind);
  // Format version 1 could store an empty namespace. That keeps its meaning, and a new one is refused.
  if (namespace === '' && !stored) throw new SpecError(`${field}.namespace`, COMPLAINT.emptyNamespace);
  return {
    type: isAnyKind ? ANY_KIND : typeAt(field, target),
    stage,
    object,
    namespace: namespaceSelector
      ? labelTest(`${field}.namespaceSelector`, namespaceSelector)
      : namespace || schedule.namespace,
  };
}

function labelTest(field: string, selector: LabelSelector): LabelTest {
  selector.matchExpressions?.forEach(({ operator, values = [] }, index) => {
    if (operator.endsWith('In') === values.length > 0) return;
    throw new SpecError(`${field}.matchExpressions[${index}]`, COMPLAINT.values);
  });
  return (labels) => matchesLabels(selector, labels);
}

function readWindows(
  schedule: ScheduleId,
  object: Manifest<ScalingSchedule>,
  context: TranslationContext,
): Pick<Schedule, 'zone' | 'windows' | 'calendar' | 'stageTimeout' | 'wakeOn'> & { calendarProblem?: CalendarProblem } {
  const spec = checkedSpec(ScalingSchedule, object);
  const { timeZone, calendar: name, windows: listed = [], otherwise } = spec;
  const stageTimeout = readLength('spec.stageTimeout', spec.stageTimeout);
  const wakeOn = readWakeOn(spec.wakeOn);
  refuseDuplicateNames('spec.windows', listed);
  const zone = zoneOf(timeZone, context);
  const found = name === undefined ? DEFAULT_CALENDAR : context.calendar(name);
  // The object's own faults come first: they are what a check of a file without its Calendar should find.
  const calendar = 'reason' in found ? DEFAULT_CALENDAR : found;

  const windows = listed.map((window, index): Window => {
    const field = `spec.windows[${index}]`;
    return {
      name: window.name,
      schedule,
      size: readSize(field, window),
      priority: window.priority ?? 0,
      time: inField(field, () => parseWindowTime(window, zone, calendar)),
      leadTime: readLength(`${field}.leadTime`, window.leadTime),
      rampUp: readLength(`${field}.rampUp`, window.rampUp),
      rampDown: readLength(`${field}.rampDown`, window.rampDown),
    };
  });
  if (otherwise)
    windows.push({ name: 'otherwise', schedule, size: readSize('spec.otherwise', otherwise), priority: -Infinity });

  if ('reason' in found) return { zone, windows: [], calendarProblem: found };
  return {
    zone,
    windows,
    stageTimeout,
    wakeOn,
    calendar: name === undefined ? undefined : { name, expiresAt: calendarExpiry(calendar, zone) },
  };
}

function readWakeOn({ deploy, request }: Spec['wakeOn'] = {}): Schedule['wakeOn'] {
  const read = (field: string, text: string | undefined): number | undefined => {
    const length = readLength(field, text);
    if (length === 0) throw new SpecError(field, 'a wake needs some time. Write one such as 30m.');
    return length;
  };
  if (request?.services) labelTest('spec.wakeOn.request.services', request.services);
  if (!deploy && !request) return undefined;
  return {
    deploy: read('spec.wakeOn.deploy.for', deploy?.for),
    request: read('spec.wakeOn.request.for', request?.for),
  };
}

function readSize(field: string, size: NonNullable<Spec['otherwise']>): SpecifiedSize {
  const { replicas, atLeast, minReplicas, maxReplicas } = size;
  const given = [replicas, atLeast, minReplicas ?? maxReplicas].filter((each) => each !== undefined);
  if (given.length !== 1) throw new SpecError(field, COMPLAINT.oneSize);
  if ((minReplicas ?? 0) > (maxReplicas ?? Infinity))
    throw new SpecError(`${field}.maxReplicas`, COMPLAINT.orderedBounds);
  if (typeof replicas === 'string') return { percent: readPercent(`${field}.replicas`, replicas) };
  if (replicas !== undefined) return { replicas };
  if (atLeast !== undefined) return { atLeast };
  return { ...(minReplicas !== undefined && { minReplicas }), ...(maxReplicas !== undefined && { maxReplicas }) };
}

function readPercent(field: string, text: string): number {
  const word = text.trim().toLowerCase();
  const percent = word === 'original' ? 100 : Number(/^(\d+)\s*%$/.exec(word)?.[1]);
  if (percent <= MAX_PERCENT) return percent;
  throw new SpecError(field, `"${text}" is not a size: ${COMPLAINT.relativeSize}.`);
}

/** In whole seconds, on which ramps take their steps. */
function readLength(field: string, text: string | undefined): number | undefined {
  if (text === undefined) return undefined;
  const length = inField(field, () => parseDuration(text));
  if (length > MAX_LENGTH_DAYS * DAY)
    throw new SpecError(field, `"${text}" is too long. Write at most ${MAX_LENGTH_DAYS}d.`);
  return Math.ceil(length / SECOND) * SECOND;
}
