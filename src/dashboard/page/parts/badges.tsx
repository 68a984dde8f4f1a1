import type { JSX } from 'preact';
import type { Row } from '../../protocol.js';
import { overrideName } from '../words.js';

/** Each state has a word, so that colour is never the only sign. */
export function Badges({ row: { hasProblem, exists, override, wokenBy, suspended } }: { row: Row }): JSX.Element {
  return (
    <>
      {hasProblem && <span class="badge error">{exists ? 'Problem' : 'Not found'}</span>}
      {override && <span class="badge override">{overrideName(override)}</span>}
      {wokenBy && <span class="badge">Woken by a {wokenBy}</span>}
      {suspended && <span class="badge">Suspended</span>}
    </>
  );
}
