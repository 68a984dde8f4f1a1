import { printSpread } from '../statistics.js';
import type { OperatorRound, Round } from './rounds.js';

/** A burst of the operator's, and the bare round just before it. */
export interface Pair {
  readonly bare: Round;
  readonly operator: OperatorRound;
}

const first = ({ lateness }: Round): number => lateness[0] ?? Number.NaN;
const last = ({ lateness }: Round): number => lateness.at(-1) ?? Number.NaN;

export function printPair(number: number, { bare, operator }: Pair): void {
  const against = (ours: number, limit: number): string =>
    `${ours.toFixed(0)} / ${limit.toFixed(0)} ms = ${(ours / limit).toFixed(2)}`;
  const { finished, startUpWrites } = operator;
  const parts = [
    `first ${first(operator)} ms`,
    `last ${against(last(operator), last(bare))}`,
    `CPU ${against(operator.cpuMs, bare.cpuMs)} (${operator.cpuWithPreparationMs.toFixed(0)} ms from 3 s before)`,
    operator.rejections + bare.rejections > 0 && `429s ${operator.rejections} / ${bare.rejections}`,
    finished && `${finished.writes} writes in ${(finished.afterMs / 1000).toFixed(0)} s`,
    finished && `peak ${finished.peakMiB.toFixed(1)} MiB`,
    startUpWrites > 0 && `writes at start-up: ${startUpWrites}`,
  ];
  console.log(`  ${number}: ${parts.filter(Boolean).join('; ')}`);
}

export function printSummary(pairs: readonly Pair[]): void {
  const row = (label: string, digits: number, figure: (pair: Pair) => number | undefined): void => {
    const values = pairs.flatMap((pair) => figure(pair) ?? []);
    if (values.length > 0) printSpread(label, values, digits);
  };
  console.log('  Medians (least to most). Each ratio is of one burst to the bare round just before it.');
  row('First change, operator (ms)', 0, ({ operator }) => first(operator));
  row('First change, bare (ms)', 0, ({ bare }) => first(bare));
  row('Last change, operator (ms)', 0, ({ operator }) => last(operator));
  row('Last change, bare (ms)', 0, ({ bare }) => last(bare));
  row('Last change, ratio', 2, ({ operator, bare }) => last(operator) / last(bare));
  row('CPU from the instant, operator (ms)', 0, ({ operator }) => operator.cpuMs);
  row('CPU from 3 s before, operator (ms)', 0, ({ operator }) => operator.cpuWithPreparationMs);
  row('CPU, bare (ms)', 0, ({ bare }) => bare.cpuMs);
  row('CPU from the instant, ratio', 2, ({ operator, bare }) => operator.cpuMs / bare.cpuMs);
  row('CPU from 3 s before, ratio', 2, ({ operator, bare }) => operator.cpuWithPreparationMs / bare.cpuMs);
  row('429s, operator', 0, ({ operator }) => operator.rejections);
  row('429s, bare', 0, ({ bare }) => bare.rejections);
  row('Status, Events and ownership written after (ms)', 0, ({ operator }) => operator.finished?.afterMs);
  row('Peak memory, operator (MiB)', 1, ({ operator }) => operator.finished?.peakMiB);
  for (const label of Object.keys(pairs[0]?.operator.otherFigures ?? {})) {
    row(label, 0, ({ operator }) => operator.otherFigures[label]);
  }
}

/** By their labels. */
export type Figures = Record<string, number>;

/** For a case with no bare rounds. Prints each run's figures, and then their medians. */
export async function printRuns(runs: number, measure: () => Promise<Figures>): Promise<void> {
  const results: Figures[] = [];
  while (results.length < runs) {
    const figures = await measure();
    const parts = Object.entries(figures).map(([label, value]) => `${label} ${Number(value.toFixed(2))}`);
    console.log(`  ${results.push(figures)}: ${parts.join('; ')}`);
  }
  console.log('  Medians (least to most).');
  for (const label of Object.keys(results[0] ?? {})) {
    const values = results.flatMap((figures) => figures[label] ?? []);
    printSpread(label, values, Math.max(...values) < 10 && !values.every(Number.isInteger) ? 2 : 0);
  }
}
