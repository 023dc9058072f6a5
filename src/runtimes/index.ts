/**
 * Runtimes, which let any agent or program be a teammate: {@link command} for a script or an agent that runs once,
 * {@link headlessClaude} for Claude Code, and {@link acp} for Codex, Gemini CLI and other ACP agents. Give one as
 * `runtime` to `lead.spawn` or `new Teammate`. With {@link worktrees}, each task gets a git worktree of its own.
 *
 * No shell reads a command or its arguments, and the child process has no terminal. An interrupt, a task's time limit
 * or the teammate's end also ends the processes that the work started. They get SIGTERM, and SIGKILL two seconds later.
 * A line that an agent prints may have up to 32 MiB.
 *
 * @module agent-teams-sdk/runtimes
 */
export type * from './runtime.js';
export { acp, type AcpOptions } from './acp/acp.js';
export { headlessClaude, type HeadlessClaudeOptions } from './headless/headless-claude.js';
export { command, type CommandOptions } from './command/command-runtime.js';
export type { Workspace } from './workspace.js';
export { worktrees, type LeftWorktree, type Worktrees, type WorktreesOptions } from './worktrees/worktrees.js';
