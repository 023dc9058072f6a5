import { execFileSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';

const pathOf = (relative) => fileURLToPath(new URL(relative, import.meta.url));

/**
 * The guard's program as one text, because a user's bundle has no file of this package to run. It is minified, since it
 * goes on a command line, which Windows limits to 32,767 characters.
 */
export function guardSource() {
  const flags = ['--bundle', '--minify', '--platform=node', '--target=node20'];
  // esbuild's own API would leave a process running, which a test would take for one of its own children.
  return execFileSync(
    'npx',
    ['--no', '--', 'esbuild', pathOf('../src/platform/processes/guard-program.ts'), ...flags],
    {
      cwd: pathOf('..'),
      encoding: 'utf8',
      shell: process.platform === 'win32',
    },
  );
}
