import { createContext } from 'preact';
import { useContext } from 'preact/hooks';
import type { Action, Row } from '../protocol.js';
import type { Live } from './live.js';
import type { Route } from './route.js';
import type { Zone } from './time.js';

export interface Page {
  readonly live: Live;
  /** The rows in the chosen namespace. */
  readonly rows: readonly Row[];
  readonly namespace: string | undefined;
  readonly zone: Zone;
  readonly route: Route;
  go(change: Route): void;
  /** Opens the dialog that says what the action would change. */
  propose(action: Action): void;
}

export const PageContext = createContext<Page | undefined>(undefined);

export function usePage(): Page {
  const page = useContext(PageContext);
  if (!page) throw new Error('A view was rendered outside the app.');
  return page;
}
