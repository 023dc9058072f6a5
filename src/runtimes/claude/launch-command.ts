import { existsSync, readFileSync } from 'node:fs';
import * as z from 'zod';
import { parseJson } from '../../files/json/json-file.js';
import {
  failWithFileHook,
  removeFileHook,
  writeParentPidHook,
  type HookCommand,
} from '../../platform/hook-commands.js';
import { checkName, foldersOf, LEAD } from '../../protocol/names.js';
import { readConfig } from '../../protocol/team-config.js';
import type { PermissionMode } from '../../protocol/verdict.js';
import { internalsOf } from '../../teams/store-internals.js';
import type { TeamStore } from '../../teams/team-store.js';
import { checkInput } from '../../util/check-input.js';
import { leadModeOf } from '../lead-mode.js';
import { claudeOptionsSchema, flagValue, memberCommand } from './member-command.js';

/** How to run one Claude Code process. */
export interface ClaudeOptions {
  /** Its name on the roster. */
  name: string;
  /** Where it works. Default: this process's working directory. */
  cwd?: string | undefined;
  /** A model's name or alias. Default: Claude Code's own. */
  model?: string | undefined;
  /** Which tool calls it must ask about. A teammate's default is the lead's `permissionMode`, or else `default`. */
  permissionMode?: PermissionMode | undefined;
  /**
   * Starts it in plan mode, which it leaves only when the lead approves a plan. Plan mode is no sandbox: Claude Code
   * may still run shell commands that it judges safe.
   */
  planModeRequired?: boolean | undefined;
  /** Its colour in other members' terminals. */
  color?: string | undefined;
  /** The kind of agent, such as `general-purpose`. */
  agentType?: string | undefined;
  /** The program to run. Default: `claude` on `PATH`. */
  executable?: string | undefined;
  /** More arguments, which no shell reads. `--settings` and `--bare` are refused: they would remove the SDK's hooks. */
  args?: string[] | undefined;
  /**
   * Changes to the environment, which is this process's without the variables that mark a Claude Code session.
   * `undefined` removes a variable. Only the team's own variables show on a command line, so secrets can go here.
   */
  env?: Record<string, string | undefined> | undefined;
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

const optionsSchema = claudeOptionsSchema.extend({
  store: z.unknown(),
  name: flagValue,
  team: flagValue,
  color: flagValue.optional(),
  agentType: flagValue.optional(),
});

const hook = (command: HookCommand) => [{ hooks: [{ type: 'command', ...command }] }];

// The first hook runs before every tool call. Its exit code 2 makes Claude Code refuse the call, and show the model the
// reason for the interrupt. A subagent's call, whose payload has `agent_id`, is refused too, but leaves the interrupt for
// the member itself to read.
const memberHooks = () => ({
  PreToolUse: hook(failWithFileHook('AGENT_TEAMS_INTERRUPT_FILE', 2, 'agent_id', 'tool_input')),
  SessionStart: hook(writeParentPidHook('AGENT_TEAMS_SESSION_FILE')),
  SessionEnd: hook(removeFileHook('AGENT_TEAMS_SESSION_FILE')),
});

/** It reads the disk and not the store, because `launchCommand` is synchronous and its process sees only the disk. */
function teammateMode(store: TeamStore, team: string): string {
  const path = foldersOf(team)
    .map((folder) => internalsOf(store).paths.config(folder))
    .find(existsSync);
  const config =
    path === undefined ? undefined : readConfig(parseJson(path, readFileSync(path)), team, () => null).value;
  return (config && leadModeOf(config)) ?? 'default';
}

/**
 * The command that starts Claude Code as a member of a team, or as its lead under the name `team-lead`. The process
 * needs a terminal, since with `-p` it never reads its inbox. A lead keeps the permission mode of your own settings.
 *
 * It writes nothing. For a teammate, first call `store.addMember(team, { name, backendType: 'tmux' })`, which tells the
 * SDK that Claude Code reads this inbox. Send its first prompt as a message, and call `store.removeMember` when it
 * ends.
 *
 * @example
 * ```ts
 * const { command, args, env, cwd } = launchCommand({ store, team: 'review', name: 'team-lead' });
 * spawn(command, args, { env, cwd, stdio: 'inherit' });
 * ```
 */
export function launchCommand(options: LaunchOptions): LaunchCommand {
  const checked = checkInput(optionsSchema, options, 'launch options');
  const team = checkName(options.team, 'The team');
  const name = checkName(options.name, 'The member');
  const { paths } = internalsOf(options.store);
  // A person sits at the lead's terminal, and keeps the mode of their own settings.
  const usualMode = name === LEAD ? undefined : (checked.permissionMode ?? teammateMode(options.store, team));
  const command = memberCommand({
    ...checked,
    usualMode,
    root: paths.root,
    team,
    name,
    settings: { hooks: memberHooks() },
  });
  const markers = {
    AGENT_TEAMS_INTERRUPT_FILE: paths.interrupt(team, name),
    AGENT_TEAMS_SESSION_FILE: paths.session(team, name),
  };
  return { ...command, env: { ...command.env, ...markers } };
}
