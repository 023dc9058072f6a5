import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { z } from 'zod';
import { defineMessage } from '../../../src/index.js';
import { internalsOf } from '../../../src/teams/store-internals.js';
import { createTeam, latch } from '../support/team.js';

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

test.each([
  ['alone', false, 'poison'],
  ['beside a task that began while the inbox was unreadable', true, undefined],
])(
  'a message that has seen a crash is blamed for the next only if no task runs: %s',
  async (_, isUnreadable, running) => {
    const { path, team, store, tasks, leadInbox, startBot } = await teamWithRecordPath();
    await store.addMember(team, { name: 'bot' });
    await leadInbox.send('bot', 'hello', { id: 'poison' });
    await store.removeMember(team, 'bot');
    await tasks.create({ subject: 'Review' });
    mkdirSync(dirname(path));
    writeFileSync(path, JSON.stringify({ v: 1, suspects: [{ id: 'poison', crashes: 1 }] }));
    const { inboxes } = internalsOf(store);
    const [handled, read] = [latch(), inboxes.tryRead.bind(inboxes)];
    let [hasJoined, hasTask] = [false, false];
    vi.spyOn(inboxes, 'tryRead').mockImplementation(async (...args) => {
      hasJoined ||= (await store.get(team)).members.length > 1;
      if (isUnreadable && hasJoined && !hasTask) throw new Error('The disk failed.');
      return read(...args);
    });
    await startBot({
      claim: () => true,
      onTask: () => ((hasTask = true), handled),
      onMessage: () => handled.open(JSON.parse(readFileSync(path, 'utf8'))),
    });
    expect((await handled).running).toBe(running);
  },
);

test('a reply that is nested too deeply comes back to the caller as that error', async () => {
  const { startBot, leadInbox } = await createTeam({ limits: { depth: 4 } });
  const nest = defineMessage('nest', z.null(), { reply: z.any() });
  await startBot({ handlers: [nest.handler(() => [[[[[[1]]]]]])] });
  await expect(leadInbox.request('bot', nest, null)).rejects.toThrow(/its reply could not be sent/);
});
