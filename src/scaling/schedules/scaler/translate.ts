import { DEPLOYMENT } from '../../drivers/index.js';
import type { SavedSize, Schedule, ScheduleId, TargetRef, Window } from '../../engine/index.js';
import { DEFAULT_CALENDAR, parseWindowTime, type Zone } from '../../time/index.js';
import { attempt, type Manifest, scheduleId, stateOf, type TranslationContext, zoneOf } from '../translation.js';
import { checkedSpec, SpecError } from '../validation/spec-error.js';
import { parseOriginalAnnotation } from './annotations.js';
import { listedDeployment, SCALER_FINALIZER, Scaler } from './schema.js';

type Listed = Pick<TargetRef, 'namespace' | 'name'>;

export function translateScaler(object: Manifest<Scaler>, context: TranslationContext): Schedule {
  const id = scheduleId('Scaler', object.metadata);
  const listed = listedIn(object);
  const { value, problem } = attempt(() => readWindow(id, object, context));
  return {
    ...id,
    uid: object.metadata.uid ?? id.key,
    generation: object.metadata.generation,
    state: stateOf(object, SCALER_FINALIZER, problem, context),
    problem,
    zone: value?.zone,
    targets: listed.map(({ namespace, name }) => ({ type: DEPLOYMENT, namespace, object: name })),
    holdsTargets: true,
    windows: value ? [value.window] : [],
    cronRules: [],
    savedSizes: savedSizesOf(object, listed, context.previous),
  };
}

/** Read apart from the rest, since an invalid Scaler must still keep its targets as they are. */
function listedIn({ metadata, spec }: Manifest<Scaler>): Listed[] {
  return (Array.isArray(spec?.deployments) ? spec.deployments : [])
    .filter((deployment) => listedDeployment.safeParse(deployment).success)
    .map(({ name, namespace }) => ({ name, namespace: namespace || (metadata.namespace ?? 'default') }));
}

function readWindow(
  schedule: ScheduleId,
  object: Manifest<Scaler>,
  context: TranslationContext,
): { zone: Zone; window: Window } {
  const { start, end, replicas, timeZone } = checkedSpec(Scaler, object);
  if (start === end) {
    throw new SpecError('spec.end', `${end} is the same hour as start. For the whole day, write start: 0 and end: 24.`);
  }
  const zone = zoneOf(timeZone, context);
  const hours = { start: `${start}:00`.padStart(5, '0'), end: `${end}:00`.padStart(5, '0') };
  const time = parseWindowTime(hours, zone, DEFAULT_CALENDAR);
  return { zone, window: { name: `${hours.start}-${hours.end}`, schedule, size: { replicas }, priority: 0, time } };
}

/**
 * The annotations are read only until our first status write, which carries on those that are still needed.
 * Only a listed name and namespace counts, because the earlier controller mixes in other Scalers' entries.
 */
function savedSizesOf(
  { metadata, status }: Manifest<Scaler>,
  listed: readonly Listed[],
  previous: Schedule | undefined,
): SavedSize[] | undefined {
  const takingOver = status?.observedGeneration === undefined && ['Scaled', 'Failed'].includes(status?.status ?? '');
  const stored = takingOver
    ? Object.entries(metadata.annotations ?? {}).flatMap(([name, text]) => {
        const original = parseOriginalAnnotation(text);
        return original ? [{ ...original, name }] : [];
      })
    : status?.inheritedOriginals;
  const within = (list: readonly Listed[], entry: Listed): boolean =>
    list.some(({ namespace, name }) => namespace === entry.namespace && name === entry.name);
  return stored
    ?.filter((entry) => within(listed, entry) && within(previous?.savedSizes ?? listed, entry))
    .map((entry) => ({ ...entry, type: DEPLOYMENT }));
}
