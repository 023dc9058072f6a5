import { randomUUID } from 'node:crypto';
import { TeamsError } from '../../errors.js';
import type { PermissionMode } from '../../protocol/verdict.js';
import { checkInput } from '../../util/check-input.js';
import { quote } from '../../util/text.js';
import { claudeOptionsSchema, memberCommand } from '../claude/member-command.js';
import type { Runtime } from '../runtime.js';
import { HeadlessSession } from './headless-session.js';
import { PLAN_TOOL } from './tool-approval.js';

/** Options of {@link headlessClaude}. */
export interface HeadlessClaudeOptions {
  /** The program to run. Default: `claude` on `PATH`. */
  executable?: string | undefined;
  /** More arguments, except `--settings`, `--bare` and those that set its input or output format. Default: none. */
  args?: string[] | undefined;
  /** A model's name or alias. Default: Claude Code's own. */
  model?: string | undefined;
  /**
   * Which tool calls it must ask the lead about. Default: the lead's `permissionMode`, or else `default`. With
   * `planModeRequired`, this mode begins once a plan is approved.
   */
  permissionMode?: PermissionMode | undefined;
  /**
   * Starts it in plan mode, which it leaves only when the lead approves a plan. It then works in the mode that the
   * lead's verdict names, or else in `permissionMode`, which cannot be `bypassPermissions`. Default: `false`.
   */
  planModeRequired?: boolean | undefined;
  /**
   * The folder in which it works. A task with a worktree runs there instead. Default: this process's working directory.
   */
  cwd?: string | undefined;
  /**
   * Changes to the environment, which is this process's without the variables that mark a Claude Code session.
   * `undefined` removes a variable. Default: `CLAUDE_CODE_DISABLE_BACKGROUND_TASKS` is set, since a turn would end
   * before its background command does. Remove it to let the model start a server.
   */
  env?: Record<string, string | undefined> | undefined;
}

const STREAM_FLAGS = {
  '--input-format': 'stream-json',
  '--output-format': 'stream-json',
  '--permission-prompt-tool': 'stdio',
};
const HEADLESS_ARGS = ['-p', '--verbose', '--replay-user-messages', ...Object.entries(STREAM_FLAGS).flat()];
const RESERVED_FLAGS = [...Object.keys(STREAM_FLAGS), '--plan-mode-required'];
/** With one of these in `args`, the user decides which conversation a process has. */
const CONVERSATION_FLAG = /^(-c|-r|--continue|--resume|--session-id|--fork-session)(=|$)/;

// With no terminal, a member leaves plan mode unasked. Under `--plan-mode-required` it asks the lead by mail, and never
// reads the answer. This rule makes it ask on stdout, and wait within its turn.
const permissions = { ask: [PLAN_TOOL] };
// A `result` line can come while subagents work. With this variable, Claude Code also says when all of them are done.
const settings = { permissions, env: { CLAUDE_CODE_EMIT_SESSION_STATE_EVENTS: '1' } };

const invalid = (problem: string) => new TeamsError('INVALID_INPUT', `Invalid headlessClaude options: ${problem}.`);

/**
 * Runs Claude Code as a teammate, in one `claude -p` process with no terminal. The model has Claude Code's own tools
 * for messages and tasks, and your project's hooks run as usual.
 *
 * - If Claude Code is not signed in, the start fails with `SPAWN_FAILED`. A store with a root of its own also moves the
 *   sign-in, so sign in with `CLAUDE_CONFIG_DIR` set to that root, or set `ANTHROPIC_API_KEY`.
 * - It keeps one conversation through interrupts and restarts, until the teammate is shut down or removed. If the
 *   conversation overflows or cannot be resumed, it gets a new one, and its next prompt says so.
 * - Mail reaches the model as text. It runs no slash command or `!` command, and reads in no `@file`.
 * - A turn ends when its subagents have. One with no words fails, unless the model sent a message or updated a task. A
 *   process that ignores an interrupt for three seconds is ended.
 * - If a `deny` rule or the mode refuses a call without asking the lead, the task is given up at once.
 * - A rate limit, an empty account, a bad key or a service that is down pauses the teammate, and costs no attempt.
 * - Usage is counted after each tool call and at the end of a turn. Input tokens include those of the prompt cache.
 *
 * @example
 * ```ts
 * await lead.spawn({ name: 'alice', runtime: headlessClaude({ permissionMode: 'acceptEdits' }) });
 * console.log(await lead.ask('alice', 'What does src/auth.ts do?'));
 * ```
 */
export function headlessClaude(options: HeadlessClaudeOptions = {}): Runtime {
  const checked = checkInput(claudeOptionsSchema, options, 'headlessClaude options');
  const { planModeRequired, permissionMode, args = [], ...rest } = checked;
  const reserved = RESERVED_FLAGS.find((flag) => args.some((arg) => arg.split('=', 1)[0] === flag));
  if (reserved) throw invalid(`"args": ${quote(reserved)} would change how the SDK talks to Claude Code`);
  // Claude Code changes to this mode only in a session that was free to skip its permission checks from the start.
  if (planModeRequired && permissionMode === 'bypassPermissions') {
    throw invalid(
      'the mode "bypassPermissions" cannot follow a required plan, so choose another, such as "acceptEdits"',
    );
  }
  const modeAfterPlan = permissionMode === undefined || permissionMode === 'plan' ? 'default' : permissionMode;
  const choosesConversation = args.some((arg) => CONVERSATION_FLAG.test(arg));
  const start = {
    ...rest,
    // With a command in the background, "The tests are running" would be the turn's answer.
    env: { CLAUDE_CODE_DISABLE_BACKGROUND_TASKS: '1', ...rest.env },
    permissionMode: planModeRequired ? 'plan' : permissionMode,
    args: [...HEADLESS_ARGS, ...args],
    settings,
  };
  return {
    name: 'claude-code',
    start(host) {
      const { root, team, name, color, permissionMode: usualMode = 'default' } = host;
      const installHint = 'Install Claude Code, or pass its path as `executable`.';
      const conversationId = choosesConversation ? undefined : (host.conversationId ?? randomUUID());
      const command = memberCommand({ ...start, root, team, name, color, usualMode, cwd: host.cwd ?? start.cwd });
      if (conversationId)
        command.args.unshift(`${host.conversationId ? '--resume' : '--session-id'}=${conversationId}`);
      return HeadlessSession.start({ ...command, installHint }, host, modeAfterPlan, conversationId);
    },
  };
}
