import type { Payload } from '../protocol/messages/message-types.js';

/** A send that has begun. `receipt` resolves to `undefined` if the send fails. */
export interface Sending {
  to: string;
  message: string | Payload;
  options: { summary?: string | undefined } | undefined;
  receipt: Promise<{ id: string } | undefined>;
}

/** How an agent takes part in the calls that its user makes on its `inbox` and `tasks`. */
export interface ClientHooks {
  /** A bot's own way to report to its lead. It never rejects. */
  tellLead?: ((report: { text: string; summary: string }) => Promise<unknown>) | undefined;
  /** Runs a call that needs the roster, and runs it again if a damaged config stopped it and could be repaired. */
  withRepair: <T>(work: () => Promise<T>) => Promise<T>;
  onSend?: (sending: Sending) => void;
  /** The agent's name. Its `tasks.assign` speaks in this name. */
  name?: string;
  /** Aborts when the agent closes. Waits that began before then end with its reason; later calls and waits work. */
  signal?: AbortSignal;
}

export const NO_HOOKS: ClientHooks = { withRepair: (work) => work() };
