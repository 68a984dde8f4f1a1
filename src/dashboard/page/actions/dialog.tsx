import type { JSX } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { Action } from '../../protocol.js';
import { ask, useAnswer } from '../api.js';
import { usePage } from '../context.js';
import { Callout } from '../parts/messages.js';
import { HOUR, MINUTE } from '../time.js';
import { counted } from '../words.js';
import { Outcome } from './outcome.js';
import { subjectOf, WORDING } from './wording.js';

const HOURS = [1, 2, 4, 8, 24, 72];
const MAX_REPLICAS = 2 ** 31 - 1;

interface Props {
  action: Action;
  onClose: () => void;
  onDone: (news: string) => void;
}

export function ActionDialog({ action, onClose, onDone }: Props): JSX.Element {
  const { live } = usePage();
  const lasting = 'schedule' in action || action.verb === 'clear' ? undefined : action;
  const [openedAt] = useState(() => Math.ceil(live.now / MINUTE) * MINUTE);
  const [length, setLength] = useState<string | undefined>(
    () => lasting && (lasting.verb === 'freeze' ? 'never' : 'next'),
  );
  const [size, setSize] = useState(String(lasting?.replicas ?? 0));
  const [sending, setSending] = useState(false);
  const [failure, setFailure] = useState<string | undefined>(undefined);
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => dialog.current?.showModal(), []);

  const validSize = /^\d+$/.test(size) && Number(size) <= MAX_REPLICAS;
  const until = length === 'next' || length === 'never' ? length : openedAt + Number(length) * HOUR;
  const request: Action = lasting ? { ...lasting, until, replicas: Number(size) } : action;
  const {
    answer: preview,
    error,
    current,
  } = useAnswer('previewAction', validSize ? request : undefined, { everyMs: 100 });
  const refusal = failure ?? preview?.refusal;
  const ready = current && preview?.write !== undefined && !sending;
  const { button, done, meaning } = WORDING[action.verb];

  const onSubmit = async (event: Event): Promise<void> => {
    event.preventDefault();
    if (!ready) return;
    setSending(true);
    setFailure(undefined);
    try {
      await ask('act', preview.action);
      onDone(`${done} ${subjectOf(action)}.`);
      dialog.current?.close();
    } catch (thrown) {
      setFailure((thrown as Error).message);
    }
    setSending(false);
  };

  return (
    <dialog ref={dialog} aria-labelledby="action-title" onClose={onClose}>
      <form onSubmit={onSubmit}>
        <h2 id="action-title">
          {button} {subjectOf(action)}
        </h2>
        <p class="muted">{meaning}</p>
        {lasting && (
          <div class="fields">
            {action.verb === 'override' && (
              <label>
                Replicas
                <input
                  type="number"
                  min={0}
                  required
                  value={size}
                  onInput={(event) => setSize(event.currentTarget.value)}
                />
              </label>
            )}
            <label>
              How long
              <select value={length} onChange={(event) => setLength(event.currentTarget.value)}>
                {action.verb !== 'freeze' && <option value="next">Until the next change, at least an hour away</option>}
                {HOURS.map((hours) => (
                  <option key={hours} value={hours}>
                    {counted(hours, 'hour')}
                  </option>
                ))}
                <option value="never">Until it is cleared</option>
              </select>
            </label>
          </div>
        )}
        <div class="outcome" aria-live="polite">
          {!validSize && <Callout tone="error">Write a whole number of replicas, from 0 to {MAX_REPLICAS}.</Callout>}
          {validSize && preview && <Outcome preview={preview} />}
          {!preview && !error && <p class="muted">Asking the cluster…</p>}
          {error && <Callout tone="error">{error}</Callout>}
          {refusal && (
            <Callout tone="error" alert>
              <strong>Refused.</strong> {refusal}
            </Callout>
          )}
        </div>
        <footer class="buttons">
          <button type="button" onClick={() => dialog.current?.close()}>
            Cancel
          </button>
          <button type="submit" class="primary" aria-disabled={!ready}>
            {button}
          </button>
        </footer>
      </form>
    </dialog>
  );
}
