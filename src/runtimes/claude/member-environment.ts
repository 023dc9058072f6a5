/** Environment variables by name. `undefined` stands for a variable that is not set. */
export type Variables = Readonly<Record<string, string | undefined>>;

// A program that runs inside a Claude Code session inherits these. They are listed by name, because a person's own
// settings and sign-in have the same prefixes, and must reach the new process.
const SESSION_MARKS = new Set([
  // That there is a session, and which one.
  'CLAUDECODE',
  'CLAUDE_CODE_CHILD_SESSION',
  'CLAUDE_CODE_SESSION_ID',
  'CLAUDE_CODE_BRIDGE_SESSION_ID',
  'CLAUDE_CODE_SESSION_ATTENDED',
  'CLAUDE_CODE_ENTRYPOINT',
  'CLAUDE_CODE_EXECPATH',
  'CLAUDE_PID',
  'CLAUDE_EFFORT',
  // Its folders.
  'CLAUDE_PROJECT_DIR',
  'CLAUDE_JOB_DIR',
  'CLAUDE_CODE_CHILD_NOTES_DIR',
  'CLAUDE_PLUGIN_ROOT',
  'CLAUDE_PLUGIN_DATA',
  // The way to reach it, which no other process should be handed.
  'CLAUDE_CODE_MESSAGING_SOCKET',
  'CLAUDE_CODE_MESSAGING_TOKEN',
  // Its place in a team.
  'CLAUDE_CODE_TEAM_NAME',
  'CLAUDE_CODE_TASK_LIST_ID',
  'CLAUDE_CODE_PLAN_MODE_REQUIRED',
  'AGENT_TEAMS_INTERRUPT_FILE',
  'AGENT_TEAMS_SESSION_FILE',
]);

function isSessionMark(name: string, value: string): boolean {
  // A person can set these two as well, so the value decides.
  if (name === 'CLAUDE_ENV_FILE') return /[\\/]session-env[\\/]/.test(value);
  if (name === 'AI_AGENT') return value.startsWith('claude-code');
  return SESSION_MARKS.has(name);
}

/** The variables that are set, as `child_process` takes them. */
export function withoutUnset(variables: Variables): Record<string, string> {
  return Object.fromEntries(
    Object.entries(variables).filter((entry): entry is [string, string] => entry[1] !== undefined),
  );
}

/** What any child program may inherit: all but the marks of the Claude Code session that this program may run in. */
export function withoutSessionMarks(inherited: Variables): Record<string, string> {
  return Object.fromEntries(
    Object.entries(withoutUnset(inherited)).filter(([name, value]) => !isSessionMark(name, value)),
  );
}

/**
 * The environment in which Claude Code works as a member of `team`. The caller's `overrides` can put a mark back and
 * can switch the task tools off, but cannot take the member out of its team.
 */
export function memberEnvironment(team: string, inherited: Variables, overrides?: Variables): Record<string, string> {
  return withoutUnset({
    ...withoutSessionMarks(inherited),
    // Without the first, Claude Code 2.1.358 gives its default model no task tools. An inherited "false" in the second
    // would take them away again.
    CLAUDE_CODE_ENABLE_TODO_TOOLS: '1',
    CLAUDE_CODE_ENABLE_TASKS: '1',
    ...overrides,
    CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS: '1',
    CLAUDE_CODE_TEAM_NAME: team,
    // This is `--bare` as a variable, which takes the team's tools and hooks away.
    CLAUDE_CODE_SIMPLE: undefined,
  });
}

const TEAM_VARIABLES = [
  'CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS',
  'CLAUDE_CODE_TEAM_NAME',
  'CLAUDE_CODE_TASK_LIST_ID',
  'CLAUDE_CODE_ENABLE_TODO_TOOLS',
  'CLAUDE_CODE_ENABLE_TASKS',
  'CLAUDE_CODE_SIMPLE',
];

/** The `env` of `--settings`. A settings file wins over a member's environment, and only that flag wins over the file. */
export function teamVariablesIn(environment: Variables): Record<string, string> {
  return Object.fromEntries(TEAM_VARIABLES.map((name) => [name, environment[name] ?? '']));
}
