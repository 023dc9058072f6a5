import { expect, test } from 'vitest';
import { reviewTeam } from '../support.js';

test('tasks are added, claimed in order, renewed and completed', async () => {
  const { json, run, tasks } = await reviewTeam();
  await json('task add Lint --description - --metadata {"k":1}', { stdin: 'all\nfiles\n' });
  expect(await json('task add Ship --blocked-by #1')).toEqual({ ...(await tasks.get('2')), state: 'blocked' });
  expect(await json('task list --ready')).toMatchObject([{ description: 'all\nfiles', metadata: { k: 1 } }]);
  expect(await json('task claim 2')).toMatchObject({ exit: 1, code: 'TASK_BLOCKED' });
  expect(await json('task claim --as bot --lease 1.5h')).toMatchObject({ id: '1', lease: { durationMs: 5_400_000 } });
  expect(await json('task renew 1 --as bot --lease 2h')).toMatchObject({ lease: { durationMs: 7_200_000 } });
  expect(await json('task done 1 --as bot --result=-1')).toMatchObject({ status: 'completed', result: '-1' });
  expect((await run('task show 1')).stdout).toMatch(/completed, owner bot[^]*Result\n {2}│ -1\n$/);
  expect(await run('task claim')).toEqual({ code: 0, stdout: 'Claimed #2: Ship\n', stderr: '' });
  expect(await json('task list --status in_progress --owner user')).toMatchObject([{ id: '2' }]);
});

test('with nothing ready, claim prints null or nothing, and that is no failure', async () => {
  const { run } = await reviewTeam();
  expect(await run('task claim --json')).toEqual({ code: 0, stdout: 'null\n', stderr: '' });
  expect(await run('task claim')).toEqual({ code: 0, stdout: '', stderr: 'No task is ready in review.\n' });
});

test.each(['done', 'fail', 'release', 'renew'])("task %s refuses another's task, unless forced", async (verb) => {
  const { json, tasks } = await reviewTeam();
  await tasks.create({ subject: 'Lint' });
  const claimed = await tasks.claim('1', 'alice', { leaseMs: 3_600_000 });
  expect(await json(`task ${verb} 1 --as bob`)).toMatchObject({ exit: 1, code: 'CLAIM_LOST' });
  expect(await json(`task ${verb} 1`)).toMatchObject({ exit: 1, message: expect.stringContaining('--force') });
  expect(await tasks.get('1')).toEqual(claimed);
  expect(await json(`task ${verb} 1 --force`)).toMatchObject(await tasks.get('1'));
});

test('a person can complete a task that no one has, but a named worker cannot', async () => {
  const { json, tasks } = await reviewTeam();
  await tasks.create({ subject: 'Lint' });
  expect(await json('task done 1 --as bob')).toMatchObject({ exit: 1, code: 'CLAIM_LOST' });
  expect(await json('task done 1')).toMatchObject({ status: 'completed' });
});

test('a failure counts until retry, a release does not, and assign tells the member', async () => {
  const { json, inboxOf } = await reviewTeam();
  await json('task add Lint --max-attempts 1');
  await json('task claim');
  expect(await json('task release 1')).toMatchObject({ status: 'pending', attempts: 0 });
  await json('task claim');
  expect(await json('task fail 1 --error -', { stdin: 'no\n' })).toMatchObject({
    failed: true,
    failure: { error: 'no' },
  });
  expect(await json('task claim')).toBe(null);
  expect(await json('task retry 1')).toMatchObject({ failed: false });
  expect(await json('task assign 1 bob')).toMatchObject({ owner: 'bob' });
  expect(await inboxOf('bob').read()).toMatchObject([{ from: 'user', payload: { type: 'task_assignment' } }]);
});

test('a JSON result is stored as it was given, or refused', async () => {
  const { json, tasks } = await reviewTeam();
  await json('task add Lint');
  await json('task claim');
  const done = (stdin) => json('task done 1 --result-json -', { stdin });
  for (const stdin of ['{', '', '{"id": 12345678901234567890}']) expect(await done(stdin)).toMatchObject({ exit: 2 });
  expect(await tasks.get('1')).toMatchObject({ status: 'in_progress' });
  for (const result of [null, { text: '\\" 12345678901234567890', big: 1e300, small: 0.1 + 0.2 }]) {
    expect((await done(JSON.stringify(result))).result).toEqual(result);
  }
});

test('stdin serves one value', async () => {
  const { json } = await reviewTeam();
  expect(await json('task add - --description -', { stdin: 'text' })).toMatchObject({ exit: 2 });
});

test('a mistyped team starts no list and is not "nothing ready", but a list with no team works', async () => {
  const { json, store, put } = await reviewTeam();
  for (const argv of ['task add Lint', 'task claim', 'task list']) {
    expect(await json(`${argv} --team reveiw`)).toMatchObject({ exit: 1, code: 'TEAM_NOT_FOUND' });
  }
  expect(await store.taskLists()).toEqual(['review']);
  put('tasks/solo/.lock', '');
  expect(await json('task add Lint --team solo')).toMatchObject({ id: '1' });
});
