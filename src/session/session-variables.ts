// The hook uses this file when it finds no session, so it imports nothing that loads the library.
import { join } from 'node:path';
import { defaultRoot } from '../protocol/paths.js';

const TEAMS = 'CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS';

/** With both set to 1, a session has a team and its model has the task tools. */
export const SESSION_VARIABLES = [TEAMS, 'CLAUDE_CODE_ENABLE_TODO_TOOLS'];

/** What to tell the person if teams are off, since a plugin cannot set a variable. */
export function adviceIfTeamsAreOff(env: NodeJS.ProcessEnv): string | undefined {
  if (/^(1|true|yes|on)$/i.test(env[TEAMS]?.trim() ?? '')) return undefined;
  const settingsPath = join(defaultRoot(env), 'settings.json');
  return (
    `A plugin's bots did not start, because agent teams are off. Add this to ${settingsPath}, ` +
    `within its "env" if it has one, and start a new session:\n` +
    `"env": { ${SESSION_VARIABLES.map((name) => `"${name}": "1"`).join(', ')} }`
  );
}
