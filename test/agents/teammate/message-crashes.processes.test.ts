import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, onTestFinished, test } from 'vitest';
import { z } from 'zod';
import { defineMessage } from '../../../src/index.js';
import { aborted, createTeam, eventually, latch } from '../support/team.js';

const script = fileURLToPath(new URL('../support/crashing-bot.js', import.meta.url));
const echo = defineMessage('echo', z.string(), { reply: z.string() });

async function setUp() {
  const world = await createTeam();
  await world.store.addMember(world.team, { name: 'bot' });
  const log = join(world.root, 'log');
  const run = async () => {
    const child = spawn(process.execPath, [script, world.root, world.team, log], { stdio: 'inherit' });
    onTestFinished(() => void child.kill('SIGKILL'));
    return (await once(child, 'exit'))[0];
  };
  return { ...world, run, runs: () => readFileSync(log, 'utf8').trim().split('\n') };
}

test('gives up on a message after three crashes, tells the lead and goes on in order', async () => {
  const { leadInbox, run, runs } = await setUp();
  for (const text of ['a', 'poison', 'b', 'stop']) await leadInbox.send('bot', text);

  expect([await run(), await run(), await run(), await run()]).toEqual([9, 9, 9, 0]);
  expect(runs()).toEqual(['a', 'poison', 'poison', 'poison', 'b']);
  expect((await leadInbox.read({ type: 'text' })).map(({ body }) => body)).toEqual([
    expect.stringMatching(/^I gave up on message .* crashed 3 times/),
  ]);
});

test('tells the caller of a request that kills its bot, and does not blame the request beside it', async () => {
  const { leadInbox, inboxOf, run, runs } = await setUp();
  const sent = (count) => eventually(async () => expect(await inboxOf('bot').read()).toHaveLength(count));
  const healthy = leadInbox.request('bot', echo, 'healthy');
  await sent(1);
  const poison = leadInbox.request('bot', echo, 'poison').catch((error) => error);
  await sent(2);

  expect([await run(), await run(), await run()]).toEqual([9, 9, 9]);
  void run();
  expect(await healthy).toBe('healthy');
  expect(await poison).toMatchObject({ code: 'REQUEST_FAILED', message: expect.stringContaining('crashed 3 times') });
  expect(runs()).toEqual(['healthy', 'poison', 'healthy', 'poison', 'poison']);
});

test('a clean close in the middle of a message is no crash', async () => {
  const { leadInbox, startBot, warnings } = await setUp();
  await leadInbox.send('bot', 'long');
  for (let life = 0; life < 5; life++) {
    const entered = latch();
    const onMessage = async (_, { signal }) => {
      entered.open();
      throw await aborted(signal);
    };
    const bot = await startBot({ onMessage });
    await entered;
    await bot.close();
  }
  expect(warnings).toEqual([]);
});

test('a healthy bot writes its record once, however many messages it handles', async () => {
  const { root, team, leadInbox, startBot, idle } = await createTeam();
  await startBot({ onMessage() {} });
  const writtenAt = async () => {
    await leadInbox.send('bot', 'hello');
    await idle();
    return statSync(join(root, 'teams', team, 'handling', 'bot.json')).mtimeMs;
  };
  expect(await writtenAt()).toBe(await writtenAt());
});
