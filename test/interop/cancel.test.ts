import { expect, onTestFinished, test } from 'vitest';
import { TaskQueue } from '../../src/index.js';
import { use } from './support/model.js';
import { createSandbox } from './support/sandbox.js';
import { until } from './support/until.js';
import { releases } from './support/versions.js';

/** Two cancelled tasks, one behind the other, and a free one with the highest id. */
async function createTasks(tasks) {
  await tasks.createMany([
    { key: 'test', subject: 'Test' },
    { key: 'deploy', subject: 'Deploy', blockedBy: ['test'] },
  ]);
  await tasks.cancel('1');
  await tasks.create({ subject: 'Wanted' });
}

test.each(releases)(
  'Claude Code $version shows its model a cancelled task as taken, and as a blocker',
  async (release) => {
    const sandbox = await createSandbox(release);
    const lead = await sandbox.startLead();
    await sandbox.spawn(lead);
    await createTasks(lead.tasks);
    const script = sandbox.model.on('Look at the tasks', use('TaskList', {}));
    await lead.ask('alice', 'Look at the tasks');
    expect((await script.results())[0].match(/^#.*/gm)).toEqual([
      '#1 [pending] Test ((cancelled))',
      '#2 [pending] Deploy ((cancelled)) [blocked by #1]',
      '#3 [pending] Wanted',
    ]);
  },
);

// An idle teammate of 2.1.358 takes no task by itself, not even a free one.
test.each(releases.filter(({ old }) => old))(
  'an idle teammate of $version passes over cancelled work',
  async (release) => {
    const { store, model, open } = await createSandbox(release);
    const client = await open();
    let tasks;
    onTestFinished(() => tasks?.close());
    const spawn = {
      name: 'helper',
      team_name: 'made',
      subagent_type: 'general-purpose',
      description: 'Helps',
      prompt: 'Wait.',
    };
    model.on('make-a-team', use('TeamCreate', { team_name: 'made' }), async () => {
      // This version's in-process teammates look for work in the list of their lead's session.
      tasks = new TaskQueue({ store, team: (await store.get('made')).leadSessionId });
      await createTasks(tasks);
      return use('Task', spawn);
    });
    await client.type('make-a-team');

    // It takes the lowest free id, so reaching the last task means that it passed over the others.
    await until('the teammate to take a task', async () => (await tasks?.list({ owner: 'helper' }))?.length > 0);
    expect((await tasks.list()).map(({ owner }) => owner)).toEqual([undefined, undefined, 'helper']);
  },
);
