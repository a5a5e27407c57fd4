import http2, { type IncomingHttpHeaders, type OutgoingHttpHeaders } from 'node:http2';
import { PassThrough } from 'node:stream';

import { create, fromBinary, toBinary } from '@bufbuild/protobuf';
import type { DescMessage, DescMethod, MessageInitShape, MessageShape } from '@bufbuild/protobuf';

import type { Dial } from './connection.js';
import { broken, ForeclickError, fromTrailers, unreachable } from './error.js';

type Method<I, O> = DescMethod & { input: I; output: O };

/** Before each message, gRPC has a byte for its compression and four for its length. */
const PREFIX_BYTES = 5;

function framed(message: Uint8Array): Buffer {
  const prefix = Buffer.alloc(PREFIX_BYTES);
  prefix.writeUInt32BE(message.length, 1);
  return Buffer.concat([prefix, message]);
}

/** Takes the whole messages from the start of what has come. */
function takeMessages(chunks: Buffer[]): Buffer[] {
  const messages: Buffer[] = [];
  for (;;) {
    const size = chunks.reduce((sum, chunk) => sum + chunk.length, 0);
    if (size < PREFIX_BYTES) return messages;
    const end = PREFIX_BYTES + Buffer.concat(chunks, PREFIX_BYTES).readUInt32BE(1);
    if (size < end) return messages;
    const all = Buffer.concat(chunks.splice(0));
    messages.push(all.subarray(PREFIX_BYTES, end));
    chunks.push(all.subarray(end));
  }
}

/** Each call has a connection of its own, so there is nothing to close, and no backoff after a restart. */
export class Transport {
  readonly #dial: Dial;
  readonly #headers: OutgoingHttpHeaders = {
    ':method': 'POST',
    'content-type': 'application/grpc',
    te: 'trailers',
  };

  constructor(dial: Dial, token?: string, desktop?: string) {
    this.#dial = dial;
    // What no header can carry is no name either, and the daemon says so.
    if (desktop !== undefined) this.#headers['x-foreclick-desktop'] = desktop.replace(/[^ -~]/g, '?');
    if (!token) return;
    if (/[^ -~]/.test(token)) {
      throw new ForeclickError(
        'unauthorized',
        'the token has characters that no token has',
        'Copy it again, whole.',
      );
    }
    this.#headers.authorization = `Bearer ${token}`;
  }

  /** On the wire, a unary call is a stream of one message. */
  async call<I extends DescMessage, O extends DescMessage>(
    method: Method<I, O>,
    request: MessageInitShape<I>,
    signal?: AbortSignal,
  ): Promise<MessageShape<O>> {
    const responses: MessageShape<O>[] = [];
    for await (const response of this.stream<I, O>(method, request, signal)) responses.push(response);
    return responses[0];
  }

  async *stream<I extends DescMessage, O extends DescMessage>(
    method: Method<I, O>,
    request: MessageInitShape<I>,
    signal?: AbortSignal,
  ): AsyncGenerator<MessageShape<O>> {
    // Here, so that a value of the wrong type is not reported as a broken connection.
    const bytes = framed(toBinary<I>(method.input, create<I>(method.input, request)));
    signal?.throwIfAborted();
    const connection = await this.#dial().catch((cause: Error) => {
      throw unreachable(method.name, cause.message);
    });
    const session = http2.connect('http://localhost', { createConnection: () => connection });
    // The session waits for both halves to close, and the input of a relay that has exited may never do so.
    connection.once('end', () => session.destroy());
    try {
      signal?.throwIfAborted();
      const path = `/${method.parent.typeName}/${method.name}`;
      const call = session.request({ ...this.#headers, ':path': path }, { signal });
      // A call that fails at once has its status among the headers.
      let trailers: IncomingHttpHeaders = {};
      let cause = 'it ended early';
      call.on('response', (headers) => (trailers = headers)).on('trailers', (last) => (trailers = last));
      for (const source of [session, call]) source.on('error', (error: Error) => (cause = error.message));
      // The stream's own iterator drops what it has buffered once an error arrives, such as a plan's last steps.
      const chunks: Buffer[] = [];
      const responses = new PassThrough({ objectMode: true });
      call.on('data', (chunk: Buffer) => {
        chunks.push(chunk);
        for (const message of takeMessages(chunks)) responses.write(message);
      });
      call.on('end', () => responses.end()).on('close', () => responses.end());
      call.end(bytes);
      for await (const response of responses) yield fromBinary<O>(method.output, response);
      if (trailers['grpc-status'] === '0') return;
      signal?.throwIfAborted();
      throw 'grpc-status' in trailers ? fromTrailers(method.name, trailers) : broken(method.name, cause);
    } finally {
      session.destroy();
      connection.destroy();
    }
  }
}
