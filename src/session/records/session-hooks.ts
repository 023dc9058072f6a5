/** What the hook program is asked to do: wait for mail, start the bots, or show the person who wrote. */
export type SessionHookMode = 'wait' | 'start' | 'prompt';

/** One command hook of a settings file, in the form that needs no shell. */
export interface SessionHookEntry {
  type: 'command';
  command: string;
  args: string[];
  asyncRewake?: true;
  /** In seconds. */
  timeout: number;
}

/** The plugin that a hook's bots belong to. */
export interface BotPlugin {
  folder: string;
  /** The paths in the bots' commands that lead from that folder, and not from the one in which the bots run. */
  ownPaths: string[];
}

/** The arguments of the hook program. */
export interface SessionHookArguments {
  mode: SessionHookMode;
  /** The folder in which the bots run. */
  cwd: string | undefined;
  /** The command of each bot. */
  bots: string[];
  plugin?: BotPlugin;
}

export interface SessionHookOptions {
  /** The Node.js program. */
  node: string;
  /** The path of `dist/session/hook.js`. */
  script: string;
  cwd?: string | undefined;
  bots?: readonly string[] | undefined;
  plugin?: BotPlugin;
}

// Claude Code ends a hook silently at its timeout. This is 24 days, the most whole days that a JavaScript timer holds.
const WAIT_SECONDS = 24 * 24 * 60 * 60;
const START_SECONDS = 30;
const PROMPT_SECONDS = 5;

/** The `hooks` object of a settings file that connects a session. */
export function sessionHooks(options: SessionHookOptions): Record<string, { hooks: SessionHookEntry[] }[]> {
  const { node, script, cwd, bots = [], plugin } = options;
  const entry = (timeout: number, ...args: string[]): SessionHookEntry => {
    return { type: 'command', command: node, args: [script, ...args], timeout };
  };
  const wait = (): SessionHookEntry => ({ ...entry(WAIT_SECONDS, 'wait'), asyncRewake: true });
  const folder = cwd === undefined || bots.length === 0 ? [] : ['--cwd', cwd];
  const home = plugin ? ['--plugin', plugin.folder, ...plugin.ownPaths.flatMap((path) => ['--own', path])] : [];
  const start = entry(START_SECONDS, 'start', ...folder, ...home, ...bots.flatMap((bot) => ['--bot', bot]));
  return {
    SessionStart: [{ hooks: [start, wait()] }],
    UserPromptSubmit: [{ hooks: [entry(PROMPT_SECONDS, 'prompt'), wait()] }],
    PostToolBatch: [{ hooks: [wait()] }],
    Stop: [{ hooks: [wait()] }],
  };
}

/** Reads the words after the script's path. It gives `undefined` for any that `sessionHooks` would not have written. */
export function readHookArguments([mode, ...flags]: readonly string[]): SessionHookArguments | undefined {
  if (mode !== 'wait' && mode !== 'start' && mode !== 'prompt') return undefined;
  const read: SessionHookArguments = { mode, cwd: undefined, bots: [] };
  for (let at = 0; at < flags.length; at += 2) {
    const [flag, value] = flags.slice(at, at + 2);
    if (mode !== 'start' || value === undefined) return undefined;
    if (flag === '--cwd') read.cwd = value;
    else if (flag === '--bot') read.bots.push(value);
    else if (flag === '--plugin') read.plugin = { folder: value, ownPaths: [] };
    else if (flag === '--own' && read.plugin) read.plugin.ownPaths.push(value);
    else return undefined;
  }
  return read;
}
