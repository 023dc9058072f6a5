import { spawnSync } from 'node:child_process';
import { cpSync, readFileSync } from 'node:fs';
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

test.each(['zod', 'eventemitter3'])('the command carries the license of its copy of %s', (name) => {
  expect(readFileSync('dist/cli/bin.js', 'utf8')).toContain(readFileSync(`node_modules/${name}/LICENSE`, 'utf8'));
});
