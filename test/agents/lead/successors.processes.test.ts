import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { expect, test, vi } from 'vitest';
import { build } from '../../../src/index.js';
import { internalsOf } from '../../../src/teams/store-internals.js';
import { aborted, createTeam, eventually, latch } from '../support/team.js';

/** Runs `action` just before the first call of `object[method]` for which `when` holds. */
function before(object, method, when, action) {
  const original = object[method].bind(object);
  const spy = vi.spyOn(object, method).mockImplementation(async (...args) => {
    if (when(...args)) {
      spy.mockRestore();
      await action();
    }
    return original(...args);
  });
}

async function withStuckBot() {
  const made = await createTeam();
  await made.tasks.create({ subject: 'a' });
  const { crash } = await made.startProcess('bot');
  return { ...made, crash, lead: await made.startLead(), files: internalsOf(made.store) };
}

test.each([
  ['reads the tasks', 'readAll'],
  ['locks the task', 'locked'],
])('a bot that restarts just before the lead %s keeps its claim', async (_, step) => {
  const { team, tasks, files, lead, crash, startBot, warnings } = await withStuckBot();
  const resumed = latch();
  const restart = async () => {
    await startBot({ onTask: (_task, { signal }) => (resumed.open(), aborted(signal)) });
    await resumed;
  };
  before(files.taskFolders.at(team), step, () => true, restart);
  await crash();
  await resumed;
  await lead.close();
  expect(await tasks.get('1')).toMatchObject({ status: 'in_progress', owner: 'bot' });
  expect(warnings).toEqual([]);
});

test('the lead warns if it freed a task just before the bot restarted', async () => {
  const { files, crash, startBot, member, warnings } = await withStuckBot();
  before(files.configs, 'change', () => true, startBot);
  await crash();
  await eventually(() =>
    expect(warnings).toMatchObject([{ message: expect.stringContaining('freed before that: 1.') }]),
  );
  expect(await member('bot')).toBeDefined();
});

test('a new bot under an old name gets its mail, but no orders meant for the last one', async () => {
  const { root, store, team, tasks, leadInbox, startLead, startBot, idle } = await createTeam();
  await store.addMember(team, { name: 'bot' });
  await tasks.create({ subject: 'a' });
  await tasks.assign('1', 'bot');
  await leadInbox.send('bot', build.shutdownRequest({ from: 'team-lead', to: 'bot' }));
  await leadInbox.send('bot', 'Hello');
  await (await startLead()).interrupt('bot', 'Stop');
  await store.removeMember(team, 'bot');

  const seen = [];
  const onMessage = ({ body }) => seen.push(body);
  const bot = await startBot({ claim: () => false, onTask: ({ id }) => seen.push(id), onMessage });
  await idle();
  expect([seen, bot.closeReason]).toEqual([['Hello'], undefined]);
  expect(existsSync(join(root, 'teams', team, '.interrupt-bot'))).toBe(false);
  expect(await leadInbox.read({ type: 'idle_notification' })).toMatchObject([{ payload: { idleReason: 'available' } }]);
});

test("a dead worker's task is free once the lead has started, and so takes the graph's edit", async () => {
  const { store, tasks, startProcess, startLead } = await createTeam();
  await tasks.ensure([{ key: 'deploy', subject: 'Deploy to production' }]);
  await (await startProcess('bot')).crash();
  // The task is freed slowly, as on a busy machine.
  before(
    internalsOf(store).taskFolders,
    'free',
    () => true,
    () => setTimeout(500),
  );
  const lead = await startLead();
  const { deploy } = await lead.tasks.ensure([{ key: 'deploy', subject: 'Deploy to staging' }]);
  expect(deploy).toMatchObject({ status: 'pending', subject: 'Deploy to staging' });
});
