import { once } from 'node:events';
import { chmodSync, mkdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { nextHandOver } from '../../../src/session/records/hand-over.js';
import { createTeam, eventually } from '../support/team.js';

/** Has a bot complete one task for each result in one turn, and gives what a connected session is then handed. */
async function handOverOf(results, { tasks, startBot, leadInbox }) {
  await tasks.createMany(results.map((_, at) => ({ key: `k${at}`, subject: 'Lint' })));
  await startBot({ claim: () => true, onTask: ({ id }) => results[id - 1] });
  await eventually(async () => expect(await leadInbox.read()).toHaveLength(1));
  return nextHandOver(await leadInbox.read(), () => 'unused').text;
}

test('the lead gets every line of a result, an object, and each of 25 results', async () => {
  const numbers = Array.from({ length: 23 }, (_, at) => at);
  const text = await handOverOf(['app.js:3\n\nSyntaxError: no', { problems: [1] }, ...numbers], await createTeam());
  expect(text).toContain('task 1 (Lint): app.js:3\n\nSyntaxError: no\nCompleted task 2 (Lint): {"problems":[1]}\n');
  for (const number of numbers) expect(text).toContain(`Completed task ${number + 3} (Lint): ${number}\n`);
});

test('results that are too long for a notice are marked as cut, with the path of a file that holds them all', async () => {
  const results = ['first', 'é'.repeat(50_000), 'last'];
  const text = await handOverOf(results, await createTeam());
  const [, path] = /only their start is here\. The file (.*) holds all of them\.\]\nCompleted task 1 /.exec(text);
  const lines = results.map((result, at) => `Completed task ${at + 1} (Lint): ${result}`);
  expect(readFileSync(path, 'utf8')).toBe(lines.join('\n'));
});

test("the file of long results is as private as the lead's inbox", async () => {
  const world = await createTeam();
  const inboxes = join(world.root, 'teams', world.team, 'inboxes');
  mkdirSync(inboxes, { recursive: true });
  writeFileSync(join(inboxes, 'team-lead.json'), '[]');
  chmodSync(join(inboxes, 'team-lead.json'), 0o600);
  const [, path] = /The file (.*) holds all/.exec(await handOverOf(['x'.repeat(50_000)], world));
  expect(statSync(path).mode & 0o777).toBe(0o600);
});

test('a cut names no file if that could not be written', async () => {
  const world = await createTeam();
  writeFileSync(join(world.root, 'teams', world.team, 'results'), '');
  expect(await handOverOf(['x'.repeat(50_000)], world)).toContain('They could not be saved');
  expect(world.warnings).toMatchObject([{ message: expect.stringContaining('save its results') }]);
});

test('a bot that closes before it is idle sends the results that it has', async () => {
  const { tasks, startBot, leadInbox } = await createTeam();
  await tasks.createMany(['quick', 'slow'].map((key) => ({ key, subject: key })));
  const onTask = ({ key }, { signal }) => (key === 'quick' ? 'done' : once(signal, 'abort'));
  const bot = await startBot({ claim: () => true, onTask });
  await eventually(async () => expect((await tasks.get('2')).status).toBe('in_progress'));
  await bot.close();
  expect(await leadInbox.read({ type: 'idle_notification' })).toMatchObject([
    { payload: { result: expect.stringContaining('(quick): done') } },
  ]);
});
