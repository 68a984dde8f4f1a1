interface Curve {
  readonly label: string;
  readonly colour: string;
  readonly dashed: boolean;
  /** One list of milliseconds for each round. */
  readonly rounds: readonly (readonly number[])[];
}

const [WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM] = [720, 340, 60, 690, 50, 290];

/** How many workloads had changed by each moment after the instant. */
export function plot(title: string, curves: readonly Curve[]): string {
  const rounds = curves.flatMap((curve) => curve.rounds);
  const count = Math.max(...rounds.map(({ length }) => length));
  const longest = Math.max(...rounds.map((round) => round.at(-1) ?? 0));
  const step = 250 * Math.ceil(longest / 3000);
  const span = Math.ceil(longest / step) * step;
  const x = (ms: number): string => (LEFT + (ms / span) * (RIGHT - LEFT)).toFixed(1);
  const y = (done: number): string => (BOTTOM - (done / count) * (BOTTOM - TOP)).toFixed(1);
  const text = (at: string, anchor: string, words: string): string =>
    `<text ${at} text-anchor="${anchor}">${words}</text>`;

  const grid = [0, 0.25, 0.5, 0.75, 1].map((share) => {
    const level = y(share * count);
    return `<path d="M${LEFT} ${level}H${RIGHT}" stroke="#ddd"/>${text(`x="${LEFT - 8}" y="${level}" dy="4"`, 'end', `${share * count}`)}`;
  });
  const ticks = Array.from({ length: span / step + 1 }, (_, tick) =>
    text(`x="${x(tick * step)}" y="${BOTTOM + 18}"`, 'middle', `${(tick * step) / 1000}`),
  );
  const lines = curves.map(({ label, colour, dashed, rounds: own }, row) => {
    const style = `fill="none" stroke="${colour}" stroke-width="1.8"${dashed ? ' stroke-dasharray="5 4"' : ''}`;
    const paths = own.map((round) => {
      const points = round.flatMap((ms, index) =>
        index % 10 === 0 || index === round.length - 1 ? `${x(ms)},${y(index + 1)}` : [],
      );
      return `<polyline ${style} points="${points.join(' ')}"/>`;
    });
    const level = BOTTOM - 40 + row * 20;
    return `${paths.join('')}<path ${style} d="M${RIGHT - 200} ${level}h30"/>${text(`x="${RIGHT - 162}" y="${level + 4}"`, 'start', label)}`;
  });
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${WIDTH} ${HEIGHT}" font-family="sans-serif" font-size="13" fill="#222">`,
    `<title>${title}</title><rect width="${WIDTH}" height="${HEIGHT}" fill="#fff"/>`,
    text(`x="${LEFT}" y="26" font-size="15" font-weight="bold"`, 'start', title),
    text(`x="${(LEFT + RIGHT) / 2}" y="${HEIGHT - 10}"`, 'middle', 'Seconds after the instant'),
    ...grid,
    ...ticks,
    ...lines,
    '</svg>\n',
  ].join('\n');
}
