import type { NamespaceFlags } from '../inspect/flags.js';

export interface SuggestFlags extends NamespaceFlags {
  perReplica?: number;
  timeZone?: string;
  coverage: number;
  maxWindows: number;
  minReplicas: number;
  leadTime?: string;
  calendar?: string;
  history?: string;
  to?: string;

  prometheus?: string;
  query?: string;
  step?: string;
  bearerTokenFile?: string;
  username?: string;
  passwordFile?: string;
  caFile?: string;
  header?: string[];
  allowPartial?: boolean;

  filename?: string;
  column?: string[];
  dateOrder?: 'dmy' | 'mdy' | 'ymd';
  decimalMark?: 'point' | 'comma';
  fileTimeZone?: string;
}

export const DEFAULT_HISTORY = '35d';
export const DEFAULT_STEP = '5m';
