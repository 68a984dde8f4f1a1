import type { JSX } from 'preact';
import type { SizeStep } from '../../protocol.js';
import { whole } from '../words.js';
import { type Plateau, plateausOf, type Scale } from './scale.js';

interface Props {
  steps: readonly SizeStep[];
  scale: Scale;
  height: number;
  until?: number | undefined;
  /** An override decides the size until this time. */
  heldUntil?: number | undefined;
  labelled?: boolean;
}

const HEADROOM = 8;
const FLOOR = 4;
const DIGIT_WIDTH = 6.5;
const FINEST_WIDTH = 3;

/** A step chart as tall as its own peak. Zero is a dotted line, so that asleep differs from small. */
export function Shape({ steps, scale, height, until = Infinity, heldUntil = 0, labelled }: Props): JSX.Element {
  const end = Math.min(until, scale.to);
  const held = coarsened(plateausOf(steps, scale.now, Math.min(heldUntil, end)), scale);
  const free = coarsened(plateausOf(steps, Math.max(scale.now, heldUntil), end), scale);
  const plateaus = [...held, ...free];
  const peak = plateaus.reduce((most, { size }) => Math.max(most, size), 1);
  const base = height - FLOOR;
  const y = (size: number): number => Math.round(base - (size && Math.max(2, (size / peak) * (base - HEADROOM))));

  const outline = (part: readonly Plateau[], before: Plateau | undefined): JSX.Element | undefined => {
    const [first] = part;
    if (!first) return undefined;
    let area = `M${scale.x(first.from)} ${base}`;
    let edge = `M${scale.x(first.from)} ${y((before ?? first).size)}`;
    let zero = '';
    for (const { from, to, size } of part) {
      const [right, top] = [scale.x(to), y(size)];
      area += `V${top}H${right}`;
      edge += size === 0 ? `V${top}M${right} ${top}` : `V${top}H${right}`;
      if (size === 0) zero += `M${scale.x(from)} ${top}H${right}`;
    }
    return (
      <>
        <path class="area" d={`${area}V${base}Z`} />
        <path class="edge" d={edge} />
        <path class="zero" d={zero} />
      </>
    );
  };

  // Each size is written once, on the first plateau that has room for it.
  const labels = new Map<number, JSX.Element>();
  for (const { from, to, size } of labelled ? plateaus : []) {
    if (size === 0 || labels.has(size)) continue;
    const [left, right, top, text] = [scale.x(from), scale.x(to), y(size), whole(size)];
    if (right - left < text.length * DIGIT_WIDTH + 4) continue;
    const x = Math.min((left + right) / 2, left + 8 + text.length * DIGIT_WIDTH);
    labels.set(
      size,
      <text key={size} x={x} y={base - top >= 16 ? top + 12 : top - 4}>
        {text}
      </text>,
    );
  }
  return (
    <g class="shape">
      <g class="held">{outline(held, undefined)}</g>
      {outline(free, held.at(-1))}
      {[...labels.values()]}
    </g>
  );
}

/** Changes that are too close to tell apart become one swing between their extremes, which bounds the path's length. */
function coarsened(plateaus: readonly Plateau[], scale: Scale): Plateau[] {
  const runs: { from: number; to: number; sizes: number[] }[] = [];
  for (const { from, to, size } of plateaus) {
    const run = runs.at(-1);
    if (run && scale.x(to) - scale.x(run.from) < FINEST_WIDTH) {
      run.to = to;
      run.sizes.push(size);
    } else {
      runs.push({ from, to, sizes: [size] });
    }
  }
  return runs.flatMap(({ from, to, sizes }) => {
    const sorted = sizes.toSorted((a, b) => a - b);
    const extremes = [...new Set(sizes)].filter((size) => size === sorted[0] || size === sorted.at(-1));
    const length = (to - from) / extremes.length;
    return extremes.map((size, index) => ({ from: from + index * length, to: from + (index + 1) * length, size }));
  });
}
