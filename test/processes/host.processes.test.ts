import { spawnSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'tsup';
import { describe, expect, it } from 'vitest';
import { builtIn } from '../../tsup.config.js';
import { scratchFolder } from '../support/scratch.js';

const here = (path) => fileURLToPath(new URL(path, import.meta.url));

function run(program, argsFor) {
  const root = scratchFolder();
  const options = { encoding: 'utf8', env: { HOME: root }, timeout: 60_000, killSignal: 'SIGKILL' };
  const { stdout, stderr, status, signal } = spawnSync(process.execPath, [program, ...argsFor(root)], options);
  const said = stdout
    .split('\n')
    .filter(Boolean)
    .map((line) => JSON.parse(line));
  const leftovers = readdirSync(root, { recursive: true }).filter((path) => /\.json\.lock$|\.tmp\./.test(path));
  return { said, end: signal ?? status, leftovers, stderr };
}

describe.each(['import', 'require'])('a program that loads the package with %s', (format) => {
  const host = (scenario, detail = '') => run(here('host.cjs'), (root) => [scenario, format, root, detail]);

  it('finds its process unchanged, after the import and after writes', () => {
    expect(host('changes')).toMatchObject({ said: [{ byImport: [], byWrite: [] }], end: 0 });
  });

  it('runs its own shutdown to the end after a write', () => {
    expect(host('shutdown')).toMatchObject({ said: ['shut down'], end: 0 });
  });

  it('is stopped by Ctrl-C in synchronous code after a write', () => {
    expect(host('busy')).toMatchObject({ said: [], end: 'SIGINT' });
  });

  it.each(['exit', 'error'])('leaves no lock and no temporary file when an %s ends it under a lock', (how) => {
    expect(host('end under a lock', how)).toMatchObject({ said: [1], end: 1, leftovers: [] });
  });

  it.each(['before', 'after'])('keeps the clean-up of its own proper-lockfile, loaded %s a write', (when) => {
    expect(host('own lockfile', when)).toMatchObject({ said: [['own.json.lock']], end: 'SIGTERM', leftovers: [] });
  });
});

it.each(['esm', 'cjs'])(
  'a program bundled as %s writes, and keeps a lock fresh, with no node_modules',
  async (format) => {
    const outDir = scratchFolder();
    const js = format === 'esm' ? '.mjs' : '.cjs';
    const options = { outDir, format, outExtension: () => ({ js }), noExternal: [/./], config: false, silent: true };
    await build({ ...builtIn, splitting: false, treeshake: true, entry: [here('bundled.js')], ...options });
    expect(run(join(outDir, `bundled${js}`), (root) => [root])).toMatchObject({
      said: [['hello'], 'refused', 'refreshed'],
      end: 0,
      leftovers: [],
    });
  },
);
