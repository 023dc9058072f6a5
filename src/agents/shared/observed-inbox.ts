import { InboxClient, type SendOptions } from '../../inbox/inbox-client.js';
import type { BroadcastResult } from '../../inbox/send/broadcast.js';
import type { Receipt } from '../../inbox/send/receipt.js';
import type { Payload } from '../../protocol/messages/message-types.js';
import type { AgentContext } from './agent-context.js';
import type { AgentRoster } from './agent-roster.js';

/** A send that has begun. `receipt` is `undefined` if it fails. */
export interface Sending {
  to: string;
  receipt: Promise<Receipt | undefined>;
  message: string | Payload;
  options: SendOptions | undefined;
}

/** An agent's public `inbox`. The agent has to know what its user's code sends through it. */
export class ObservedInbox extends InboxClient {
  readonly #roster: AgentRoster;
  readonly #onSend: (sending: Sending) => void;

  constructor({ store, team, name, roster }: AgentContext, onSend: (sending: Sending) => void) {
    super({ store, team, name });
    this.#roster = roster;
    this.#onSend = onSend;
  }

  // Async for a promise of its own, so that a failure which the caller ignores is still an unhandled rejection.
  override async send(to: string, message: string | Payload, options?: SendOptions): Promise<Receipt> {
    const receipt = this.#roster.withRepair(() => super.send(to, message, options));
    this.#onSend({ to, message, options, receipt: receipt.catch(() => undefined) });
    return await receipt;
  }

  override broadcast(message: string | Payload, options?: SendOptions): Promise<BroadcastResult> {
    return this.#roster.withRepair(() => super.broadcast(message, options));
  }
}
