import { stat } from 'node:fs/promises';
import { PassThrough } from 'node:stream';

import { create, fromBinary, toBinary } from '@bufbuild/protobuf';
import type { DescMessage, DescMethod, MessageInitShape, MessageShape } from '@bufbuild/protobuf';
import { Client, credentials, Metadata, type ServiceError } from '@grpc/grpc-js';

import { ForeclickError, fromStatus, unreachable } from './error.js';

type Method<I, O> = DescMethod & { input: I; output: O };

const OPTIONS = {
  'grpc.default_authority': 'localhost',
  'grpc.enable_retries': 0,
  'grpc.enable_http_proxy': 0,
  'grpc.use_local_subchannel_pool': 1,
  'grpc.max_receive_message_length': 64 << 20,
};

/** Each call has a connection of its own, so there is nothing to close, and no backoff after a restart. */
export class Transport {
  readonly #socket: string;
  readonly #metadata = new Metadata();

  constructor(socket: string, token?: string, desktop?: string) {
    this.#socket = socket;
    // What no header can carry is no name either, and the daemon says so.
    if (desktop !== undefined) this.#metadata.set('x-foreclick-desktop', desktop.replace(/[^ -~]/g, '?'));
    if (!token) return;
    if (/[^ -~]/.test(token)) {
      throw new ForeclickError(
        'unauthorized',
        'the token has characters that no token has',
        'Copy it again, whole.',
      );
    }
    this.#metadata.set('authorization', `Bearer ${token}`);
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
    const bytes = Buffer.from(toBinary<I>(method.input, create<I>(method.input, request)));
    await this.#checkOwner(method.name);
    signal?.throwIfAborted();
    const client = new Client(`unix://${this.#socket}`, credentials.createInsecure(), OPTIONS);
    const same = (buffer: Buffer) => buffer;
    const path = `/${method.parent.typeName}/${method.name}`;
    const call = client.makeServerStreamRequest(path, same, same, bytes, this.#metadata.clone());
    const hangUp = () => call.cancel();
    signal?.addEventListener('abort', hangUp);
    // The stream's own iterator drops what it has buffered once an error arrives, such as a plan's last steps.
    const responses = new PassThrough({ objectMode: true });
    let failure: ServiceError | undefined;
    call.on('data', (response) => responses.write(response));
    call.on('error', (error: ServiceError) => (failure = error));
    call.on('end', () => responses.end());
    try {
      for await (const response of responses) yield fromBinary<O>(method.output, response);
      if (failure) {
        signal?.throwIfAborted();
        throw fromStatus(method.name, failure);
      }
    } finally {
      signal?.removeEventListener('abort', hangUp);
      hangUp();
      client.close();
    }
  }

  /** Node does not tell who the peer is, so the socket's owner stands for it. */
  async #checkOwner(method: string): Promise<void> {
    const { uid } = await stat(this.#socket).catch((cause: NodeJS.ErrnoException) => {
      throw unreachable(method, `no daemon answers at ${this.#socket}: ${cause.code}`);
    });
    if (uid !== process.geteuid?.()) throw unreachable(method, `${this.#socket} belongs to another user`);
  }
}
