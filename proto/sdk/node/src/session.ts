import { create } from '@bufbuild/protobuf';

import { AutomationService } from './gen/foreclick/v1/automation_pb.js';
import { SceneSchema, SessionSchema, TicketSchema } from './gen/foreclick/v1/types_pb.js';
import type * as v1 from './messages.js';
import type { Abortable, ActionOptions } from './options.js';
import { toAction } from './requests.js';
import type { Transport } from './transport.js';

const rpc = AutomationService.method;

/** One action, step by step. */
export class Session {
  readonly id: string;
  readonly scene: v1.Scene;
  readonly candidates: v1.Candidate[];
  readonly #transport: Transport;
  readonly #key: { sessionId: string; capabilityToken: string };

  constructor(
    transport: Transport,
    { session = create(SessionSchema), capabilityToken }: v1.ProposeResponse,
  ) {
    this.id = session.sessionId;
    this.scene = session.scene ?? create(SceneSchema);
    this.candidates = session.candidates;
    this.#transport = transport;
    this.#key = { sessionId: this.id, capabilityToken };
  }

  /** Outlines these candidates, or else every eligible one. */
  async highlight(...candidates: v1.Candidate[]): Promise<void> {
    const candidateIds = candidates.map((candidate) => candidate.candidateId);
    await this.#transport.call(rpc.highlight, { ...this.#key, candidateIds });
  }

  /** Waits for a rule, a grant or the person to say yes. */
  async confirm(
    { candidateId }: v1.Candidate,
    { ttlSecs, signal, ...options }: ActionOptions & Abortable & { ttlSecs?: number } = {},
  ): Promise<v1.Ticket> {
    const request = { ...this.#key, candidateId, action: toAction(options), ticketTtlSecs: ttlSecs };
    return (await this.#transport.call(rpc.confirm, request, signal)).ticket ?? create(TicketSchema);
  }

  /** Spends the ticket, checks the target again, acts and verifies. */
  async execute(ticket: v1.Ticket): Promise<v1.ExecuteResponse> {
    return this.#transport.call(rpc.execute, { ...this.#key, ticket });
  }

  /** The session as it stands, also for a while after it has ended. */
  async show(): Promise<v1.Session> {
    return (await this.#transport.call(rpc.getSession, this.#key)).session ?? create(SessionSchema);
  }

  /** Ends the session, if it has not begun to execute. */
  async cancel(): Promise<void> {
    await this.#transport.call(rpc.cancelSession, this.#key);
  }

  /** Replays the events after the one with that id, then follows them until the session ends. */
  async *events({ after, signal }: { after?: bigint } & Abortable = {}): AsyncGenerator<v1.SessionEvent> {
    const request = { ...this.#key, afterEventId: after };
    for await (const { event } of this.#transport.stream(rpc.watchSession, request, signal)) {
      if (event) yield event;
    }
  }
}
