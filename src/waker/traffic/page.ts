// The waiting page. It has no script and loads nothing, since every other request to its Service would be held.

import type { RecordedWorkload } from '../../scaling/schedules/index.js';

export const RELOAD_SECONDS = 2;
const MAX_ROWS = 12;

export const PAGE_HEADERS: Readonly<Record<string, string>> = {
  'content-type': 'text/html; charset=utf-8',
  'content-security-policy': "default-src 'none'; style-src 'unsafe-inline'; img-src data:",
  'x-content-type-options': 'nosniff',
};

type Workload = Pick<RecordedWorkload, 'kind' | 'name' | 'state' | 'cause'>;

export interface Progress {
  readonly namespace: string;
  readonly service: string;
  readonly workloads: readonly Workload[];
  /** The request has been recorded, and the operator has not acted on it. */
  readonly isStalled: boolean;
}

/** In the order in which they are listed. */
const TONES = ['failing', 'starting', 'waiting', 'ready'] as const;

interface Status {
  readonly tone: (typeof TONES)[number];
  readonly text: string;
}

const CAUSES = new Map<string | undefined, Status>([
  ['WaitingForStage', { tone: 'waiting', text: 'Waits for its turn' }],
  // An autoscaler may be adding a node, so this is no failure yet.
  ['Unschedulable', { tone: 'starting', text: 'Waits for a node with room' }],
  ['ImagePullFailed', { tone: 'failing', text: 'Its image cannot be pulled' }],
  ['ContainerFailing', { tone: 'failing', text: 'A container keeps failing' }],
  ['QuotaExceeded', { tone: 'failing', text: 'A quota refuses its pods' }],
  ['PodsNotCreated', { tone: 'failing', text: 'Its pods are refused' }],
]);

const STYLE = `
:root { color-scheme: light dark; --page: #f4f6f8; --card: #fff; --text: #17212b; --muted: #566573; --line: #dfe5ea;
  --starting: #0b6bcb; --ready: #17753c; --failing: #b3261e; --waiting: var(--muted) }
@media (prefers-color-scheme: dark) { :root { --page: #0f151b; --card: #18212a; --text: #e6edf3; --muted: #9aa9b7;
  --line: #2b3946; --starting: #6cb6ff; --ready: #63d18a; --failing: #ff8f87 } }
* { box-sizing: border-box }
body { margin: 0; min-height: 100vh; display: grid; place-items: center; padding: 1rem; background: var(--page);
  color: var(--text); font: 1rem/1.5 system-ui, sans-serif }
main { width: 100%; max-width: 32rem; padding: 2rem; background: var(--card); border: 1px solid var(--line);
  border-radius: .875rem; overflow-wrap: anywhere }
h1 { margin: 0; font-size: 1.375rem; line-height: 1.3 }
p { margin: .5rem 0 0; color: var(--muted) }
ul { margin: 1.5rem 0 0; padding: 0; list-style: none }
li { display: flex; flex-wrap: wrap; gap: 0 1rem; justify-content: space-between; padding: .625rem 0;
  border-top: 1px solid var(--line) }
small, footer { color: var(--muted); font-size: .8125rem }
footer { padding-top: 1rem; border-top: 1px solid var(--line) }
.status::before { content: ""; display: inline-block; width: .5rem; height: .5rem; margin: 0 .5rem .0625rem 0;
  border-radius: 50%; background: currentColor }
${TONES.map((tone) => `.${tone} { color: var(--${tone}) }`).join('\n')}
@media (prefers-reduced-motion: no-preference) { .starting::before { animation: pulse 1s infinite } }
@keyframes pulse { 50% { opacity: .25 } }`;

export function waitingPage({ namespace, service, workloads, isStalled }: Progress): string {
  const rows = workloads
    .map((workload) => ({ ...workload, ...statusOf(workload) }))
    .sort((a, b) => TONES.indexOf(a.tone) - TONES.indexOf(b.tone));
  let [title, lead] = [
    `Waking ${namespace}`,
    `It was asleep. This page will load “${service}” as soon as it is ready.`,
  ];
  if (isStalled) {
    title = `${namespace} has not begun to wake`;
    lead = 'Your request is recorded, but Tidewheel’s operator has not acted on it. Tell whoever runs this cluster.';
  } else if (rows[0]?.tone === 'failing') {
    title = `${namespace} is having trouble waking`;
    lead = 'Part of it cannot start, and may need its owner. This page goes on trying.';
  }
  const items = rows.slice(0, MAX_ROWS).map(({ name, kind, tone, text }) => {
    return `<li><span>${escaped(name)} <small>${escaped(kind)}</small></span> <span class="status ${tone}">${text}</span></li>`;
  });
  if (rows.length > MAX_ROWS) items.push(`<li><small>and ${rows.length - MAX_ROWS} more</small></li>`);
  const ready = rows.filter(({ tone }) => tone === 'ready').length;
  return `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="robots" content="noindex">
<meta http-equiv="refresh" content="${RELOAD_SECONDS}">
<link rel="icon" href="data:,">
<title>${escaped(title)}</title>
<style>${STYLE}</style>
<main>
<h1>${escaped(title)}</h1>
<p>${escaped(lead)}</p>
<ul>${items.join('\n')}</ul>
<footer>${ready} of ${rows.length} ready · Reloads every ${RELOAD_SECONDS} seconds · Tidewheel</footer>
</main>
</html>
`;
}

function statusOf({ state, cause }: Workload): Status {
  if (state === 'awake') return { tone: 'ready', text: 'Ready' };
  if (state === 'asleep') return { tone: 'waiting', text: 'Asleep' };
  return CAUSES.get(cause) ?? { tone: 'starting', text: 'Starting' };
}

function escaped(text: string): string {
  return text.replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}
