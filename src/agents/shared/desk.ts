/**
 * The key of an option of `Teammate` and `TeamLead` that is not public. It is for a client that reads the member's mail
 * and claims its tasks by itself, as that of the MCP server does. An agent with a desk claims nothing, and neither
 * answers nor acks any message, except that a teammate still agrees to shut down.
 */
export const DESK = Symbol('desk');

/** What an agent needs to know of such a client. */
export interface Desk {
  /** Whether the client has a task, or mail that it has yet to deal with. Otherwise a teammate goes idle. */
  hasWork(): Promise<boolean>;
  /** Takes the function that makes the agent read its team again, for the desk to call after the client has acted. */
  onChange(refresh: () => Promise<void>): void;
}

export function deskOf(options: object): Desk | undefined {
  return (options as { [DESK]?: Desk })[DESK];
}
