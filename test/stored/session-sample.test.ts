import { cpSync } from 'node:fs';
import { expect, it } from 'vitest';
import { readBotRecords } from '../../src/session/records/bot-records.js';
import { readConnection } from '../../src/session/records/connection.js';
import { sessionHooksIn } from '../../src/session/records/settings-file.js';
import { disconnect } from '../../src/session/settings/disconnect.js';
import { stateOf } from '../../src/protocol/members.js';
import { takeUnshown } from '../../src/session/saved-hand-overs.js';
import { internalsOf } from '../../src/teams/store-internals.js';
import { emptyWorld, withCode } from '../support/worlds.js';

const SESSION = 'session-0a1b2c3d';
const someProcess = { pid: expect.any(Number), pidSpace: expect.stringContaining('elsewhere') };

function sample() {
  const world = emptyWorld('disk');
  cpSync(new URL('0.2.0-session', import.meta.url), world.root, { recursive: true });
  return { ...world, files: internalsOf(world.store) };
}

it('the hooks that 0.2.0 connected are recognised, and its undo record restores the settings', async () => {
  const { store, root, json } = sample();
  const hooks = sessionHooksIn(json('settings.json'));
  expect([hooks.length, hooks.flatMap(({ bots }) => bots)]).toEqual([6, ['node bot.js']]);
  await disconnect(store, { cwd: root, isUser: true });
  expect(json('settings.json')).toEqual({ model: 'opus', env: { CLAUDE_CODE_ENABLE_TODO_TOOLS: '0' } });
});

it('the records that a session of 0.2.0 left open whole', async () => {
  const { files, path, warnings } = sample();
  expect(await readConnection(files, SESSION)).toMatchObject({
    session: someProcess,
    waiter: someProcess,
    polling: { polledAt: expect.any(Number), lookedAt: expect.any(Number) },
  });
  expect(await readBotRecords(files, SESSION)).toMatchObject([
    { state: 'failed', problem: 'exited with code 3 (No licence)', process: someProcess, members: [] },
  ]);
  expect(takeUnshown({ folder: path(`teams/${SESSION}`) })).toEqual([expect.stringMatching(/^Mail from user: long/)]);
  expect(warnings).toEqual([]);
});

it('the roster keys and markers of a lead, a runtime and a spawned teammate of 0.2.0 open whole', async () => {
  const { store, files, fs, tasks, warnings } = sample();
  const { leadProcess, members } = await store.get('crew');
  expect([leadProcess, ...members.slice(1).map((member) => member.agentTeamsSdk)]).toMatchObject([
    someProcess,
    { process: someProcess, usage: { inputTokens: 7, outputTokens: 3, costUsd: 0.5 }, turnTask: '1' },
    { process: someProcess, tmux: { socket: expect.stringMatching(/socket$/), server: someProcess } },
  ]);
  const marker = (fileOf) => fs.readFileSync(files.paths[fileOf]('crew', 'alice'), 'utf8');
  expect([marker('interrupt'), Number(marker('session'))]).toEqual(['Stop that', stateOf(members[2]).process.pid]);
  expect(await tasks().get('1')).toMatchObject({ claimId: expect.any(String), lease: { owner: 'runner' } });
  expect(warnings).toEqual([]);
});

it('a reply in an archive file that 0.2.0 left pending is still there', async () => {
  const { inbox, warnings } = sample();
  expect(await inbox('alice').read({ archived: true })).toMatchObject([{ body: 'An answer', replyTo: 'question-1' }]);
  expect(warnings).toEqual([]);
});

it.each(['died', 'gave-up'])('ids that a writer of 0.2.0 reserved and never wrote are not done: %s', async (team) => {
  const tasks = sample().tasks({ team });
  const blocked = tasks.create({ subject: 'Next', blockedBy: ['2'] });
  await expect(blocked).rejects.toEqual(withCode('TASK_NOT_FOUND', /was not created/));
  expect((await tasks.create({ subject: 'New' })).id).toBe('3');
});

it('a task that was deleted unfinished under the ensure of 0.2.0 does not pass for completed', async () => {
  const { tasks, warnings } = sample();
  const found = await tasks().ensure(['held', 'dropped'].map((key) => ({ key, subject: key })));
  expect(found).toMatchObject({ held: { id: '1', status: 'in_progress' }, dropped: { status: 'pending' } });
  expect(warnings).toEqual([]);
});

it("removals, a recorder's lines and a team's end in a history of 0.2.0 open whole", async () => {
  const { store, warnings } = sample();
  const lines = (await store.history('crew')).map(({ type, task, message }) => `${type} ${(task ?? message)?.id}`);
  expect(lines).toEqual(
    expect.arrayContaining(['task:removed 2', 'task:created 3', 'message:read answer', 'message:removed answer']),
  );
  expect([(await store.history('gone')).at(-1).type, warnings]).toEqual(['team:deleted', []]);
});
