import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { scratchFolder } from '../support/scratch.js';
import { emptyRoot } from './support.js';

function teamInProject() {
  const world = emptyRoot();
  const project = scratchFolder();
  world.put('teams/review/config.json', { name: 'review', members: [{ name: 'team-lead', cwd: project }] });
  return { ...world, project };
}

test.each(['task add Work', 'task claim', 'send team-lead Hello', 'inbox team-lead --ack', 'team join --as bot'])(
  '"%s" in an unrelated folder needs the name of the team',
  async (command) => {
    const { run } = teamInProject();
    expect(await run(command, { cwd: scratchFolder() })).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/no live team that works in[^]*--team[^]*"review"/),
    });
  },
);

test.each(['status', 'task list', 'inbox team-lead'])('"%s" reads the only team from any folder', async (command) => {
  expect(await teamInProject().run(command, { cwd: scratchFolder() })).toMatchObject({ code: 0 });
});

test("a subfolder and a session's bot write to the project's team, and a repository inside it does not", async () => {
  const { run, json, project } = teamInProject();
  for (const name of ['src/deep', 'vendor/.git']) mkdirSync(join(project, name), { recursive: true });
  await run('task add Below', { cwd: join(project, 'src/deep') });
  await run('task add Other', { cwd: join(project, 'vendor') });
  await run('task add Bot', { cwd: scratchFolder(), env: { CLAUDE_CODE_TEAM_NAME: 'review' } });
  expect((await json('task list')).map(({ subject }) => subject)).toEqual(['Below', 'Bot']);
});

test('with no team at all, the error names both ways to get one', async () => {
  expect(await emptyRoot().run('status')).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/Start Claude Code[^]*"connect"[^]*create"/),
  });
});
