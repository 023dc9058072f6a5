/**
 * The key of an option of `Teammate` and `TeamLead` that is not public. It is for a client that reads the member's mail
 * and claims its tasks by itself, as that of the MCP server does. An agent with a desk claims nothing, and neither
 * answers nor acks any message, except that a teammate still agrees to shut down.
 */
export const DESK = Symbol('desk');

/** What a teammate needs to know of such a client, to tell its lead when it is idle. */
export interface Desk {
  /** Whether the client has a task, or mail that it has yet to deal with. */
  hasWork(): Promise<boolean>;
  /** Takes the function that makes the teammate ask `hasWork` again. */
  onChange(refresh: () => Promise<void>): void;
}

export function deskOf(options: object): Desk | undefined {
  return (options as { [DESK]?: Desk })[DESK];
}
