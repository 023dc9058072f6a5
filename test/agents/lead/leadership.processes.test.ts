import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { TeamLead } from '../../../src/index.js';
import { createTeam, eventually } from '../support/team.js';

function editConfig({ root, team }, edit) {
  const path = join(root, 'teams', team, 'config.json');
  writeFileSync(path, JSON.stringify(edit(JSON.parse(readFileSync(path, 'utf8')))));
}

test('creates its team, shows as alive, and leaves the team for the next lead', async () => {
  const { store, startLead } = await createTeam();
  const lead = await startLead({ team: 'fresh', description: 'New work' });
  expect((await store.list()).find(({ name }) => name === 'fresh')).toMatchObject({
    lead: 'alive',
    config: { description: 'New work' },
  });

  await lead.close();
  expect((await store.get('fresh')).leadProcess).toBeUndefined();
  await startLead({ team: 'fresh' });
});

test('refuses a team whose lead is alive, even with takeOver, and resumes once it is dead', async () => {
  const { store, team, startLead, startProcess } = await createTeam();
  const first = await startProcess('lead');
  await expect(startLead({ takeOver: true })).rejects.toMatchObject({ code: 'TEAM_ACTIVE' });

  await first.crash();
  const starts = await Promise.allSettled([startLead(), startLead()]);
  expect(starts.map(({ status }) => status).sort()).toEqual(['fulfilled', 'rejected']);
  expect((await store.get(team)).leadProcess.pid).toBe(process.pid);
});

test.each([
  ['older Claude Code', ({ name, members }) => ({ name, members, leadSessionId: 'abc' })],
  ['another host', (config) => ({ ...config, leadProcess: { pid: 1, pidSpace: 'elsewhere' } })],
])('leads a team of %s only with takeOver, since there is no telling', async (_, edit) => {
  const made = await createTeam();
  editConfig(made, edit);
  await expect(made.startLead()).rejects.toMatchObject({
    code: 'TEAM_ACTIVE',
    message: expect.stringContaining('takeOver'),
  });
  await made.startLead({ takeOver: true });
});

test('drops the teammates that ran inside a dead Claude Code lead', async () => {
  const { store, team, startLead, member } = await createTeam();
  await store.addMember(team, { name: 'inner', backendType: 'in-process' });
  await startLead();
  expect(await member('inner')).toBeUndefined();
});

test('closes when its team is deleted, and open waits say why', async () => {
  const { store, team, startLead, warnings } = await createTeam();
  await store.addMember(team, { name: 'alice', backendType: 'tmux' });
  const lead = await startLead();
  const answer = lead.ask('alice', 'Still there?').catch((error) => error);
  await lead.inbox.send('alice', 'ping');
  await store.delete(team, { force: true });
  await lead.closed;

  expect((await answer).code).toMatch(/^(CLOSED|TEAM_NOT_FOUND)$/);
  expect(await store.list()).toEqual([]);
  expect(warnings).toEqual([]);
});

test("a bot's death frees its tasks and takes it off the roster, with a warning", async () => {
  const { tasks, startLead, startProcess, member, warnings } = await createTeam();
  await startLead();
  await tasks.create({ subject: 'a' });
  await (await startProcess('bot')).crash();

  await eventually(() => expect(warnings).toMatchObject([{ message: expect.stringContaining('lost bot') }]));
  expect(await member('bot')).toBeUndefined();
  expect(await tasks.ready()).toHaveLength(1);
});

test('says what is wrong with a call', async () => {
  const { store, team, startLead } = await createTeam();
  await store.addMember(team, { name: 'alice' });
  await expect(new TeamLead({ store, team }).ask('alice', 'Hi')).rejects.toThrow('Call start() first');
  expect(() => new TeamLead({ store, team, onPermision() {} })).toThrow('onPermision');

  const lead = await startLead();
  for (const call of [
    lead.ask('alicia', 'Hi'),
    lead.interrupt('alicia', 'Stop'),
    lead.requestShutdown('alicia'),
    lead.waitForIdle(['alicia']),
  ].map((p) => p.catch((error) => error))) {
    expect(await call).toMatchObject({
      code: 'MEMBER_NOT_FOUND',
      message: expect.stringContaining('Did you mean "alice"'),
    });
  }
  await expect(lead.ask('team-lead', 'Hi')).rejects.toMatchObject({ code: 'MEMBER_NOT_FOUND' });
  await expect(lead.ask('alice', ' ')).rejects.toMatchObject({ code: 'INVALID_INPUT' });
  await expect(lead.interrupt('alice')).rejects.toMatchObject({ code: 'INVALID_INPUT' });
  await expect(lead.ask('alice', 'Hi', { timeoutMs: -1 })).rejects.toMatchObject({ code: 'INVALID_INPUT' });
  await expect(lead.ask('alice', 'Hi', { timeoutMs: 1 })).rejects.toMatchObject({ code: 'TIMEOUT' });
});

test('warns that an interrupt may not reach a teammate that has no hook', async () => {
  const { store, team, startLead, startBot, warnings } = await createTeam();
  await store.addMember(team, { name: 'alice', backendType: 'tmux' });
  await startBot();
  const lead = await startLead();
  for (const name of ['alice', 'bot']) await lead.interrupt(name, 'Stop');
  expect(warnings).toMatchObject([{ message: expect.stringContaining('may not reach alice') }]);
});
