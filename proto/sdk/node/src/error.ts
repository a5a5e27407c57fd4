import type { IncomingHttpHeaders } from 'node:http2';
import { unescape } from 'node:querystring';

import { fromBinary } from '@bufbuild/protobuf';
import { BinaryReader } from '@bufbuild/protobuf/wire';
import { AnySchema, anyUnpack } from '@bufbuild/protobuf/wkt';

import { ErrorSchema, type Candidate } from './gen/foreclick/v1/types_pb.js';

type Details = {
  dispatched?: string;
  candidates?: Candidate[];
  step?: number;
  stdout?: string;
  stderr?: string;
};

/** Why a call failed. Branch on `reason`; the set of reasons can grow. */
export class ForeclickError extends Error {
  override readonly name = 'ForeclickError';
  /** From an action: how much input went out. `none`, `partial` or `unknown`. */
  readonly dispatched?: string;
  /** With `ambiguous`: the controls that fit about equally well. */
  readonly candidates: Candidate[];
  /** From a plan: the step, from 1, that it stopped at. */
  readonly step?: number;
  /** From a command that Foreclick ended: what it had printed. */
  readonly stdout: string;
  readonly stderr: string;

  constructor(
    readonly reason: string,
    message: string,
    readonly hint: string,
    details: Details = {},
  ) {
    super(message);
    this.dispatched = details.dispatched;
    this.candidates = details.candidates ?? [];
    this.step = details.step;
    this.stdout = details.stdout ?? '';
    this.stderr = details.stderr ?? '';
  }
}

const ACTING = ['Act', 'Execute', 'ExecuteSceneAction', 'Run', 'RunPlan'];
const STATUS_DETAILS_FIELD = 3;
const OUT_OF_RANGE = '11';
const UNIMPLEMENTED = '12';

/** For a call that was not sent. */
export function unreachable(method: string, message: string): ForeclickError {
  const dispatched = ACTING.includes(method) ? 'none' : undefined;
  return new ForeclickError('daemon_unreachable', message, 'Start it with `foreclick up`.', { dispatched });
}

/** For a call that may have arrived. */
export function broken(method: string, cause: string): ForeclickError {
  return new ForeclickError(
    'daemon_unreachable',
    `the connection to the daemon failed: ${cause}`,
    'Run `foreclick up`. If an action was under way, see `foreclick audit` before retrying.',
    { dispatched: ACTING.includes(method) ? 'unknown' : undefined },
  );
}

export function fromTrailers(method: string, trailers: IncomingHttpHeaders): ForeclickError {
  // A google.rpc.Status. Its one field of use is not worth a dependency.
  const reader = new BinaryReader(Buffer.from(String(trailers['grpc-status-details-bin'] ?? ''), 'base64'));
  while (reader.pos < reader.len) {
    const [field, wireType] = reader.tag();
    if (field !== STATUS_DETAILS_FIELD) {
      reader.skip(wireType);
      continue;
    }
    const error = anyUnpack(fromBinary(AnySchema, reader.bytes()), ErrorSchema);
    if (error) return new ForeclickError(error.reason, error.message, error.hint, error);
  }
  const message = unescape(String(trailers['grpc-message'] ?? ''));
  switch (trailers['grpc-status']) {
    case OUT_OF_RANGE:
      return new ForeclickError('limit_exceeded', message, 'Send a smaller request.');
    case UNIMPLEMENTED:
      return new ForeclickError(
        'unsupported',
        'the running daemon does not know this call',
        'Restart it with `foreclick down` and `foreclick up`.',
      );
    default:
      return broken(method, message);
  }
}
