import { writeFileSync } from 'node:fs';
import { fillDeployments, fillScheduled } from './fleet.js';
import { plot } from './plot.js';
import { startBurstOperator } from './profile.js';
import { type Pair, printPair, printSummary } from './report.js';
import { bareRound, type OperatorRound, operatorRound, type Venue } from './rounds.js';
import type { Scenario } from './scenarios.js';
import type { Settings } from './settings.js';
import type { Stage } from './stage.js';
import { Witness } from './witness.js';

const WARM_UP_PATCHES = 1000;
const MAX_SET_UP_TRIES = 4;

/** Alternates bare rounds with bursts of the operator's, and prints each pair and then the medians. */
export async function alternate(venue: Venue, { runs, memoryRuns }: Settings): Promise<Pair[]> {
  let allowedMs = venue.setUpMs;
  const burst = async (letFinish: boolean): Promise<OperatorRound> => {
    for (let tries = 0; tries < MAX_SET_UP_TRIES; tries++) {
      const { round, setUpMs } = await operatorRound(venue, allowedMs, letFinish);
      allowedMs = 1.25 * setUpMs;
      if (round) return round;
      console.log('  The set-up did not end 3 s before the instant. It starts again, with more time.');
    }
    throw new Error('The set-up keeps running too close to the instant. Is the machine busy?');
  };

  // This round is not counted. It warms the API server up, which would otherwise slow the first bare round.
  await bareRound(venue, Math.min(venue.count, WARM_UP_PATCHES));
  const pairs: Pair[] = [];
  while (pairs.length < runs) {
    const pair = { bare: await bareRound(venue), operator: await burst(pairs.length < memoryRuns) };
    printPair(pairs.push(pair), pair);
  }
  printSummary(pairs);
  return pairs;
}

interface LocalOptions {
  /** Of both the operator and the bare client. Default: the administrator's. */
  readonly kubeconfig?: string;
  beforeEachRound?(): Promise<void>;
}

/** Runs `scenario` on a local control plane, whose objects are written afresh for each round. */
export async function localBursts(
  stage: Stage,
  scenario: Scenario,
  settings: Settings,
  { kubeconfig = stage.plane.kubeconfig, beforeEachRound }: LocalOptions = {},
): Promise<Pair[]> {
  const { count, realistic } = settings;
  console.log(`  ${count} ${scenario.title}, on ${realistic ? '5 KB' : 'small'} Deployments. Operator / bare:`);
  const witness = new Witness(stage.plane.kubeconfig);
  const venue: Venue = {
    scenario,
    count,
    witness,
    bareKubeconfig: kubeconfig,
    setUpMs: 4500 + count * (realistic ? 3 : 2),
    prepareBare: () => Promise.all([beforeEachRound?.(), fillDeployments(stage, settings, scenario.earlierBarePatch)]),
    prepareOperator: (instant) => Promise.all([beforeEachRound?.(), fillScheduled(stage, settings, scenario, instant)]),
    startOperator: () => startBurstOperator(kubeconfig, settings),
  };
  return alternate(venue, settings).finally(() => witness.stop());
}

export function drawPlot(path: string, pairs: readonly Pair[]): void {
  const roundsOf = (who: keyof Pair): (readonly number[])[] => pairs.map((pair) => pair[who].lateness);
  const curves = [
    { label: 'tidewheel run', colour: '#0b6fb8', dashed: false, rounds: roundsOf('operator') },
    { label: 'Bare /scale patches', colour: '#777', dashed: true, rounds: roundsOf('bare') },
  ];
  const count = pairs[0]?.bare.lateness.length;
  writeFileSync(path, plot(`Deployments changed, of ${count} that are due in one second`, curves));
}
