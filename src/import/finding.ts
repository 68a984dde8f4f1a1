// What an import has to tell about its input, as data. messages.ts turns a finding into a sentence.

/** The schedules will not do all that the old tool does. Any of these makes the exit status 1. */
const LOSSES = [
  'Unreadable',
  'UnknownSetting',
  'NoEquivalent',
  'TooManyWindows',
  'ClockChange',
  'MixedZones',
  'KindNotScaled',
  'DeletesVolumes',
  'ExcludedByLabel',
  'VariableUnknown',
  'WrongDialect',
  'SeveralDownscalers',
  'ConflictingSettings',
  'GracePeriod',
  'ForcedByPod',
  'NewWorkloadsLeftOut',
  'PartialLabelMatch',
  'AutoscalerFollowsWorkload',
  'LeftAsleep',
  'NeverWakes',
  'SleepsAndWakesAtOnce',
  'CustomPatch',
  'SleepInfosOverlap',
  'OriginalMissing',
  'AsleepAndLeftOut',
  'ShellCommand',
  'OtherFormula',
  'Paused',
  'NotAlternating',
  'LongCooldown',
  'ScheduleNotFound',
  'AutoscalerNotInFiles',
  'CountsFromMidnight',
  'BothDayFields',
  'PartOfDayExcluded',
  'ThroughAutoscaler',
] as const;

/** A likely mistake in the input, or something that had to be assumed. */
const WARNINGS = [
  'ToolNotFound',
  'ZoneUnknown',
  'KindForbidden',
  'UnknownKey',
  'IgnoredKey',
  'KindNotIncluded',
  'NamespaceNotWatched',
  'EmptySpan',
  'NightNeverMatches',
  'BadExcludeUntil',
  'AutoscalerNotLowered',
  'OperatorLeftOut',
  'NewNamespacesLeftOut',
  'FilterMatchesNothing',
  'ExcludedNameMissing',
  'AsleepNow',
  'StoppedSinceImport',
  'StaleOriginal',
  'ActiveUntilEnd',
  'Cooldown',
  'NeedsMinReplicas',
  'CutAtMidnight',
  'DefaultZoneUsed',
  'Unused',
  'AlreadyOver',
  'YearIgnored',
  'MidnightExcluded',
  'EarlierImport',
  'TargetsKept',
] as const;

export type FindingReason = (typeof LOSSES)[number] | (typeof WARNINGS)[number];

/** A finding, before it is known which object it is about. */
export interface Remark {
  readonly reason: FindingReason;
  /** The field, annotation or flag at fault. */
  readonly field?: string | undefined;
  readonly value?: string | undefined;
  /** What else the sentence names, such as a zone, another object or a parser's complaint. */
  readonly detail?: string | undefined;
}

export interface Finding extends Remark {
  /** Such as `shop/Deployment/web`. Absent if it is about the whole import. */
  readonly subject?: string | undefined;
}

export function isLoss({ reason }: Remark): boolean {
  return LOSSES.some((loss) => loss === reason);
}

/** Thrown where the rest of an object makes no sense without the setting. The object is then left out. */
export class LeftOut extends Error {
  readonly remark: Remark;

  constructor(remark: Remark) {
    super(remark.reason);
    this.remark = remark;
  }
}

export type Report = (remark: Remark) => void;

/** Each finding once, in the order of discovery. */
export class Findings {
  readonly #all = new Map<string, Finding>();

  add(finding: Finding): void {
    const { subject, reason, field, value, detail } = finding;
    this.#all.set(JSON.stringify([subject, reason, field, value, detail]), finding);
  }

  about(subject: string): Report {
    return (remark) => this.add({ ...remark, subject });
  }

  /** What `convert` returns. If it throws a `LeftOut`, that is recorded and the result is undefined. */
  attempt<T>(subject: string, convert: (report: Report) => T): T | undefined {
    try {
      return convert(this.about(subject));
    } catch (error) {
      if (!(error instanceof LeftOut)) throw error;
      this.add({ ...error.remark, subject });
      return undefined;
    }
  }

  list(): Finding[] {
    return [...this.#all.values()];
  }
}
