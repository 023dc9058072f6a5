import { expect, test } from 'vitest';
import { slipsOf } from '../../src/util/near-names.js';
import { crewWorld, withCode } from '../support/worlds.js';

test.each([
  ['reveiw', 'review', true],
  ['Review', 'review', true],
  ['code_review', 'code-review', true],
  ['run1', 'run-1', true],
  ['biuld-1', 'build-1', true],
  ['Bob', 'bob', true],
  ['run-2', 'run-1', false],
  ['run-1-2', 'run-12', false],
  ['crew2', 'crew', false],
  ['team-b', 'team-a', false],
  ['teamB', 'teamA', false],
  ['docs-de', 'docs-da', false],
  ['rob', 'bob', false],
  ['crew-backlog', 'crew', false],
])('%s beside %s is a slip: %s', (wanted, name, isSlip) => {
  expect(slipsOf(wanted, [name])).toEqual(isSlip ? [name] : []);
});

test.each(['crw', 'crews', 'cr-ew', 'Crew'])('the team %s is refused beside crew, every time', async (team) => {
  const world = await crewWorld('memory');
  const tasks = world.tasks({ team });
  const refusal = withCode('TEAM_NOT_FOUND', /Did you mean "crew"\?/);
  await expect(tasks.take('alice')).rejects.toEqual(refusal);
  await expect(tasks.create({ subject: 'lost' })).rejects.toEqual(refusal);
  await expect(world.watcher({ team }).start()).rejects.toEqual(refusal);
  await expect(world.watcher({ team })[Symbol.asyncIterator]().next()).rejects.toEqual(refusal);
});

test('a list with no team is guarded too, and a similar name works once it is a team', async () => {
  const world = await crewWorld('memory');
  const add = (team) => world.tasks({ team }).create({ subject: 'fine' });
  for (const team of ['run-1', 'run-2', 'builds']) await add(team);
  await expect(add('build')).rejects.toThrow('Did you mean "builds"?');
  await world.store.create('build');
  expect(await add('build')).toMatchObject({ id: '1' });
});

test.each(['Alice', 'alcie'])('%s is refused as an owner, an inbox and a sender', async (name) => {
  const world = await crewWorld('memory');
  const [tasks, inbox, bob] = [world.tasks(), world.inbox(name), world.inbox('bob')];
  await tasks.create({ subject: 'build' });
  await bob.send('alice', 'Hi');
  for (const call of [
    () => tasks.take(name),
    () => tasks.claim('1', name),
    () => tasks.claimNext(name),
    () => tasks.update('1', { owner: name }),
    () => tasks.list({ owner: name }),
    () => inbox.read(),
    () => inbox.waitFor(),
    () => inbox.messages().next(),
    () => inbox.send('bob', 'Hi'),
    () => inbox.broadcast('Hi'),
    () => bob.read({ from: name }),
    () => bob.waitFor({ from: name }),
  ])
    await expect(call(), String(call)).rejects.toEqual(withCode('MEMBER_NOT_FOUND', /Did you mean "alice"\?/));
  expect(await tasks.claimNext('outsider')).toMatchObject({ id: '1' });
});

test('a similar name works once it is a member', async () => {
  const world = await crewWorld('memory');
  await world.store.addMember('crew', { name: 'alike' });
  await world.inbox('bob').send('alike', 'Hi');
  expect(await world.inbox('alike').read()).toHaveLength(1);
  expect(await world.tasks().claimNext('alike')).toBeUndefined();
});
