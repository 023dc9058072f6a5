import type { TeamsWarningCode } from '../../errors.js';
import type { InboxMessage } from '../../protocol/envelope.js';

/**
 * A client that reads a member's mail and claims its tasks by itself, as that of the MCP server does. An agent with a
 * desk claims nothing, and neither answers nor acks any message, except that a teammate still agrees to shut down.
 */
export interface Desk {
  /** Whether the client has a task, or mail that it has yet to deal with. Otherwise a teammate goes idle. */
  hasWork(): Promise<boolean>;
  /** Hears of a message that the lead's `ask` has given to its caller, and that the lead will ack. */
  withdraw(answer: InboxMessage): void;
  /** Passes on to the client a warning that it must act on. The client may never see the store's warnings. */
  warn(warning: { code: TeamsWarningCode; member: string; message: string }, signal: AbortSignal): Promise<void>;
  /** Takes the function that makes the agent read its team again, for the desk to call after the client has acted. */
  onChange(refresh: () => Promise<void>): void;
}
