import type { Action } from '../../protocol.js';

interface Wording {
  readonly button: string;
  readonly done: string;
  readonly meaning: string;
}

export const WORDING: Readonly<Record<Action['verb'], Wording>> = {
  wake: {
    button: 'Wake',
    done: 'Woke',
    meaning: 'No window holds it below its original size. Nothing is lowered, and a freeze stays in place.',
  },
  override: { button: 'Override', done: 'Overrode', meaning: 'This size beats every window and cron rule.' },
  freeze: { button: 'Freeze', done: 'Froze', meaning: 'Tidewheel changes nothing while it lasts. It beats a wake.' },
  clear: {
    button: 'Clear',
    done: 'Cleared the override on',
    meaning: 'The override ends, and the schedules take over again.',
  },
  suspend: {
    button: 'Suspend',
    done: 'Suspended',
    meaning: 'The schedule stops acting on all its workloads until it is resumed.',
  },
  resume: {
    button: 'Resume',
    done: 'Resumed',
    meaning: 'The schedule acts again. Cron runs that it missed are skipped.',
  },
};

export function subjectOf(action: Action): string {
  const key = 'schedule' in action ? action.schedule : action.workload;
  return key?.split('/').at(-1) ?? `namespace ${'namespace' in action ? action.namespace : ''}`;
}
