import type { TeamsWarningCode } from '../../errors.js';
import type { InboxMessage } from '../../protocol/envelope.js';
import { isTypedRequest } from '../../protocol/messages/typed-message.js';

/** Whether a teammate with a desk leaves a message to its client. */
export const isForTeammatesDesk = (message: InboxMessage) =>
  message.payload.type !== 'shutdown_request' && !isTypedRequest(message);

/**
 * A client that reads a member's mail and claims its tasks by itself, as that of the MCP server does. An agent with a
 * desk claims nothing, and answers only the requests on which no client could decide, such as one to shut down.
 */
export interface Desk {
  /** Whether the client has a task, or mail that it has yet to deal with. Otherwise a teammate goes idle. */
  hasWork(): Promise<boolean>;
  /** The requests that a lead leaves to the client, by the ids that their answers must have. */
  readonly openRequests: Set<string>;
  /** Stops the client's work, as far as a server can. */
  interrupt(reason: string): Promise<void>;
  /** Passes on to the client a warning that it must act on. The client may never see the store's warnings. */
  warn(warning: { code: TeamsWarningCode; member: string; message: string }, signal: AbortSignal): Promise<void>;
  /** Takes the function that makes the agent read its team again, for the desk to call after the client has acted. */
  onChange(refresh: () => Promise<void>): void;
}
