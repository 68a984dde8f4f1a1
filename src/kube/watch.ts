import { parseBody, parseObjects } from './decode.js';
import { ApiError, type Attempt, type Status } from './errors.js';

/** A bookmark's object holds only `metadata.resourceVersion`, and perhaps annotations. */
export interface WatchEvent<T> {
  type: 'ADDED' | 'MODIFIED' | 'DELETED' | 'BOOKMARK';
  object: T;
}

const NEWLINE = 0x0a;

/** Splits on bytes, so that a character cut in two by a chunk's edge is decoded whole. Throws an ERROR event. */
export function watchDecoder<T>(
  onEvent: (event: WatchEvent<T>) => void,
  attempt: Attempt,
  readsManagedFields = false,
): (chunk: Buffer) => void {
  let partial: Buffer[] = [];
  return (chunk) => {
    let start = 0;
    for (let end = chunk.indexOf(NEWLINE); end >= 0; end = chunk.indexOf(NEWLINE, start)) {
      const tail = chunk.subarray(start, end);
      const line = partial.length > 0 ? Buffer.concat([...partial, tail]) : tail;
      if (partial.length > 0) partial = [];
      start = end + 1;
      if (line.length === 0) continue;
      const event: WatchEvent<T> | { type: 'ERROR'; object: Status } = readsManagedFields
        ? parseBody(line.toString())
        : parseObjects(line, 'event');
      if (event.type === 'ERROR') throw new ApiError(event.object, attempt);
      onEvent(event);
    }
    if (start < chunk.length) partial.push(chunk.subarray(start));
  };
}
