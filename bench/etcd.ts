// Just enough of etcd's gRPC API to read and write a local control plane's objects directly. Keys and values are
// latin1 strings, which have one character for each byte.
import { once } from 'node:events';
import { type ClientHttp2Session, connect } from 'node:http2';
import { connect as connectSocket } from 'node:net';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { ETCD_SOCKET } from '../src/testing/control-plane/flags.js';
import type { ControlPlane } from '../src/testing/index.js';

const GRPC_HEADER_BYTES = 5;
const RANGE_RESPONSE_KVS = 2;
const KEY_VALUE_VALUE = 5;

export class Etcd {
  readonly #session: ClientHttp2Session;

  constructor({ directory }: ControlPlane) {
    this.#session = connect('http://etcd', { createConnection: () => connectSocket(join(directory, ETCD_SOCKET)) });
  }

  async get(key: string): Promise<string> {
    const entry = fieldOf(await this.#call('Range', key), RANGE_RESPONSE_KVS);
    const value = entry && fieldOf(entry, KEY_VALUE_VALUE);
    if (!value) throw new Error(`etcd has no key ${key}.`);
    return value.toString('latin1');
  }

  async put(key: string, value: string): Promise<void> {
    await this.#call('Put', key, value);
  }

  async delete(key: string): Promise<void> {
    await this.#call('DeleteRange', key);
  }

  close(): void {
    this.#session.close();
  }

  async #call(method: string, ...fields: string[]): Promise<Buffer> {
    const headers = { ':method': 'POST', ':path': `/etcdserverpb.KV/${method}`, 'content-type': 'application/grpc' };
    const stream = this.#session.request(headers).end(message(fields));
    const [[response], reply] = await Promise.all([once(stream, 'response'), buffer(stream)]);
    if (reply.length === 0) throw new Error(`etcd refused a ${method} of ${fields[0]}: ${response['grpc-message']}`);
    return reply.subarray(GRPC_HEADER_BYTES);
  }
}

/** A gRPC message whose fields, numbered from 1, are these byte strings, each shorter than 16 KiB. */
function message(fields: readonly string[]): Buffer {
  const body = Buffer.concat(
    fields.flatMap((field, index) => [
      Buffer.from([((index + 1) << 3) | 2, (field.length & 127) | 128, field.length >> 7]),
      Buffer.from(field, 'latin1'),
    ]),
  );
  return Buffer.concat([Buffer.from([0, 0, 0, body.length >> 8, body.length & 255]), body]);
}

/** The first byte string with this field number, in a protobuf message that has only byte strings and integers. */
function fieldOf(bytes: Buffer, number: number): Buffer | undefined {
  let offset = 0;
  const varint = (): number => {
    const byte = bytes.readUInt8(offset++);
    return byte < 128 ? byte : byte - 128 + 128 * varint();
  };
  while (offset < bytes.length) {
    const [tag, integerOrLength] = [varint(), varint()];
    if ((tag & 7) === 0) continue;
    if (tag >> 3 === number) return bytes.subarray(offset, offset + integerOrLength);
    offset += integerOrLength;
  }
  return undefined;
}
