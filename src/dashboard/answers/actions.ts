import {
  applyOverride,
  changesSize,
  describeLive,
  lacksCalendar,
  previewOverride,
  UNFORESEEN,
} from '../../inspect/index.js';
import { type Client, type Kind, messageOf } from '../../kube/index.js';
import { decide, describeTarget, OVERRIDE_LABEL, type Override, type Schedule } from '../../scaling/engine/index.js';
import { describeProblem } from '../../scaling/messages/index.js';
import { SCHEDULE_KINDS, type ScheduleObject } from '../../scaling/schedules/index.js';
import type { Board } from '../board.js';
import type { Cluster } from '../cluster.js';
import { Refusal } from '../http/refusal.js';
import type { Action, ActionPreview, Effect, LabelAction, ScheduleAction } from '../protocol.js';
import { finite } from '../row.js';

const EFFECTS_SHOWN = 100;

interface Intent {
  readonly action: Action;
  readonly effects: readonly Effect[];
  readonly planUnknown?: boolean;
  /** Resolves with what it wrote, in words, if anything. */
  carryOut(client: Client): Promise<string | undefined>;
}

/** Says what an action would change, and asks the cluster by a dry run whether it would allow it. */
export async function previewAction(cluster: Cluster, board: Board, request: Action): Promise<ActionPreview> {
  const { action, effects, planUnknown, carryOut } = intentOf(cluster, board, request);
  const outcome = await carryOut(cluster.manager.client.with({ dryRun: true })).then(
    (write) => ({ write }),
    (error) => ({ refusal: messageOf(error) }),
  );
  const moving = effects.toSorted((a, b) => Number(a.unchanged) - Number(b.unchanged));
  const shown = moving.slice(0, EFFECTS_SHOWN).map(({ target, before, after, unchanged, obstacle }) => {
    return { target, before, after, unchanged, obstacle };
  });
  return { action, effects: shown, affected: effects.length, planUnknown, ...outcome };
}

export async function act(cluster: Cluster, board: Board, request: Action): Promise<object> {
  await intentOf(cluster, board, request).carryOut(cluster.manager.client);
  return {};
}

function intentOf(cluster: Cluster, board: Board, action: Action): Intent {
  return 'schedule' in action ? scheduleIntent(cluster, action) : labelIntent(cluster, board, action);
}

function labelIntent(cluster: Cluster, board: Board, action: LabelAction): Intent {
  const { namespace, workload, until = 'next' } = action;
  const target = workload === undefined ? undefined : board.entry(workload)?.ref;
  if (!cluster.shows(namespace) || (workload !== undefined && target?.namespace !== namespace)) {
    throw new Refusal(404, `${workload ?? namespace} is no longer on the dashboard.`);
  }
  const now = cluster.manager.clock.now();
  const value = valueFor(action);
  const snapshot = cluster.snapshot();
  if (typeof until === 'number' && until <= now) throw new Refusal(400, 'That end has passed. Choose a later one.');

  const end = typeof until === 'number' ? until : { next: undefined, never: Infinity }[until];
  const preview = previewOverride(snapshot, { namespace, target, value, until: end }, now);
  return {
    action: { ...action, until: finite(preview.until) ?? 'never' },
    effects: preview.effects,
    planUnknown: preview.planUnknown,
    carryOut: async (client) => {
      const { written, kept } = await applyOverride(client, preview);
      if (kept) throw new Refusal(409, kept);
      if (written.length === 0 && preview.failure) {
        throw new Refusal(409, `${preview.failure} ${preview.effects[0]?.obstacle ?? ''}`.trim());
      }
      if (written.length === 0) return undefined;
      const place = written.length === 1 ? written[0] : `${written.length} workloads`;
      if (preview.label === undefined) return `Removes the label ${OVERRIDE_LABEL} from ${place}.`;
      const replaces = preview.replaces === undefined ? '' : `, in place of ${preview.replaces}`;
      return `Sets the label ${OVERRIDE_LABEL}=${preview.label} on ${place}${replaces}.`;
    },
  };
}

function valueFor({ verb, replicas, workload }: LabelAction): Override['value'] | undefined {
  if (verb === 'override' && (replicas === undefined || workload === undefined)) {
    throw new Refusal(400, 'An override needs a workload and a size. Give both.');
  }
  return ({ wake: 'awake', freeze: 'frozen', override: replicas, clear: undefined } as const)[verb];
}

function scheduleIntent(cluster: Cluster, action: ScheduleAction): Intent {
  const schedule = cluster.model.schedules.get(action.schedule);
  if (!schedule) throw new Refusal(404, `${action.schedule} no longer exists.`);
  const suspend = action.verb === 'suspend';
  const state = suspend ? 'suspended' : 'active';
  // Cron runs that were missed during a suspension are skipped, so no cron rule changes a size on resuming.
  const changed: Schedule = schedule.problem ? schedule : { ...schedule, state, cronRules: [] };
  const { targets } = cluster.model.resolveTargets(schedule);
  const { model } = cluster;
  const effects = targets.map((ref): Effect => {
    const before = model.observe(ref);
    const after = {
      ...before,
      schedules: before.schedules.map((each) => (each.key === schedule.key ? changed : each)),
    };
    const decision = decide(after, cluster.manager.clock.now());
    const problem = schedule.problem ?? decision.problem;
    return {
      target: describeTarget(ref),
      before: describeLive(before),
      after: describeLive(after, decision),
      unchanged: !changesSize(after, decision),
      obstacle: problem && describeProblem(problem),
      ...(!suspend && lacksCalendar(schedule) && UNFORESEEN),
    };
  });
  const kind: Kind<ScheduleObject> = SCHEDULE_KINDS[schedule.kind];
  return {
    action,
    effects,
    carryOut: async (client) => {
      await client.patch(kind, schedule, { spec: { suspend: suspend || null } });
      return `${suspend ? 'Sets spec.suspend on' : 'Removes spec.suspend from'} ${schedule.key}.`;
    },
  };
}
