/** The answer to a request, in full. */
export interface Verdict {
  /** Yes or no. */
  approved: boolean;
  /** Why. Whoever asked gets to read it. Claude Code gets the reason for an approval as a message, which starts a turn. */
  reason?: string | undefined;
  /** For a tool call that is allowed: the input to use in place of the one asked for. */
  updatedInput?: Record<string, unknown> | undefined;
  /** For a plan that is approved: the mode in which to carry it out. */
  permissionMode?: PermissionMode | undefined;
  /** Set by the SDK on a denial that no one decided, as when the lead has no handler or its handler fails. */
  unanswered?: boolean | undefined;
}

/** Why an agent asks about a tool call. */
export interface AskReason {
  /** Claude Code's name for the cause, such as `safetyCheck`, or `rule` for an `ask` rule in the user's settings. */
  type?: string | undefined;
  /** The cause in words. */
  text?: string | undefined;
  /** The path that the call may not touch unasked. */
  blockedPath?: string | undefined;
  /** The user's `ask` rule that matches the call, where `type` names another cause. */
  rule?: string | undefined;
}

/** What a bot asks its lead to allow. */
export interface ToolCall {
  /** The tool, or any name for what the bot is about to do. */
  toolName: string;
  /** Its arguments. */
  input?: Record<string, unknown> | undefined;
  /** One line for whoever decides. */
  description?: string | undefined;
  /** Why it asks. */
  reason?: AskReason | undefined;
}

/** Claude Code's permission modes. Any other name is passed on as it is. */
export type PermissionMode =
  'default' | 'acceptEdits' | 'plan' | 'auto' | 'dontAsk' | 'bypassPermissions' | (string & {});
