import { fileURLToPath } from 'node:url';
import { buildSync } from 'esbuild';

/** The guard's program as one text, because a user's bundle has no file of this package to run. */
export function guardSource() {
  const entry = fileURLToPath(new URL('../src/platform/processes/guard-program.ts', import.meta.url));
  // The text goes on a command line, which Windows limits to 32,767 characters.
  const options = { bundle: true, minify: true, platform: 'node', target: 'node20', write: false };
  return buildSync({ entryPoints: [entry], ...options }).outputFiles[0].text;
}
