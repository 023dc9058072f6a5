import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { InboxClient, TaskQueue, TeamStore } from '../../src/index.js';
import { scratchFolder } from '../support/scratch.js';

const [FIRST, SECOND] = ['1234567890123456789', '1234567890123456790'];

async function world() {
  const root = scratchFolder();
  const store = new TeamStore({ root, fsync: false });
  await store.create('crew');
  const read = (path) => readFileSync(join(root, path), 'utf8');
  const edit = (path, change) => writeFileSync(join(root, path), change(read(path)));
  return { root, store, read, edit, tasks: new TaskQueue({ store, team: 'crew' }) };
}

test.each([FIRST, `-${FIRST}${FIRST}`, '0.12345678901234567890123', '1e999'])(
  "a task keeps another tool's %s through every rewrite",
  async (number) => {
    const { tasks, read, edit } = await world();
    const quoted = `a \\ "[${FIRST}]"`;
    await tasks.create({ subject: quoted, metadata: { ids: [1, 'HERE'] } });
    edit('tasks/crew/1.json', (text) => text.replace('"HERE"', number).replace('{', `{"ticket":${number},`));
    await tasks.create({ subject: 'Next', blockedBy: ['1'] });
    await tasks.claim('1', 'bot');
    expect(await tasks.complete('1', { result: 'Done' })).toMatchObject({ subject: quoted, result: 'Done' });
    expect(read('tasks/crew/1.json')).toContain(`"ticket": ${number},`);
    expect(read('tasks/crew/1.json')).toContain(`1,\n      ${number}\n`);
  },
);

test('members keep ids that round alike when an earlier member leaves, and a changed number is written', async () => {
  const { store, read, edit } = await world();
  const path = 'teams/crew/config.json';
  await store.addMember('crew', { name: 'alice', chat: 'FIRST' });
  await store.addMember('crew', { name: 'bob', chat: 'SECOND' });
  edit(path, (text) => text.replace('"FIRST"', FIRST).replace('"SECOND"', SECOND));
  const chats = () => read(path).match(/(?<="chat": )\d+/g);
  await store.addMember('crew', { name: 'carol' });
  expect(chats()).toEqual([FIRST, SECOND]);
  await store.removeMember('crew', 'alice');
  expect(chats()).toEqual([SECOND]);
  await store.updateMember('crew', 'bob', { chat: 7 });
  expect(chats()).toEqual(['7']);
});

test('an inbox keeps a long number through a send and an ack', async () => {
  const { store, read, edit } = await world();
  const path = 'teams/crew/inboxes/team-lead.json';
  const inbox = new InboxClient({ store, team: 'crew', name: 'team-lead' });
  await inbox.send('team-lead', 'one');
  edit(path, (text) => JSON.stringify(JSON.parse(text)).replace('{', `{"ticket":${FIRST},`));
  await inbox.send('team-lead', 'two');
  await inbox.ack(await inbox.read());
  await inbox.close();
  expect(read(path)).toContain(FIRST);
});

test('the record of results and the history keep long numbers', async () => {
  const { root, store, tasks, read, edit } = await world();
  const inbox = new InboxClient({ store, team: 'crew', name: 'team-lead' });
  await tasks.create({ subject: 'One', metadata: { ticket: 'HERE' } });
  await inbox.send('team-lead', 'one');
  edit('tasks/crew/1.json', (text) => text.replace('"HERE"', FIRST));
  for (const path of ['teams/crew/config.json', 'teams/crew/inboxes/team-lead.json'])
    edit(path, (text) => text.replace('{', `{"ticket":${FIRST},`));
  await store.keepHistory('crew');
  await tasks.complete('1');
  await store.addMember('crew', { name: 'alice' });
  await inbox.ack(await inbox.read());
  await inbox.close();
  const tickets = (path) => read(path).match(/(?<="ticket": ?)\d+/g);
  expect(tickets('agent-teams-sdk/history/crew/000001.jsonl')).toEqual(Array(6).fill(FIRST));
  const [end] = readdirSync(join(root, 'agent-teams-sdk/ensured/crew'));
  expect(tickets(`agent-teams-sdk/ensured/crew/${end}`)).toEqual([FIRST]);
});
