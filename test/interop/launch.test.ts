import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { launchCommand } from '../../src/index.js';
import { latch } from '../agents/support/team.js';
import { scratchFolder } from '../support/scratch.js';
import { refuse, say, use } from './support/model.js';
import { createSandbox, quote } from './support/sandbox.js';
import { toolsOf } from './support/tools.js';
import { releases } from './support/versions.js';

function inherit(variables) {
  for (const [name, value] of Object.entries(variables)) vi.stubEnv(name, value);
  onTestFinished(() => vi.unstubAllEnvs());
}

const hookOf = (command) => [{ hooks: [{ type: 'command', command }] }];

describe.each(releases)('Claude Code $version, spawned on its default model,', (release) => {
  const { touch } = toolsOf(release);

  test.each([
    ['with nothing set', {}],
    ['where the launching program has task tools switched off', { CLAUDE_CODE_ENABLE_TASKS: 'false' }],
  ])('completes a task %s', async (_, variables) => {
    inherit(variables);
    const { model, startLead, spawn, warnings } = await createSandbox(release);
    const lead = await startLead();
    await lead.tasks.createMany(['Lint', 'Keeps the list from being wiped'].map((key) => ({ key, subject: key })));
    await spawn(lead);

    const update = (fields) => use('TaskUpdate', { taskId: '1', ...fields });
    const script = model.on('Do task 1', update({ status: 'in_progress' }), update({ status: 'completed' }));
    await lead.ask('alice', 'Do task 1');
    await script.results(2);

    expect(model.requests[0].tools.map(({ name }) => name)).toEqual(
      expect.arrayContaining(['TaskCreate', 'TaskGet', 'TaskList', 'TaskUpdate', 'SendMessage']),
    );
    expect(await lead.tasks.get('1')).toMatchObject({ status: 'completed', owner: 'alice' });
    expect(warnings).toEqual([]);
  });

  test('gives its hooks and its shell no mark of its session that a launch from there would pass on', async () => {
    const [ofHook, ofShell] = ['hook', 'shell'].map((name) => join(scratchFolder(), name));
    const print = (file) => `${quote(process.execPath)} -p 'JSON.stringify(process.env)' > ${quote(file)}`;
    const settings = { hooks: { SessionStart: hookOf(print(ofHook)) } };
    const { model, store, startLead, spawn } = await createSandbox(release, { settings });
    const lead = await startLead({ onPermission: () => true });
    await spawn(lead);
    model.on('Print it', use('Bash', { command: print(ofShell) }));
    await lead.ask('alice', 'Print it');

    const marks = () =>
      Object.keys(launchCommand({ store, team: 'other', name: 'bob' }).env).filter((name) =>
        /^(CLAUDE|AI_AGENT)/.test(name),
      );
    const fromOutside = marks();
    const seen = Object.assign({}, ...[ofHook, ofShell].map((file) => JSON.parse(readFileSync(file, 'utf8'))));
    expect(seen).toHaveProperty('CLAUDE_PROJECT_DIR');
    expect(seen).toHaveProperty('CLAUDECODE');
    inherit(Object.fromEntries(Object.entries(seen).filter(([name]) => /^(CLAUDE|AI_AGENT)/.test(name))));

    // The sandbox's own setting, a setting of the person, and what may be a limit on a nested session.
    const kept = [
      'CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC',
      'CLAUDE_CODE_PERSONS_COREDUMP_FILTER',
      'CLAUDE_CODE_STARTER_READS_FOLDER_SETTINGS',
    ];
    expect(marks().filter((name) => ![...fromOutside, ...kept].includes(name))).toEqual([]);
  });

  test.runIf(!release.old)('shows an interrupt to its subagent, and still gets it itself', async () => {
    const { model, cwd, startLead, spawn } = await createSandbox(release);
    const lead = await startLead({ onPermission: () => true });
    await spawn(lead);
    const delegated = latch();
    const interrupt = async () => {
      await lead.interrupt('alice', 'Leave it alone');
      return touch('by-subagent');
    };
    const subagent = model.on('sub-job', interrupt, () => (delegated.open(), say('Stopped')));
    const delegate = use('Agent', { description: 'A job', prompt: 'sub-job', subagent_type: 'general-purpose' });
    const next = () => delegated.then(() => touch('by-alice'));
    const teammate = model.on('Delegate', delegate, next, touch('afterwards'));
    await lead.inbox.send('alice', 'Delegate');

    expect((await subagent.results())[0]).toContain('Leave it alone');
    expect((await teammate.results(3))[1]).toContain('Leave it alone');
    const made = ['by-subagent', 'by-alice', 'afterwards'].filter((file) => existsSync(join(cwd, file)));
    expect(made).toEqual(['afterwards']);
  });

  test.runIf(!release.old)('fails a turn when the model answers 400, and ask rejects with the reason', async () => {
    const { model, startLead, spawn } = await createSandbox(release);
    const lead = await startLead();
    await spawn(lead);
    model.on('Doomed question', refuse('The scripted model says no'));

    await expect(lead.ask('alice', 'Doomed question')).rejects.toMatchObject({
      code: 'TURN_FAILED',
      message: expect.stringContaining('The scripted model says no'),
    });
  });
});
