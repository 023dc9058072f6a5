import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'tsup';
import { onTestFinished } from 'vitest';
import { builtIn } from '../../../tsup.config.js';
import { scratchFolder } from '../../support/scratch.js';

const here = (path) => fileURLToPath(new URL(path, import.meta.url));

/** Compiles one of `children/` with the sources as they are now, and returns the program's path. */
export async function compile(name) {
  const outDir = scratchFolder();
  const entry = { [name]: here(`children/${name}.ts`) };
  await build({
    ...builtIn,
    entry,
    outDir,
    format: 'esm',
    outExtension: () => ({ js: '.mjs' }),
    config: false,
    silent: true,
  });
  symlinkSync(here('../../../node_modules'), join(outDir, 'node_modules'), 'junction');
  return join(outDir, `${name}.mjs`);
}

/** Starts a process that ends with the test at the latest. `next` gives its next message, or fails if it dies. */
export function start(program, args) {
  const child = spawn(process.execPath, [program, ...args], { stdio: ['ignore', 'pipe', 'inherit', 'ipc'] });
  const closed = once(child, 'close');
  const died = closed.then(([code, signal]) => Promise.reject(new Error(`The child ended with ${code ?? signal}`)));
  died.catch(() => undefined);
  onTestFinished(async () => {
    child.kill('SIGKILL');
    await closed;
  });
  return { child, closed, next: async () => (await Promise.race([once(child, 'message'), died]))[0] };
}
