import { spawnSync } from 'node:child_process';
import { cpSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { scratchFolder } from '../support/scratch.js';

test('the command starts from its own folder, without the library or an installed zod', () => {
  const [cwd, home] = [scratchFolder(), scratchFolder()];
  for (const name of ['dist/cli', 'package.json']) cpSync(name, join(cwd, name), { recursive: true });
  const args = ['dist/cli/bin.js', 'list', '--root', home, '--json'];
  const ended = spawnSync(process.execPath, args, { cwd, env: { HOME: home }, encoding: 'utf8' });
  expect(ended).toMatchObject({ status: 0, stderr: '' });
});

test('the license of every package that is built in ships with it', () => {
  const built = readdirSync('dist', { recursive: true }).filter((name) => name.endsWith('.js'));
  // The bundler heads each module with its path, and the programs hold all that the library does.
  const heads = built.flatMap((name) => [
    ...readFileSync(join('dist', name), 'utf8').matchAll(/^\/\/ .*node_modules\/((?:@[^/]+\/)?[^/]+)\//gm),
  ]);
  const licensed = [...readFileSync('dist/third-party-licenses.txt', 'utf8').matchAll(/^# (\S+)\n\n.+/gm)];
  const names = (matches) => new Set(matches.map(([, name]) => name));
  expect(names(heads)).toContain('proper-lockfile');
  expect(names(licensed)).toEqual(names(heads));
});
