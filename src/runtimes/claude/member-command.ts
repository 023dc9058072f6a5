// What every start of Claude Code as a member has in common, with a terminal or without one.
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import * as z from 'zod';
import { isPath } from '../../platform/find-program.js';
import { memberEnvironment, teamVariablesIn, withoutUnset } from './member-environment.js';

const text = z.string().refine((value) => !value.includes('\0'), 'must not hold a NUL character');
const word = text.min(1).optional();
// Claude Code would read such a value as another option.
export const flagValue = text.min(1).refine((given) => !given.startsWith('-'), 'cannot start with "-"');

// The schema is strict, since a misspelt `planModeRequired` would start a teammate with more freedom than was meant.
export const claudeOptionsSchema = z.strictObject({
  cwd: word,
  model: flagValue.optional(),
  permissionMode: flagValue.optional(),
  planModeRequired: z.boolean().optional(),
  executable: word,
  args: z
    .array(
      text
        .refine((arg) => !/^--settings(=|$)/.test(arg), "would replace the SDK's hooks and settings")
        .refine((arg) => arg !== '--bare', `"--bare" would take away the team's tools and hooks`),
    )
    .optional(),
  env: z.record(z.string().regex(/^[^=\0]+$/), text.optional()).optional(),
});

interface MemberStart extends z.infer<typeof claudeOptionsSchema> {
  root: string;
  team: string;
  name: string;
  color?: string | undefined;
  agentType?: string | undefined;
  /** The mode if neither `permissionMode` nor `args` names one. With none, Claude Code chooses. */
  usualMode: string | undefined;
  /** The value of `--settings`. */
  settings: { env?: Record<string, string>; [key: string]: unknown };
}

function environmentOf({ root, team, planModeRequired, env }: MemberStart): Record<string, string> {
  const merged: Record<string, string | undefined> = {
    ...memberEnvironment(team, process.env, env),
    CLAUDE_CODE_PLAN_MODE_REQUIRED: planModeRequired ? 'true' : undefined,
  };
  // CLAUDE_CONFIG_DIR also moves where Claude Code looks for its sign-in, so it stays unset for the default root.
  const isDefault = root === join(merged.HOME ?? homedir(), '.claude');
  if (merged.CLAUDE_CONFIG_DIR !== root) merged.CLAUDE_CONFIG_DIR = isDefault ? undefined : root;
  return withoutUnset(merged);
}

/** The program, arguments, environment and folder of a member, from options that have been checked. */
export function memberCommand(start: MemberStart) {
  const { team, name, executable = 'claude', cwd = '.', args = [] } = start;
  const env = environmentOf(start);
  const hasModeArg = args.some((arg) => /^--(permission-mode(=|$)|dangerously-skip-permissions$)/.test(arg));
  const flags = Object.entries({
    '--agent-id': `${name}@${team}`,
    '--agent-name': name,
    '--team-name': team,
    '--agent-color': start.color,
    '--agent-type': start.agentType,
    '--model': start.model,
    '--permission-mode': start.permissionMode ?? (hasModeArg ? undefined : start.usualMode),
    '--settings': JSON.stringify({ ...start.settings, env: { ...start.settings.env, ...teamVariablesIn(env) } }),
  }).flatMap(([flag, value]) => (value === undefined ? [] : [flag, value]));
  return {
    // A relative path is resolved from the caller's working directory, and not from that of the new process.
    command: isPath(executable) ? resolve(executable) : executable,
    args: [...flags, ...(start.planModeRequired ? ['--plan-mode-required'] : []), ...args],
    env,
    cwd: resolve(cwd),
  };
}
