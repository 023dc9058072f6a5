import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { createSandbox } from './support/sandbox.js';
import { releases } from './support/versions.js';

test.each(releases)("Claude Code $version as the lead gets a bot's result whole, or a path to it", async (release) => {
  const sandbox = await createSandbox(release);
  const { store, model, emptied } = sandbox;
  await store.create('interop');
  const onTask = ({ subject }) => `${'x'.repeat(Number(subject))} the very end`;
  const bot = await sandbox.startBot({ team: 'interop', claim: () => true, onTask });
  await sandbox.launch('interop', 'team-lead');

  await bot.tasks.create({ subject: '3450' });
  expect(await model.hears('Completed task 1 ')).toContain('the very end');
  await emptied('interop', 'team-lead');

  await bot.tasks.create({ subject: '9000' });
  const [, path] = /The file (\S+) holds all of them/.exec(await model.hears('Completed task 2 '));
  expect(readFileSync(path, 'utf8')).toBe(`Completed task 2 (9000): ${onTask({ subject: 9000 })}`);
});
