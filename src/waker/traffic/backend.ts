import type { TcpNetConnectOpts } from 'node:net';
import type { Progress } from './page.js';

export interface RequestHead {
  readonly url: string;
  readonly userAgent: string;
}

/** One port of one Service. This is all that the code which handles connections knows of the cluster. */
export interface Backend {
  /** `namespace/name`. */
  readonly serviceKey: string;
  isHttp(): boolean;
  readyPods(): readonly Pick<TcpNetConnectOpts, 'host' | 'port'>[];
  /** Why the request wakes nothing, if it does not. */
  ignores(request: RequestHead): 'userAgent' | 'path' | undefined;
  /** Says that the Service is in use, by the caller with this IP address. It is cheap to call often. */
  wake(caller: string, request?: RequestHead): void;
  progress(): Progress;
}

/** How a connection or request ended, for the metrics. */
export type Outcome =
  'passed' | 'page' | 'ignored' | 'timed_out' | 'abandoned' | 'over_limit' | 'bad_request' | 'failed';
