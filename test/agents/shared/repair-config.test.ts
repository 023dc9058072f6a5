import { appendFileSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createTeam, eventually } from '../support/team.js';

async function withAgents({ hasClaude = true } = {}) {
  const made = await createTeam();
  if (hasClaude) await made.store.addMember(made.team, { name: 'alice', backendType: 'tmux' });
  const lead = await made.startLead();
  await made.startBot({ onMessage: (_, { reply }) => reply('Still here') });
  await lead.waitForIdle(['bot']);
  return { ...made, lead, path: join(made.root, 'teams', made.team, 'config.json') };
}

test.each([
  ['with the tail of a longer write', (path) => appendFileSync(path, '}')],
  ['empty', (path) => writeFileSync(path, '')],
])('a config that old Claude Code left %s is mended once, and the team goes on', async (_, damage) => {
  const { store, team, lead, path, warnings } = await withAgents();
  const before = await store.get(team);
  damage(path);

  expect(await lead.ask('bot', 'Are you there?')).toBe('Still here');
  await lead.waitForIdle(['bot']);
  expect(await store.get(team)).toEqual(before);
  expect(warnings).toMatchObject([{ code: 'FILE_REPAIRED', path }]);
});

test.each([
  ['other damage', true, (whole) => whole.replace('"members"', 'members')],
  ['a tail in a team with no Claude Code', false, (whole) => `${whole}}`],
])('%s is reported and left for a person, and the team goes on once it is mended', async (_, hasClaude, damage) => {
  const { lead, path, warnings } = await withAgents({ hasClaude });
  const whole = readFileSync(path, 'utf8');
  writeFileSync(path, damage(whole));

  await expect(lead.ask('bot', 'Are you there?')).rejects.toMatchObject({ code: 'CORRUPT_FILE', path });
  await eventually(() => expect(warnings[0].message).toContain('is damaged at line'));
  writeFileSync(path, whole);
  expect(await lead.ask('bot', 'And now?')).toBe('Still here');
});

test('a bot puts isActive right when someone has undone it', async () => {
  const { store, team, lead, member } = await withAgents();
  await store.updateMember(team, 'bot', { isActive: true });
  await lead.waitForIdle(['bot']);
  expect((await member('bot')).isActive).toBe(false);
});

test.each([
  ['send', (lead) => lead.inbox.send('alice', 'Hello')],
  ['broadcast', (lead) => lead.inbox.broadcast('Hello')],
  ['assign', (lead) => lead.tasks.assign('1', 'alice')],
])("an agent's %s gets through an empty config, once", async (_, write) => {
  const { root, store, team, tasks, inboxOf, startLead } = await createTeam();
  await store.addMember(team, { name: 'alice', backendType: 'tmux' });
  await tasks.create({ subject: 'a' });
  const lead = await startLead();
  // A closed lead no longer looks at the files, so it cannot be a look that mends them first.
  await lead.close();
  writeFileSync(join(root, 'teams', team, 'config.json'), '');
  await write(lead);
  expect(await inboxOf('alice').read()).toHaveLength(1);
});
