import { createRequire } from 'node:module';
import { fileURLToPath } from 'node:url';

/** The guard's program as one text, because a user's bundle has no file of this package to run. */
export function guardSource() {
  // With this set as it loads, esbuild leaves no process running, which a test would take for one of its own children.
  process.env.ESBUILD_WORKER_THREADS = '0';
  const { buildSync } = createRequire(import.meta.url)('esbuild');
  const entry = fileURLToPath(new URL('../src/platform/processes/guard-program.ts', import.meta.url));
  // The text goes on a command line, which Windows limits to 32,767 characters.
  const options = { bundle: true, minify: true, platform: 'node', target: 'node20', write: false };
  return buildSync({ entryPoints: [entry], ...options }).outputFiles[0].text;
}
