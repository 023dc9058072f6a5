import { expect, it } from 'vitest';
import { TeamsError } from '../../src/index.js';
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

it('the reason of a signal comes back untouched', async () => {
  const world = await crewWorld('memory');
  const reason = new TeamsError('CLAIM_LOST', 'Stop.');
  const signal = AbortSignal.abort(reason);
  const calls = [
    world.inbox('bob').read({ signal }),
    world.inbox('bob').waitFor({ signal }),
    world.store.get('crew', { signal }),
    world.tasks().get('1', { signal }),
  ];
  expect(await Promise.all(calls.map((call) => call.catch((error) => error)))).toEqual(calls.map(() => reason));
  expect(Object.keys(reason).sort()).toEqual(['code', 'name']);
});

it('a closed queue does not name the task of one call in the error of another', async () => {
  const tasks = (await crewWorld('memory')).tasks();
  await tasks.close();
  await tasks.get('1').catch(() => {});
  const error = await tasks.get('2').catch((thrown) => thrown);
  expect([error.code, error.team, error.taskId]).toEqual(['CLOSED', 'crew', undefined]);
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
