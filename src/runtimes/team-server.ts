// An import of `createRequire` by name would clash with the banner that ESM bundles commonly start with.
import nodeModule from 'node:module';
import { dirname, join } from 'node:path';
import { TeamsError } from '../errors.js';

function commandScript(): string {
  try {
    const manifest = nodeModule.createRequire(import.meta.url).resolve('agent-teams-sdk/package.json');
    return join(dirname(manifest), 'dist', 'cli', 'bin.js');
  } catch (cause) {
    throw new TeamsError('SPAWN_FAILED', "Cannot find the agent-teams command, which serves the team's tools.", {
      hint: 'A bundled program needs agent-teams-sdk installed beside it.',
      cause,
    });
  }
}

/** What starts the team's MCP server for an agent whose host holds the name, reads its mail and claims its tasks. */
export function teamServerCommand({ root, team, name }: { root: string; team: string; name: string }): {
  command: string;
  args: string[];
} {
  // With `=`, a value that starts with a dash is not taken for an option.
  const options = [`--root=${root}`, `--team=${team}`, `--as=${name}`];
  return { command: process.execPath, args: [commandScript(), 'mcp', '--hosted', ...options] };
}
