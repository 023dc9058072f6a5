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
  /** More arguments, except `--settings` and those that choose the format of its input and output. */
  args?: string[] | undefined;
  /** A model's name or alias. Default: Claude Code's own. */
  model?: string | undefined;
  /**
   * Which tool calls it must ask the lead about. Default: the lead's `permissionMode`, or else `default`. With
   * `planModeRequired`, this mode begins once a plan is approved.
   */
  permissionMode?: PermissionMode | undefined;
  /** Starts it in plan mode, which it leaves only when the lead approves a plan. */
  planModeRequired?: boolean | undefined;
  /** Where it works. Default: this process's working directory. */
  cwd?: string | undefined;
  /** Variables on top of this process's own, which lose the marks of any session it runs in. `undefined` removes one. */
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
 * Runs Claude Code as a teammate, with no terminal and no tmux. It keeps one conversation over all its turns, and has
 * its own tools for messages and tasks.
 *
 * @example
 * ```ts
 * const runtime = headlessClaude({ permissionMode: 'acceptEdits' });
 * await new Teammate({ store, team: 'review', name: 'alice', runtime }).run();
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
