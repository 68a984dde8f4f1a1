// Reads as much of HTTP/1 as it takes to decide about a request. Whether it is valid is for the pod to say.

import type { RequestHead } from './backend.js';
import { MAX_READ_AHEAD_BYTES } from './caller.js';

const HTTP2_PREFACE = 'PRI * HTTP/2.0';
const TLS_HANDSHAKE = '\x16\x03';
const REQUEST_LINE = /^[\r\n]*([\w!#$%&'*+.^`|~-]+) ([^ \r\n]+) HTTP\/1\.\d\r?\n/;
const START_OF_REQUEST_LINE = /^[\r\n]*([\w!#$%&'*+.^`|~-]+( [ -~\x80-\xff]*\r?)?)?$/;
/** These are about one connection. */
const HOP_HEADER = /^(connection|keep-alive|proxy-connection):/i;
/** Java's HttpURLConnection sends this for any request. */
const JAVA_ACCEPT = /^text\/html, image\/gif, image\/jpeg, \*/;

export interface Request extends RequestHead {
  readonly method: string;
  /** It gets the waiting page in place of a wait. */
  readonly isBrowser: boolean;
  /** The bytes for the pod, given those that the caller has sent. */
  rewrite(bytes: Buffer): Buffer;
}

/** What a connection begins with. `opaque` is HTTP/2 or TLS. */
export type Opening = Request | 'incomplete' | 'opaque' | 'not_http' | 'too_large';

export function readOpening(bytes: Buffer): Opening {
  const text = bytes.toString('latin1', 0, MAX_READ_AHEAD_BYTES);
  if (text.startsWith(HTTP2_PREFACE) || text.startsWith(TLS_HANDSHAKE)) return 'opaque';
  const unfinished = bytes.length > MAX_READ_AHEAD_BYTES ? 'too_large' : 'incomplete';
  const [line, method = '', url = ''] = REQUEST_LINE.exec(text) ?? [];
  if (!line) return START_OF_REQUEST_LINE.test(text) || TLS_HANDSHAKE.startsWith(text) ? unfinished : 'not_http';
  const blankLineAt = text.slice(line.length - 1).search(/\n\r?\n/);
  if (blankLineAt < 0) return unfinished;

  const end = line.length + blankLineAt;
  const fields = text.slice(line.length, end).split(/(?<=\n)/);
  const header = (name: string): string =>
    fields
      .filter((field) => field.slice(0, name.length + 1).toLowerCase() === `${name}:`)
      .map((field) => field.slice(name.length + 1).trim())
      .join(', ');
  const userAgent = header('user-agent');
  const isUpgrade = header('upgrade') !== '' || method === 'CONNECT';
  // NTLM authenticates a connection, over several requests.
  const staysOpen = isUpgrade || /^(NTLM|Negotiate) /i.test(header('authorization'));
  return {
    method,
    url,
    userAgent,
    isBrowser: method === 'GET' && !isUpgrade && wantsPage(header('accept'), userAgent, header('sec-fetch-mode')),
    rewrite: staysOpen ? (all) => all : closing(line.length, end),
  };
}

/** Some libraries list text/html by default. A person at curl, or one who lists nothing else, has asked for it. */
function wantsPage(accept: string, userAgent: string, fetchMode: string): boolean {
  if (!/\btext\/html\b/.test(accept)) return false;
  if (fetchMode === 'navigate' || accept === 'text/html') return true;
  return /Mozilla\/|^curl\//.test(userAgent) && !JAVA_ACCEPT.test(accept);
}

/** Asks the pod to close the connection after its answer. The header fields lie between these two offsets. */
function closing(start: number, end: number): Request['rewrite'] {
  return (bytes) => {
    const fields = bytes.toString('latin1', start, end).split(/(?<=\n)/);
    const kept = `${fields.filter((field) => !HOP_HEADER.test(field)).join('')}Connection: close\r\n`;
    return Buffer.concat([bytes.subarray(0, start), Buffer.from(kept, 'latin1'), bytes.subarray(end)]);
  };
}
