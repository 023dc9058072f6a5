/**
 * Runtimes, which let any agent or program be a teammate.
 *
 * @module agent-teams-sdk/runtimes
 */
export type * from './runtime.js';
export { acp, type AcpOptions } from './acp/acp.js';
export { headlessClaude, type HeadlessClaudeOptions } from './headless/headless-claude.js';
export { command, type CommandOptions } from './command/command-runtime.js';
export type { Workspace } from './workspace.js';
export { worktrees, type LeftWorktree, type Worktrees, type WorktreesOptions } from './worktrees/worktrees.js';
