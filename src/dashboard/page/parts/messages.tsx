import type { ComponentChildren, JSX } from 'preact';

interface BlankProps {
  title: string;
  busy?: boolean;
  children?: ComponentChildren;
}

/** Fills a view that has nothing to show, and says why. */
export function Blank({ title, busy, children }: BlankProps): JSX.Element {
  return (
    <div class="blank" aria-busy={busy}>
      <img src="icon.svg" alt="" width="40" height="40" />
      <h2>{title}</h2>
      <p>{children}</p>
    </div>
  );
}

interface CalloutProps {
  tone: 'note' | 'error';
  alert?: boolean;
  children: ComponentChildren;
}

export function Callout({ tone, alert, children }: CalloutProps): JSX.Element {
  return (
    <p class={`callout ${tone}`} role={alert ? 'alert' : undefined}>
      {children}
    </p>
  );
}

/** Shows the first message in full, and the others on request. */
export function Notices({ notices: [first, ...others] }: { notices: readonly string[] }): JSX.Element | null {
  if (first === undefined) return null;
  if (others.length === 0) return <Callout tone="note">{first}</Callout>;
  return (
    <details class="callout note">
      <summary>
        {first} <span class="more">{others.length} more</span>
      </summary>
      <ul>
        {others.map((notice) => (
          <li key={notice}>{notice}</li>
        ))}
      </ul>
    </details>
  );
}
