import { expect, test } from 'vitest';
import { reviewTeam } from '../support.js';

test('a task awaits approval before or after it runs, until task approve or task reject', async () => {
  const { json, run } = await reviewTeam();
  const awaiting = { state: 'awaiting-approval' };
  expect(await json('task add Deploy --approval before')).toMatchObject(awaiting);
  expect(await json('task add Drop --approval before')).toMatchObject(awaiting);
  expect(await json('task add X --approval always')).toMatchObject({ exit: 2 });
  expect(await json('task claim')).toBe(null);
  expect((await run('status')).stdout).toMatch(/2 awaiting-approval\n.*#1 +awaiting-approval +Deploy +needs approval/);
  expect((await json('status')).tasks).toMatchObject([awaiting, awaiting]);
  expect(await json('task approve 1')).toMatchObject({ state: 'ready' });
  expect(await json('task reject 2 --reason Never')).toMatchObject({ state: 'cancelled' });

  await json('task add Draft --approval after');
  await json('task claim 3 --as bob');
  expect(await run('task done 3 --as bob --result first')).toMatchObject({
    code: 0,
    stdout: 'Submitted #3: Draft\nIts result awaits approval.\n',
  });
  expect(await json('task reject 3 --reason Short')).toMatchObject({
    attempts: 1,
    failure: { error: expect.stringContaining('Short') },
  });
  await json('task claim 3 --as bob');
  expect(await json('task done 3 --as bob --result second')).toMatchObject(awaiting);
  expect(await json('task approve 3')).toMatchObject({ state: 'completed', result: 'second' });
});
