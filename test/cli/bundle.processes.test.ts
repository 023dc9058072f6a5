import { spawnSync } from 'node:child_process';
import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { Teammate } from '../../src/index.js';
import { scratchFolder } from '../support/scratch.js';
import { crewWorld } from '../support/worlds.js';

test('the command starts from its own folder, without the library or an installed zod', () => {
  const [cwd, home] = [scratchFolder(), scratchFolder()];
  for (const name of ['dist/cli', 'package.json']) cpSync(name, join(cwd, name), { recursive: true });
  const args = ['dist/cli/bin.js', 'list', '--root', home, '--json'];
  const ended = spawnSync(process.execPath, args, { cwd, env: { HOME: home }, encoding: 'utf8' });
  expect(ended).toMatchObject({ status: 0, stderr: '' });
});

test.each(['zod', 'eventemitter3'])('the command carries the license of its copy of %s', (name) => {
  for (const file of ['bin.js', 'short-commands.cjs', 'zod.cjs'])
    expect(readFileSync(`dist/cli/${file}`, 'utf8')).toContain(readFileSync(`node_modules/${name}/LICENSE`, 'utf8'));
});

const { bin } = JSON.parse(readFileSync('package.json', 'utf8'));

test('a send to a bot needs neither zod nor the code of the other commands', async () => {
  const [cwd, world] = [scratchFolder(), await crewWorld('disk')];
  for (const name of [bin['agent-teams'], 'dist/cli/short-commands.cjs']) cpSync(name, join(cwd, name));
  const bot = new Teammate({ store: world.store, team: 'crew', name: 'bot', onMessage: () => undefined });
  await bot.start();
  onTestFinished(() => bot.close());
  const args = [bin['agent-teams'], 'send', 'bot', 'Hello', '--root', world.root, '--team', 'crew'];
  const ended = spawnSync(process.execPath, args, { cwd, env: { HOME: cwd }, encoding: 'utf8' });
  expect(ended).toMatchObject({ status: 0, stderr: '' });
  expect(world.json('teams/crew/inboxes/bot.json')).toMatchObject([{ text: 'Hello' }]);
});

test.each(['send', 'inbox', 'archive', 'task'])(
  'the small bundle has the same help for %s as the whole one',
  (word) => {
    const help = (file) => spawnSync(process.execPath, [file, word, '--help'], { encoding: 'utf8' }).stdout;
    expect(help(bin['agent-teams'])).toSatisfy((text) => text.includes('Usage') && text === help('dist/cli/bin.js'));
  },
);
