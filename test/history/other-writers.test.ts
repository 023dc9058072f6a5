import { rmSync, writeFileSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { recordHistory } from '../../src/history/record-history.js';
import { createTeam, eventually } from '../agents/support/team.js';
import { brief } from './support.js';

test('a lead records, once, what a program without the SDK writes', async () => {
  const { root, store, team, startLead, warnings } = await createTeam();
  await store.addMember(team, { name: 'alice' });
  await store.keepHistory(team);
  const lead = await startLead({});
  const story = async () => (await store.history(team)).map(brief).filter((line) => /^(message|task)/.test(line));
  const write = (folder, name, json) => {
    mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, name), JSON.stringify(json));
  };
  const inboxes = join(root, 'teams', team, 'inboxes');

  write(inboxes, 'alice.json', [{ from: 'bob', text: 'hi', timestamp: new Date().toISOString(), read: false }]);
  await eventually(async () => expect(await story()).toEqual(['message hi']));
  write(inboxes, 'alice.json', []);
  await eventually(async () => expect(await story()).toContain('message:removed hi'));
  const task = { id: '1', subject: 'lint', description: '', status: 'pending', blocks: [], blockedBy: [] };
  write(join(root, 'tasks', team), '1.json', task);
  await lead.close();

  expect(await story()).toEqual(['message hi', 'message:removed hi', 'task:created lint']);
  expect(warnings).toEqual([]);
});

test("a recorder notes the end of a team whose files are removed one by one, with the history's marker first", async () => {
  const { root, store, team } = await createTeam();
  await store.keepHistory(team);
  const recorder = await recordHistory(store, team);
  onTestFinished(() => recorder.close());

  rmSync(join(root, 'teams', team, 'history.json'));
  await recorder.ended;
  rmSync(join(root, 'teams', team), { recursive: true });
  await recorder.close();

  expect((await store.history(team)).map(brief).at(-1)).toBe(`team:deleted ${team}`);
});
