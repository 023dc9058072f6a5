import { expect, test } from 'vitest';
import { reviewTeam } from '../support.js';

test.each(['task done 2', 'task update 2 --status completed', 'task delete 1'])(
  '%s gets round a blocker only with --force',
  async (line) => {
    const { run, tasks } = await reviewTeam();
    await tasks.create({ subject: 'backup' });
    await tasks.create({ subject: 'drop', blockedBy: ['1'] });
    const before = await tasks.list();
    expect(await run(line)).toMatchObject({ code: 1, stderr: expect.stringContaining('--force') });
    expect(await tasks.list()).toEqual(before);
    expect(await run(`${line} --force`)).toMatchObject({ code: 0, stderr: '' });
    expect(await tasks.list()).not.toEqual(before);
  },
);
