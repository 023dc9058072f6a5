/** The answer to a request, in full. */
export interface Verdict {
  /** Yes or no. */
  approved: boolean;
  /** Why. Whoever asked gets to read it. Claude Code gets the reason for an approval as a message, which starts a turn. */
  reason?: string;
  /** For a tool call that is allowed: the input to use in place of the one asked for. */
  updatedInput?: Record<string, unknown>;
  /** For a plan that is approved: the mode in which to carry it out. */
  permissionMode?: PermissionMode;
}

/** What a bot asks its lead to allow. */
export interface ToolCall {
  /** The tool, or any name for what the bot is about to do. A Claude Code 2.1.47 lead answers only for its own tools. */
  toolName: string;
  /** Its arguments. */
  input?: Record<string, unknown>;
  /** One line for whoever decides. */
  description?: string;
}

/** Claude Code's permission modes. Any other name is passed on as it is. */
export type PermissionMode =
  'default' | 'acceptEdits' | 'plan' | 'auto' | 'dontAsk' | 'bypassPermissions' | (string & {});
