import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { z } from 'zod';
import { isPath } from '../../platform/find-program.js';
import {
  failWithFileCommand,
  inputHasKeyCommand,
  removeFileCommand,
  writeParentPidCommand,
} from '../../platform/shell-commands.js';
import { checkName } from '../../protocol/names.js';
import type { PermissionMode } from '../../protocol/verdict.js';
import { internalsIn, internalsOf } from '../../teams/store-internals.js';
import type { TeamStore } from '../../teams/team-store.js';
import { checkInput } from '../../util/check-input.js';
import { interruptFile, sessionFile } from './marker-files.js';
import { memberEnvironment, withoutUnset } from './member-environment.js';

/** How to run one Claude Code process. */
export interface ClaudeOptions {
  /** Its name on the roster. */
  name: string;
  /** Where it works. Default: this process's working directory. */
  cwd?: string;
  /** A model's name or alias. Default: Claude Code's own. */
  model?: string;
  /** Which tool calls it must ask about. */
  permissionMode?: PermissionMode;
  /** Starts it in plan mode, which it leaves only when the lead approves a plan. */
  planModeRequired?: boolean;
  /** Its colour in other members' terminals. */
  color?: string;
  /** The kind of agent, such as `general-purpose`. */
  agentType?: string;
  /** The program to run. Default: `claude` on `PATH`. */
  executable?: string;
  /** More arguments, except `--settings`, which carries the SDK's hooks. */
  args?: string[];
  /** Variables on top of this process's own, which lose the marks of any session it runs in. `undefined` removes one. */
  env?: Record<string, string | undefined>;
}

/** Options of {@link launchCommand}. */
export interface LaunchOptions extends ClaudeOptions {
  /** Where the team's files are. */
  store: TeamStore;
  /** The team's name. */
  team: string;
}

/** A process to start, in a terminal and with no shell. */
export interface LaunchCommand {
  /** The program. */
  command: string;
  /** Its arguments. */
  args: string[];
  /** Its whole environment, this process's secrets included. */
  env: Record<string, string>;
  /** Its working directory. */
  cwd: string;
}

const text = z.string().refine((value) => !value.includes('\0'), 'must not hold a NUL character');
const word = text.min(1).optional();
// Claude Code would read such a value as another option.
const flagValue = text.min(1).refine((given) => !given.startsWith('-'), 'cannot start with "-"');
// The schema is strict, since a misspelt `planModeRequired` would start a teammate with more freedom than was meant.
const optionsSchema = z.strictObject({
  store: z.unknown(),
  name: flagValue,
  team: flagValue,
  cwd: word,
  model: flagValue.optional(),
  permissionMode: flagValue.optional(),
  planModeRequired: z.boolean().optional(),
  color: flagValue.optional(),
  agentType: flagValue.optional(),
  executable: word,
  args: z.array(text.refine((arg) => !/^--settings(=|$)/.test(arg), "would replace the SDK's hooks")).optional(),
  env: z.record(z.string().regex(/^[^=\0]+$/), text.optional()).optional(),
});

const hook = (command: string) => [{ hooks: [{ type: 'command', command }] }];

// The hooks are plain shell commands and not Node programs, because the first of them runs before every tool call. Its
// exit code 2 makes Claude Code refuse the call, and show the model the reason for the interrupt. A subagent's
// call, whose payload has `agent_id`, is refused too, but leaves the interrupt for the member itself to read.
const isSubagent = inputHasKeyCommand('agent_id', 'tool_input');
const hooks = {
  PreToolUse: hook(failWithFileCommand('AGENT_TEAMS_INTERRUPT_FILE', 2, isSubagent)),
  SessionStart: hook(writeParentPidCommand('AGENT_TEAMS_SESSION_FILE')),
  SessionEnd: hook(removeFileCommand('AGENT_TEAMS_SESSION_FILE')),
};

function environmentOf({ store, team, name, planModeRequired, env }: LaunchOptions): Record<string, string> {
  const { paths } = internalsOf(store);
  const merged: Record<string, string | undefined> = {
    ...memberEnvironment(team, process.env, env),
    CLAUDE_CODE_PLAN_MODE_REQUIRED: planModeRequired ? 'true' : undefined,
    AGENT_TEAMS_INTERRUPT_FILE: interruptFile(paths, team, name),
    AGENT_TEAMS_SESSION_FILE: sessionFile(paths, team, name),
  };
  // CLAUDE_CONFIG_DIR also moves where Claude Code looks for its sign-in, so it stays unset for the default root.
  const isDefault = paths.root === join(merged.HOME ?? homedir(), '.claude');
  if (merged.CLAUDE_CONFIG_DIR !== paths.root) merged.CLAUDE_CONFIG_DIR = isDefault ? undefined : paths.root;
  return withoutUnset(merged);
}

/**
 * The command that starts Claude Code as a member of a team, or as its lead under the name `team-lead`. It writes
 * nothing: put a teammate on the roster with `store.addMember`, and send its first prompt to its inbox. The process
 * needs a terminal, since with `-p` it never reads its inbox.
 *
 * @example
 * ```ts
 * const { command, args, env, cwd } = launchCommand({ store, team: 'review', name: 'team-lead' });
 * spawn(command, args, { env, cwd, stdio: 'inherit' });
 * ```
 */
export function launchCommand(options: LaunchOptions): LaunchCommand {
  internalsIn(options);
  const team = checkName(options.team, 'The team');
  const name = checkName(options.name, 'The member');
  const { executable = 'claude', cwd = '.', args = [], ...rest } = checkInput(optionsSchema, options, 'launch options');
  const flags = Object.entries({
    '--agent-id': `${name}@${team}`,
    '--agent-name': name,
    '--team-name': team,
    '--agent-color': rest.color,
    '--agent-type': rest.agentType,
    '--model': rest.model,
    '--permission-mode': rest.permissionMode,
    '--settings': JSON.stringify({ hooks }),
  }).flatMap(([flag, value]) => (value === undefined ? [] : [flag, value]));
  return {
    // A relative path is resolved from the caller's working directory, and not from that of the new process.
    command: isPath(executable) ? resolve(executable) : executable,
    args: [...flags, ...(rest.planModeRequired ? ['--plan-mode-required'] : []), ...args],
    env: environmentOf(options),
    cwd: resolve(cwd),
  };
}
