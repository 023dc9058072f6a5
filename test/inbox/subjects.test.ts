import { expect, it } from 'vitest';
import { ALICE, crewWorld, entry, taskFile } from '../support/worlds.js';

it('errors name the team and the member', async () => {
  const world = await crewWorld('memory');
  const failure = (call) => call.catch((error) => error);
  const typo = await failure(world.inbox('bob').send('alcie', 'hi'));
  expect(typo).toMatchObject({
    code: 'MEMBER_NOT_FOUND',
    team: 'crew',
    member: 'alcie',
    hint: 'Did you mean "alice"?',
  });
  expect(typo.message).toBe('Team "crew" has no member "alcie". Did you mean "alice"?');
  expect(await failure(world.inbox('bob').waitFor({ timeoutMs: 1 }))).toMatchObject({ team: 'crew', member: 'bob' });
  expect(await failure(world.store.addMember('crew', { name: 'bob' }))).toMatchObject({ team: 'crew', member: 'bob' });
  expect(await failure(world.store.get('other'))).toMatchObject({ code: 'TEAM_NOT_FOUND', team: 'other' });
  world.write(ALICE, '[{');
  expect(await failure(world.inbox('alice').read())).toMatchObject({
    code: 'CORRUPT_FILE',
    team: 'crew',
    member: 'alice',
  });
});

it('warnings about a file name its team, and its member or task', async () => {
  const world = await crewWorld('memory');
  world.write(ALICE, [null, entry('hi')]);
  world.write('tasks/crew/7.json', taskFile('7', { status: 'done' }));
  await world.inbox('alice').read();
  await world.tasks().list();
  expect(world.warnings).toMatchObject([
    { code: 'INVALID_ENTRY', team: 'crew', member: 'alice' },
    { code: 'INVALID_TASK', team: 'crew', taskId: '7' },
  ]);
});
