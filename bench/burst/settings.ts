/** What the flags set. Each case has defaults of its own for the first three. */
export interface Settings {
  /** How many objects. */
  readonly count: number;
  /** How many bursts or restarts, each with a fresh operator process. */
  readonly runs: number;
  /** Whether each Deployment is about 5 KB, or has only its required fields. */
  readonly realistic: boolean;
  /** In how many of the bursts the operator is left to finish its later writes, so that its peak memory is known. */
  readonly memoryRuns: number;
  /** Options for the operator's `node`. */
  readonly nodeOptions: readonly string[];
  /** A folder for a CPU profile of each burst. */
  readonly profile: string | undefined;
}
