import { nearest } from '../../scaling/schedules/index.js';
import type { Report } from '../finding.js';
import { NAMESPACE, type PeerObject } from '../objects/peer-object.js';
import { isTrue } from './go-rules.js';
import { HOUR_KEYS, PREFIX } from './scope.js';
import type { Dialect } from './time-spec.js';

const EVERYWHERE = [...HOUR_KEYS, 'exclude', 'exclude-until'];
const FORCE = ['force-uptime', 'force-downtime'];
const GO = [...EVERYWHERE, ...FORCE, 'downscale-replicas', 'grace-period', 'scale-children', 'upscale-excluded'];

const KEYS: Readonly<Record<Dialect, Record<'workload' | 'namespace', readonly string[]>>> = {
  python: {
    workload: [...EVERYWHERE, 'downtime-replicas', 'grace-period'],
    namespace: [...EVERYWHERE, 'downtime-replicas', ...FORCE],
  },
  go: { workload: GO, namespace: GO },
};

/** The downscaler writes these itself. */
const STATE = ['original-replicas', 'original-pause-replicas'];

/** The settings in an object's annotations that this dialect reads there. Every other `downscaler/*` key is reported. */
export function settingsOn({ kind, metadata }: PeerObject, dialect: Dialect, report: Report): Map<string, string> {
  const keys = KEYS[dialect][kind === NAMESPACE.kind ? 'namespace' : 'workload'];
  const values = new Map<string, string>();
  for (const [field, value] of Object.entries(metadata.annotations ?? {})) {
    const key = field.slice(PREFIX.length);
    if (!field.startsWith(PREFIX) || STATE.includes(key)) continue;
    if (keys.includes(key)) values.set(key, value);
    else if (key === 'downtime-replicas' || GO.includes(key)) report({ reason: 'IgnoredKey', field, value });
    else {
      const meant = nearest(key, keys);
      report({ reason: 'UnknownKey', field, detail: meant && PREFIX + meant });
    }
  }
  const grace = values.get('grace-period');
  if (Number.parseFloat(grace ?? '') > 0)
    report({ reason: 'GracePeriod', field: `${PREFIX}grace-period`, value: grace });
  if (isTrue(values.get('scale-children'))) report({ reason: 'NoEquivalent', field: `${PREFIX}scale-children` });
  return values;
}

/** Whether it has a setting, or the downscaler has left its state on it. */
export function isAnnotated({ metadata }: PeerObject): boolean {
  return Object.keys(metadata.annotations ?? {}).some((key) => key.startsWith(PREFIX));
}
