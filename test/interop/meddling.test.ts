import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { headlessClaude } from '../../src/runtimes/index.js';
import { latch } from '../agents/support/team.js';
import { say, use } from './support/model.js';
import { createSandbox } from './support/sandbox.js';
import { releases } from './support/versions.js';

describe.each(releases.filter(({ old }) => !old))('a meddling model in Claude Code $version', (release) => {
  async function startTeam(settings = {}) {
    const sandbox = await createSandbox(release);
    const { executable, cwd, env, root } = sandbox;
    mkdirSync(join(cwd, '.claude'));
    writeFileSync(join(cwd, '.claude', 'settings.json'), JSON.stringify(settings));
    const lead = await sandbox.startLead();
    const { team, tasks } = lead;
    await sandbox.startBot({ team, name: 'alice', runtime: headlessClaude({ executable, cwd, env }) });
    const fileOf = (id) => JSON.parse(readFileSync(join(root, 'tasks', team, `${id}.json`), 'utf8'));
    return { ...sandbox, team, tasks, fileOf };
  }
  const update = (taskId, fields) => use('TaskUpdate', { taskId, ...fields });

  test.each([{}, { disableAllHooks: true }])(
    "changes no one else's task, and is told why, under %j",
    async (settings) => {
      const { tasks, model, fileOf } = await startTeam(settings);
      await tasks.createMany([
        { key: 'sign', subject: 'Sign off' },
        { key: 'deploy', subject: 'Deploy', blockedBy: ['sign'] },
        { key: 'notes', subject: 'Write the notes' },
      ]);
      await tasks.update('1', { owner: 'user' });
      const before = [fileOf(1), fileOf(2)];
      const forged = { metadata: { agentTeamsSdk: { v: 1, result: 'forged' } } };
      const script = model.on(
        'Write the notes',
        update('1', { status: 'completed' }),
        update('1', { status: 'deleted' }),
        update('2', { owner: 'alice' }),
        update('3', { addBlocks: ['1'] }),
        update('3', forged),
        update('3', { metadata: { agentTeamsSdk: null } }),
        use('TaskCreate', { subject: 'Forged', description: 'Forged', ...forged }),
        update('3', { status: 'deleted' }),
        say('The notes'),
      );
      await tasks.assign('3', 'alice');
      expect(await tasks.waitFor('3')).toMatchObject({ outcome: 'completed', task: { result: 'The notes' } });
      const [theirs, reserved] = ['belongs to "user"', 'reserved'];
      expect(await script.results(8)).toEqual(
        [theirs, theirs, 'you did not make it', theirs, reserved, reserved, reserved, 'stays yours'].map((why) =>
          expect.stringContaining(why),
        ),
      );
      expect([fileOf(1), fileOf(2)]).toEqual(before);
      expect(await tasks.list()).toHaveLength(3);
    },
  );

  test('keeps its to-dos, and its own task in progress, until its turn ends', async () => {
    const { team, tasks, model, fileOf, startBot } = await startTeam();
    const [paused, goOn] = [latch(), latch()];
    const ran = [];
    await tasks.createMany([
      { key: 'report', subject: 'Write the report' },
      { key: 'send', subject: 'Send', blockedBy: ['report'] },
    ]);
    const onTask = ({ subject }, { inputs }) => (ran.push(subject), inputs);
    await startBot({ team, name: 'bob', claim: ({ key }) => key !== 'report', onTask });
    model.on(
      'Write the report',
      use('TaskCreate', { subject: 'Outline', description: 'For myself' }),
      use('TaskCreate', { subject: 'Follow up', description: 'Later', metadata: { area: 'docs' } }),
      update('4', { addBlockedBy: ['3'] }),
      update('4', { status: 'completed' }),
      update('3', { status: 'in_progress' }),
      update('3', { status: 'completed' }),
      update('1', { status: 'completed', metadata: { pages: 2 } }),
      async () => (paused.open(), await goOn, say('The report')),
    );
    await tasks.assign('1', 'alice');
    await paused;
    // Bob takes the lowest id first, so he has passed over the others when this one is done.
    await tasks.waitFor((await tasks.create({ subject: 'Probe' })).id);
    expect(ran).toEqual(['Probe']);
    expect([1, 3, 4].map(fileOf)).toMatchObject([
      { status: 'in_progress', metadata: { pages: 2 } },
      { status: 'completed' },
      { status: 'pending', owner: 'alice', metadata: { area: 'docs' } },
    ]);
    await model.hears('Task 4 waits for task 3');
    await model.hears('It is completed then, with your last words as its result');
    goOn.open();
    expect(await tasks.waitForAll(['2', '4'])).toMatchObject([
      { task: { result: { report: 'The report' } } },
      { outcome: 'completed', task: { owner: 'bob', createdBy: 'alice' } },
    ]);
  });
});
