// One running downscaler, as its flags and variables describe it.

import { InputError } from '../../inspect/index.js';
import type { Context } from '../conversion.js';
import type { Report } from '../finding.js';
import { type PeerObject, subjectOf } from '../objects/peer-object.js';
import { findToolDeployments, type ToolDeployment } from '../objects/tool-deployment.js';
import { RESOURCES } from './resources.js';
import type { Scope } from './scope.js';
import type { Dialect, Grammar } from './time-spec.js';

export interface Instance {
  /** Absent if it was not found. It is then taken to have the default flags. */
  readonly deployment: PeerObject | undefined;
  readonly grammar: Grammar;
  readonly scopes: readonly [flags: Scope, env: Scope];
  /** The names in `--include-resources`. Undefined if the flags are unknown. */
  readonly resources: ReadonlySet<string> | undefined;
  readonly watches: (namespace: string) => boolean;
  readonly excludesName: (name: string) => boolean;
  /** The patterns of `--matching-labels`, as they are written and anchored at both ends. */
  readonly matchingLabels: readonly { readonly part: RegExp; readonly whole: RegExp }[];
}

/** The flags that stand for annotations, by the annotation's key. */
const HOUR_FLAGS = {
  uptime: 'default-uptime',
  downtime: 'default-downtime',
  'upscale-period': 'upscale-period',
  'downscale-period': 'downscale-period',
};

const SETTING_FLAGS: Readonly<Record<Dialect, Readonly<Record<string, string>>>> = {
  python: { ...HOUR_FLAGS, 'downtime-replicas': 'downtime-replicas' },
  go: {
    ...HOUR_FLAGS,
    'downscale-replicas': 'downtime-replicas',
    'force-uptime': 'force-uptime',
    'force-downtime': 'force-downtime',
    'upscale-excluded': 'upscale-excluded',
    exclude: 'explicit-include',
  },
};

const EXCLUDE_FLAGS = ['exclude-namespaces', 'exclude-deployments'];
const OTHER_FLAGS = ['namespace', 'include-resources', 'matching-labels', 'grace-period', ...EXCLUDE_FLAGS];
const WITHOUT_EQUIVALENT = [
  'deployment-time-annotation',
  'admission-controller',
  'upscale-target-only',
  'scale-children',
  'dry-run',
];
/** These say how the process runs, and not what it does to a workload. */
const OPERATIONAL =
  /^(interval|debug|once|k|enable-events|json-logs|leader-election|metrics|qps|burst|api-server-timeout|max-retries-on-conflict)$/;

const VARIABLES = /^(DEFAULT_|EXCLUDE_|UPSCALE_|DOWNSCALE_|DOWNTIME_|GRACE_|INCLUDE_|MATCHING_|NAMESPACE$)/;

const DEFAULT_EXCLUDED = {
  python: { namespaces: 'kube-system', names: 'py-kube-downscaler,kube-downscaler,downscaler' },
  go: { namespaces: 'kube-system,kube-downscaler', names: '' },
};

export async function findInstances(dialect: Dialect, context: Context): Promise<Instance[]> {
  const found = await findToolDeployments(context, /kube-?downscaler[^/]*$/i, VARIABLES);
  if (found.length === 0) context.findings.add({ reason: 'ToolNotFound' });
  return (found.length > 0 ? found : [undefined]).map((tool) => instanceOf(dialect, tool, context));
}

function instanceOf(dialect: Dialect, tool: ToolDeployment | undefined, { findings, defaultZone }: Context): Instance {
  const { flags = new Map<string, string>(), env = new Map<string, string>(), object } = tool ?? {};
  const report = findings.about(object ? subjectOf(object) : '');
  const variableOf = (flag: string): string => flag.toUpperCase().replaceAll('-', '_');
  const readsVariable = (flag: string): boolean =>
    dialect === 'python' || [...Object.values(HOUR_FLAGS), ...EXCLUDE_FLAGS].includes(flag);
  const fromEnv = (flag: string): string | undefined => (readsVariable(flag) && env.get(variableOf(flag))) || undefined;
  const setting = (flag: string): string | undefined => flags.get(flag) ?? fromEnv(flag);
  const listed = (flag: string, usual = ''): string[] =>
    (setting(flag) ?? usual)
      .split(',')
      .map((each) => each.trim())
      .filter(Boolean);
  const patterns = (flag: string, usual: string, whole: boolean): RegExp[] =>
    listed(flag, usual).map((text) => patternOf(text, whole, flag, object));
  const scopeOf = (read: (flag: string) => string | undefined, spell: (flag: string) => string): Scope => {
    const names = SETTING_FLAGS[dialect];
    const values = Object.entries(names).flatMap(([key, flag]) =>
      read(flag) ? [[key, read(flag) ?? ''] as const] : [],
    );
    return { values: new Map(values), fieldOf: (key) => spell(names[key] ?? key), report };
  };

  if (tool) checkFlags(dialect, tool, report);
  if (Number.parseFloat(setting('grace-period') ?? '') > 0)
    report({ reason: 'GracePeriod', field: '--grace-period', value: setting('grace-period') });
  const resources = listed('include-resources', 'deployments');
  for (const value of resources.filter((name) => !RESOURCES.some((each) => each.name === name)))
    report({ reason: 'UnknownSetting', field: '--include-resources', value });

  const isPython = dialect === 'python';
  const only = listed('namespace');
  const usual = DEFAULT_EXCLUDED[dialect];
  const excluded = isPython && only.length > 0 ? [] : patterns('exclude-namespaces', usual.namespaces, isPython);
  const names = listed('exclude-deployments', usual.names);
  const namePatterns = isPython ? [] : patterns('exclude-deployments', usual.names, false);
  return {
    deployment: object,
    grammar: {
      dialect,
      defaultZone: env.get('DEFAULT_TIMEZONE') || defaultZone?.name,
      defaultDays: env.get('DEFAULT_WEEKFRAME') || undefined,
    },
    scopes: [
      scopeOf(
        (flag) => flags.get(flag),
        (flag) => `--${flag}`,
      ),
      scopeOf(fromEnv, variableOf),
    ],
    resources: tool && new Set(resources),
    watches: (namespace) =>
      (only.length === 0 || only.includes(namespace)) && !excluded.some((each) => each.test(namespace)),
    excludesName: (name) => (isPython ? names.includes(name) : namePatterns.some((each) => each.test(name))),
    matchingLabels: listed('matching-labels').map((text) => ({
      part: patternOf(text, false, 'matching-labels', object),
      whole: patternOf(text, true, 'matching-labels', object),
    })),
  };
}

function checkFlags(dialect: Dialect, { image, flags }: ToolDeployment, report: Report): void {
  const isGo = /go-?kube-?downscaler/i.test(image);
  if (isGo ? dialect === 'python' : dialect === 'go' && /py-kube|hjacobs/.test(image))
    report({ reason: 'WrongDialect', detail: isGo ? 'go-kube-downscaler' : 'kube-downscaler' });
  const known = [...Object.values(SETTING_FLAGS[dialect]), ...OTHER_FLAGS];
  for (const [flag, value] of flags) {
    if (known.includes(flag) || OPERATIONAL.test(flag)) continue;
    const field = `--${flag}`;
    if (!WITHOUT_EQUIVALENT.includes(flag)) report({ reason: 'UnknownSetting', field });
    else if (!/^(0|f|false|)$/i.test(value)) report({ reason: 'NoEquivalent', field });
  }
}

/** Without the pattern nobody can tell which workloads are left alone, so a bad one ends the import. */
function patternOf(text: string, whole: boolean, flag: string, deployment: PeerObject | undefined): RegExp {
  try {
    return new RegExp(whole ? `^(?:${text})$` : text);
  } catch {
    const message = `--${flag} has "${text}", which is not a regular expression that Tidewheel can read. Simplify it.`;
    throw new InputError([deployment?.document.problemAt(['spec', 'template'], message) ?? { file: '', message }]);
  }
}
