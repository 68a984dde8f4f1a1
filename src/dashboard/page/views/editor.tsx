import type { ComponentChildren, JSX } from 'preact';
import type { ManifestProblem } from '../../protocol.js';

interface Props {
  text: string;
  problems: readonly ManifestProblem[];
  onInput: (text: string) => void;
  /** Shown beside a manifest that has no problem. */
  children: ComponentChildren;
}

const LINE_HEIGHT = 20;

/** A text area with each problem level with its line, or just below the problem before it. */
export function Editor({ text, problems, onInput, children }: Props): JSX.Element {
  const count = text.split('\n').length;
  const lines = [...new Set(problems.map(({ line }) => line ?? 1))].sort((a, b) => a - b);
  const faulty = new Set(problems.flatMap(({ line }) => line ?? []));
  return (
    <div class="editor card">
      <div class="manifest-text" style={{ lineHeight: `${LINE_HEIGHT}px` }}>
        {[...faulty].map((line) => (
          <i key={line} class="problem-line" style={{ top: (line - 1) * LINE_HEIGHT, height: LINE_HEIGHT }} />
        ))}
        <pre aria-hidden="true">{Array.from({ length: count }, (_, index) => index + 1).join('\n')}</pre>
        <textarea
          aria-label="Manifest"
          aria-describedby="verdict"
          aria-invalid={problems.length > 0}
          wrap="off"
          spellcheck={false}
          autocapitalize="off"
          rows={count + 1}
          value={text}
          onInput={(event) => onInput(event.currentTarget.value)}
        />
      </div>
      <div id="verdict" class="verdict" aria-live="polite">
        {lines.length === 0 ? children : <div class="gap" style={{ height: ((lines[0] ?? 1) - 1) * LINE_HEIGHT }} />}
        {lines.map((start, index) => (
          <div key={start} class="beside" style={{ minHeight: ((lines[index + 1] ?? start) - start) * LINE_HEIGHT }}>
            {problems
              .filter(({ line = 1 }) => line === start)
              .map(({ line, field, message }) => (
                <p key={`${field} ${message}`} class="problem">
                  {line !== undefined && <b>Line {line} </b>}
                  {field && <code>{field}</code>} {message}
                </p>
              ))}
          </div>
        ))}
      </div>
    </div>
  );
}
