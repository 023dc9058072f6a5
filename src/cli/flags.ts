/** Every option of every command. `value` names the value that an option takes, and `help` is its line in the help. */
export const OPTIONS = {
  root: { value: 'DIR', help: 'Holds teams/ and tasks/. Default: $CLAUDE_CONFIG_DIR, or ~/.claude' },
  team: { value: 'TEAM', help: "Default: this project's team" },
  as: { value: 'NAME', help: 'Who you are. Default: user' },
  json: { help: 'Print JSON, one value a line' },
  help: { help: 'Show help (also -h)' },
  version: { help: 'Show the version' },

  summary: { value: 'TEXT', help: 'A few words for Claude Code to show as a preview' },
  id: { value: 'ID', help: "The message's id" },
  'reply-to': { value: 'ID', help: 'The id of the message that this one answers' },
  'no-wake': { help: 'A connected session gets it with its next waking or prompt' },
  payload: { help: 'TEXT is a structured message, as JSON' },
  ack: { help: 'Show the unread messages, and then mark them read' },
  unread: { help: 'Only unread messages' },
  from: { value: 'NAME', help: 'Only messages from this sender' },
  type: { value: 'TYPE', help: 'Only messages of this type, such as text or idle_notification' },
  last: { value: 'N', help: 'Only the newest N' },
  archived: { help: 'Archived messages too' },
  poll: { value: 'TIME', help: 'How often to look, on a mount with no file events. Default: 5s' },

  status: { value: 'STATUS', help: "A task's status: pending, in_progress or completed" },
  owner: { value: 'NAME', help: "A task's owner" },
  ready: { help: 'Only tasks that anyone could start' },
  description: { value: 'TEXT', help: 'A description; - reads it from stdin' },
  'blocked-by': { value: 'IDS', help: 'Tasks to complete first, such as 1,2' },
  'not-blocked-by': { value: 'IDS', help: 'Tasks that it no longer waits for' },
  subject: { value: 'TEXT', help: 'A new title; - reads it from stdin' },
  metadata: { value: 'JSON', help: 'An object of your own; - reads it from stdin' },
  'max-attempts': { value: 'N', help: 'How many failures make claims skip it. Default: 3' },
  lease: { value: 'TIME', help: 'Anyone may take the task after so long with no renewal: 90s, 5m, 2h' },
  result: { value: 'TEXT', help: 'The result; - reads it from stdin' },
  'result-json': { value: 'JSON', help: 'The result as any JSON; - reads it from stdin' },
  error: { value: 'TEXT', help: 'What went wrong; - reads it from stdin' },
  force: { help: 'Do it even if it would be refused as unsafe' },
  priority: { value: 'N', help: 'Higher goes first. Default: 0' },
  'start-after': { value: 'WHEN', help: 'Not before a time from now, such as 10m, or a date in ISO 8601' },
  'time-limit': { value: 'TIME', help: 'How long one attempt by a bot may take' },
  approval: { value: 'WHEN', help: 'It needs approval "before" it starts, or "after" it has run' },
  'max-crashes': { value: 'N', help: "How many of its owners' deaths make claims skip it. Default: 3" },
  'claim-id': { value: 'ID', help: 'Only if the task is still under this claim' },
  'no-retry': { help: 'Give the task up at once' },
  'retry-delay': { value: 'TIME', help: 'No claim takes the task for so long' },
  reason: { value: 'TEXT', help: 'Why; - reads it from stdin' },
  wait: { help: 'Wait until there is one' },
  timeout: { value: 'TIME', help: 'Give up waiting after so long' },

  since: { value: 'WHEN', help: 'Only events since a time ago, such as 2h, or a date in ISO 8601' },
  'older-than': { value: 'TIME', help: 'How long a leftover must be untouched. Default: 30d' },
  history: { help: 'Histories too' },
  yes: { help: 'Remove what is listed' },

  color: { value: 'COLOR', help: 'blue, green, yellow, purple, orange, pink, cyan or red' },
  hosted: { help: 'Another process holds the name, reads its mail and claims its tasks' },
  budget: {
    value: 'LIMIT',
    help: "What the team's runtimes may spend, such as 5usd, 200000tokens or both with a comma",
  },
  'agent-type': { value: 'TYPE', help: 'Default: general-purpose, or for run the kind of runtime' },

  claim: { value: 'REGEXP', help: 'Also take free tasks whose subject matches. Default: only assigned tasks' },
  input: { value: 'FORM', help: "What the program's stdin gets: json or text. Default: json" },
  output: { value: 'FORM', help: "How a task's result is read from its stdout: text or json. Default: text" },
  acp: { help: 'The program is an agent of the Agent Client Protocol' },
  'auth-method': { value: 'ID', help: 'With --acp: how to sign in, if the agent asks and offers several ways' },
  claude: { help: 'Run Claude Code with no terminal, in place of a program' },
  model: { value: 'MODEL', help: 'With --claude: its model' },
  'permission-mode': { value: 'MODE', help: 'With --claude or --acp: which tool calls it must ask about' },
  cwd: { value: 'DIR', help: 'The folder to work in. Default: this one' },
  worktrees: { help: 'A git worktree and a branch for each task, in the repository of --cwd' },

  bot: { value: 'COMMAND', help: 'A program to start with each session. Give it once for each bot' },
  user: { help: "Change the user's settings, which hold in every project" },
} satisfies Record<string, { value?: string; help: string }>;

export type OptionName = keyof typeof OPTIONS;

export const COMMON: OptionName[] = ['root', 'team', 'as', 'json', 'help', 'version'];

export function isOption(name: string): name is OptionName {
  return Object.hasOwn(OPTIONS, name);
}

export function valueOf(name: OptionName): string | undefined {
  const option = OPTIONS[name];
  return 'value' in option ? option.value : undefined;
}
