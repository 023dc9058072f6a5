import { expect, test } from 'vitest';
import { InboxClient } from '../../src/inbox/inbox-client.js';
import { openInbox, readMail } from '../../src/operations/mail.js';
import { pickTaskList, pickTeam, summaryOf } from '../../src/operations/pick-team.js';
import { listTasks } from '../../src/operations/task-board.js';
import { mostRelevantTasks, participantsOf, teamStatus } from '../../src/operations/team-status.js';
import { bodies, crewWorld, emptyWorld, ids, taskFile, withCode } from '../support/worlds.js';

const choice = { cwd: () => '/nowhere', isReading: true, hints: { nameOne: 'Pass a team', makeOne: 'Make a team' } };

test("the only team is picked, and otherwise the error ends with the front end's own advice", async () => {
  const { store } = emptyWorld('memory');
  await expect(pickTeam(store, choice)).rejects.toMatchObject({ code: 'TEAM_NOT_FOUND', hint: 'Make a team.' });
  await store.create('one');
  expect(await pickTeam(store, choice)).toBe('one');
  await store.create('two');
  await expect(pickTeam(store, choice)).rejects.toEqual(withCode('AMBIGUOUS_TEAM', /"two"\. Pass a team\.$/));
  await expect(pickTaskList(store, { ...choice, team: 'onr' })).rejects.toMatchObject({
    code: 'TEAM_NOT_FOUND',
    team: 'onr',
  });
});

test('a task is shown as waiting for exactly the blockers that would stop its claim', async () => {
  const world = await crewWorld('memory');
  const { store, write } = world;
  write('tasks/crew/2.json', '{');
  write('tasks/crew/3.json', taskFile('3', { blockedBy: ['1', '2'] }));
  write('tasks/crew/4.json', taskFile('4', { blockedBy: ['2'], owner: 'bob' }));
  write('tasks/crew/5.json', taskFile('5', { blockedBy: ['1'], owner: 'bob' }));
  const { tasks, board } = await listTasks(store, 'crew');
  expect(tasks.map((task) => [board.stateOf(task), ...board.waitsFor(task)])).toEqual([
    ['blocked', '2'],
    ['blocked', '2'],
    ['ready'],
  ]);
  await expect(world.tasks().claim('4', 'bob')).rejects.toEqual(withCode('TASK_BLOCKED'));
});

test('mail stays unread until it is acked, and a mistyped inbox is an error', async () => {
  const { store } = await crewWorld('memory');
  await new InboxClient({ store, team: 'crew', name: 'bob' }).send('alice', 'hi');
  const team = await summaryOf(store, 'crew');
  const unread = () => readMail(openInbox(store, team, 'alice'), { unread: true });
  expect(bodies(await unread())).toEqual(['hi']);
  await openInbox(store, team, 'alice').ack(await unread());
  expect(await unread()).toEqual([]);
  expect(() => openInbox(store, team, 'alise')).toThrow(
    expect.objectContaining({ code: 'MEMBER_NOT_FOUND', member: 'alise' }),
  );
});

test('the status has workers who are not on the roster, and an unreadable inbox hides nothing else', async () => {
  const { store, write } = await crewWorld('memory');
  write('teams/crew/inboxes/alice.json', '[{');
  write('tasks/crew/1.json', taskFile('1', { status: 'completed' }));
  write('tasks/crew/2.json', taskFile('2'));
  write('tasks/crew/3.json', taskFile('3', { status: 'in_progress', owner: 'script' }));
  const errors = [];
  const status = await teamStatus(store, 'crew', (error) => errors.push(error));
  expect(errors).toEqual([withCode('CORRUPT_FILE')]);
  expect(participantsOf(status)).toMatchObject([
    { name: 'team-lead', role: 'lead' },
    { name: 'alice', unread: null },
    { name: 'bob', unread: 0 },
    { name: 'script', role: 'outsider', workingOn: ['3'] },
  ]);
  expect(ids(mostRelevantTasks(status, 2))).toEqual(['2', '3']);
});
