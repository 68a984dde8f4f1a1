import { ConnectionError } from './errors.js';

export function parseBody<T>(body: string): T {
  try {
    return JSON.parse(body);
  } catch (cause) {
    throw new ConnectionError('The reply is not complete JSON. Check that the server URL is an API server.', { cause });
  }
}

/** How many brackets are open inside an object's `metadata`: `{object:{metadata:{` and `{items:[{metadata:{`. */
const METADATA_DEPTH = { event: 3, list: 4 };

/**
 * Parses a watch event or a list, but leaves each object's `metadata.managedFields` as text until it is read. Those
 * are two thirds of the time and memory that a pod costs, and few programs ever look at them.
 */
export function parseObjects<T>(bytes: Buffer, shape: keyof typeof METADATA_DEPTH): T {
  const deferred: string[] = [];
  let text = '';
  let position = 0;
  for (const [start, end] of findManagedFields(bytes, shape)) {
    text += bytes.toString('utf8', position, start) + deferred.length;
    deferred.push(bytes.toString('utf8', start, end));
    position = end;
  }
  const parsed = parseBody<T & { object?: Parsed; items?: Parsed[] }>(text + bytes.toString('utf8', position));
  if (deferred.length === 0) return parsed;
  for (const { metadata } of parsed.items ?? [parsed.object ?? {}]) {
    if (typeof metadata?.managedFields === 'number') defer(metadata, deferred[metadata.managedFields]);
  }
  return parsed;
}

/** In the parsed object, `managedFields` holds an index into the list of deferred texts. */
interface Parsed {
  metadata?: { managedFields?: unknown };
}

function defer(metadata: object, source: string | undefined): void {
  let text = source;
  let value: unknown;
  const set = (next: unknown): void => {
    value = next;
    text = undefined;
  };
  const get = (): unknown => {
    if (text !== undefined) set(JSON.parse(text));
    return value;
  };
  Object.defineProperty(metadata, 'managedFields', { get, set, enumerable: true, configurable: true });
}

const QUOTE = 0x22;
const BACKSLASH = 0x5c;
const OPEN_OBJECT = 0x7b;
const CLOSE_OBJECT = 0x7d;
const OPEN_LIST = 0x5b;
const CLOSE_LIST = 0x5d;
const METADATA_KEY = Buffer.from('"metadata":');
const MANAGED_FIELDS_KEY = Buffer.from('"managedFields":');

/** The byte ranges of the lists. JSON with white space after its colons has none, and is simply parsed whole. */
function findManagedFields(bytes: Buffer, shape: keyof typeof METADATA_DEPTH): [number, number][] {
  const metadataDepth = METADATA_DEPTH[shape];
  const ranges: [number, number][] = [];
  const { length } = bytes;
  let depth = 0;
  let keyStart = 0;
  let inMetadata = false;
  let rangeStart = -1;
  for (let at = 0; at < length; at++) {
    const byte = bytes[at];
    if (byte === QUOTE) {
      keyStart = at;
      while (++at < length) {
        const inner = bytes[at];
        if (inner === QUOTE) break;
        if (inner === BACKSLASH) at++;
      }
    } else if (byte === OPEN_OBJECT || byte === OPEN_LIST) {
      depth++;
      if (depth === metadataDepth) inMetadata = holds(bytes, keyStart, at, METADATA_KEY);
      else if (depth === metadataDepth + 1 && inMetadata && holds(bytes, keyStart, at, MANAGED_FIELDS_KEY))
        rangeStart = at;
    } else if ((byte === CLOSE_OBJECT || byte === CLOSE_LIST) && --depth === metadataDepth && rangeStart >= 0) {
      ranges.push([rangeStart, at + 1]);
      if (shape === 'event') break;
      rangeStart = -1;
    }
  }
  return ranges;
}

function holds(bytes: Buffer, start: number, end: number, expected: Buffer): boolean {
  return end - start === expected.length && expected.compare(bytes, start, end) === 0;
}
