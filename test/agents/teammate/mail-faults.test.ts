import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { z } from 'zod';
import { defineMessage } from '../../../src/index.js';
import { internalsOf } from '../../../src/teams/store-internals.js';
import { createTeam, eventually, latch } from '../support/team.js';

async function teamWithRecordPath() {
  const world = await createTeam();
  return { ...world, path: join(world.root, 'teams', world.team, 'handling', 'bot.json') };
}

test('a record of crashes in an unknown form is named in a warning, and the mail is still handled', async () => {
  const { path, leadInbox, startBot, idle, warnings } = await teamWithRecordPath();
  mkdirSync(dirname(path));
  writeFileSync(path, '{"v":2}');
  const onMessage = vi.fn();
  await startBot({ onMessage });
  await leadInbox.send('bot', 'hello');
  await idle();
  expect(onMessage).toHaveBeenCalledOnce();
  expect(warnings.map(({ message }) => message)).toEqual([expect.stringContaining(`${path} is in a form that`)]);
});

test('a record of crashes that could not be written is written before the next message', async () => {
  const { path, store, leadInbox, startBot, idle } = await teamWithRecordPath();
  const { storage } = internalsOf(store);
  const hadRecord = [];
  await startBot({ onMessage: async () => void hadRecord.push((await storage.stat(path)) !== undefined) });
  await idle();
  vi.spyOn(storage, 'replace').mockRejectedValueOnce(new Error('The disk is full.'));
  for (const text of ['first', 'second']) await leadInbox.send('bot', text);
  await idle();
  expect(hadRecord).toEqual([false, true]);
});

test('a message that has seen a crash runs alone, and is blamed for the next', async () => {
  const { path, team, store, tasks, leadInbox, startBot } = await teamWithRecordPath();
  await store.addMember(team, { name: 'bot' });
  await leadInbox.send('bot', 'hello', { id: 'poison' });
  await store.removeMember(team, 'bot');
  await tasks.create({ subject: 'Review' });
  mkdirSync(dirname(path));
  writeFileSync(path, JSON.stringify({ v: 1, suspects: [{ id: 'poison', crashes: 1 }] }));
  const handled = latch();
  const onMessage = () => handled.open(JSON.parse(readFileSync(path, 'utf8')));
  await startBot({ claim: () => true, onTask: () => handled, onMessage });
  expect((await handled).running).toBe('poison');
});

test('a bot whose inbox cannot be read starts no task, tells the lead, and goes on once it can read', async () => {
  const { root, team, store, tasks, leadInbox, startBot, member } = await createTeam();
  const inbox = join(root, 'teams', team, 'inboxes', 'bot.json');
  const onTask = vi.fn(() => 'done');
  await startBot({ claim: () => true, onTask, retryDelayMs: 500 });
  rmSync(inbox, { force: true });
  mkdirSync(inbox, { recursive: true });
  await eventually(async () => {
    const { members } = await store.snapshot(team);
    expect(members[1]).toMatchObject({
      health: 'unavailable',
      reason: expect.stringContaining('inbox cannot be read'),
    });
    expect((await leadInbox.read()).map(({ body }) => body).join()).toContain('inbox cannot be read');
  });
  await tasks.create({ subject: 'Deploy' });
  const { retryAt } = (await member('bot')).agentTeamsSdk.outage;
  await eventually(async () => expect((await member('bot')).agentTeamsSdk.outage.retryAt).toBeGreaterThan(retryAt));
  expect(onTask).not.toHaveBeenCalled();
  rmSync(inbox, { recursive: true });
  expect((await tasks.waitFor('1')).task.result).toBe('done');
});

test('a reply that is nested too deeply comes back to the caller as that error', async () => {
  const { startBot, leadInbox } = await createTeam({ limits: { depth: 4 } });
  const nest = defineMessage('nest', z.null(), { reply: z.any() });
  await startBot({ handlers: [nest.handler(() => [[[[[[1]]]]]])] });
  await expect(leadInbox.request('bot', nest, null)).rejects.toThrow(/its reply could not be sent/);
});
