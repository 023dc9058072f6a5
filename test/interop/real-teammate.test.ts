import { existsSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { isRunning, latch } from '../agents/support/team.js';
import { say, use } from './support/model.js';
import { createSandbox } from './support/sandbox.js';
import { toolsOf } from './support/tools.js';
import { until } from './support/until.js';
import { releases } from './support/versions.js';

describe.each(releases)('Claude Code $version as the teammate of a TeamLead', (release) => {
  const { tell, touch, submitPlan, answerShutdown } = toolsOf(release);
  const lastWords = (text) => (release.old ? '' : text);

  test('answers, is allowed one tool call and denied one, is interrupted, and shuts down', async () => {
    const sandbox = await createSandbox(release);
    const { model, cwd, store } = sandbox;
    const lead = await sandbox.startLead({
      onPermission: ({ input }) => input.command === 'touch allowed' || { approved: false, reason: 'Not that file' },
    });
    const alice = await sandbox.spawn(lead, { prompt: 'Hello; $(touch injected)' });
    await model.hears('Hello; $(touch injected)');
    await lead.waitForIdle();

    model.on('What is 6 x 7?', tell('team-lead', 'It is 42'), say('Told the lead'));
    model.on('And 2 + 2?', say('Four'));
    const answers = ['What is 6 x 7?', 'And 2 + 2?'].map((question) => lead.ask('alice', question));
    expect(await Promise.all(answers)).toEqual(['It is 42', lastWords('Four')]);

    const files = model.on('Make two files', touch('allowed'), touch('denied'));
    await lead.ask('alice', 'Make two files');
    expect((await files.results(2))[1]).toContain('Not that file');
    expect(readdirSync(cwd)).toEqual(['allowed']);

    rmSync(join(cwd, 'allowed'));
    const interrupt = () => lead.interrupt('alice', 'Stop, leave it alone').then(() => touch('allowed'));
    const stopped = model.on('Make it again', interrupt, use('TaskList', {}));
    await lead.ask('alice', 'Make it again');
    const [refused, next] = await stopped.results(2);
    expect(refused).toContain('Stop, leave it alone');
    expect(next).not.toContain('Stop, leave it alone');
    expect(readdirSync(cwd)).toEqual([]);

    await lead.tasks.create({ subject: 'Unfinished' });
    await lead.tasks.claim('1', 'alice');
    model.on('first request', answerShutdown(false, 'Still busy'));
    expect(await lead.requestShutdown('alice', { reason: 'first request' })).toEqual({
      approved: false,
      reason: 'Still busy',
    });
    await lead.waitForIdle();
    model.on('second request', answerShutdown(true));
    expect(await lead.requestShutdown('alice', { reason: 'second request' })).toEqual({ approved: true });

    expect(isRunning(alice.pid)).toBe(false);
    expect((await store.get(lead.team)).members).toHaveLength(1);
    expect(await lead.tasks.ready()).toHaveLength(1);
    expect(sandbox.warnings).toEqual([]);
  });

  test('has a plan rejected and then approved, and carries it out in the mode that the lead chose', async () => {
    const sandbox = await createSandbox(release);
    const { model, cwd } = sandbox;
    const plans = [];
    const lead = await sandbox.startLead({
      onPlan: ({ planContent }) =>
        plans.push(planContent) === 1
          ? { approved: false, reason: 'Too vague' }
          : { approved: true, permissionMode: 'acceptEdits' },
    });
    model.on('Plan the work', ...submitPlan('Do things'));
    model.on('Too vague', use('ExitPlanMode', {}));
    const alice = await sandbox.spawn(lead, { prompt: 'Plan the work', planModeRequired: true });
    await model.hears('Too vague');
    await lead.waitForIdle();
    expect(plans).toEqual(['Do things', 'Do things']);

    // With no onPermission, this works only if the mode has changed.
    model.on('Go ahead', use('Write', { file_path: join(cwd, 'done'), content: 'Done' }));
    await lead.ask('alice', 'Go ahead');
    expect(existsSync(join(cwd, 'done'))).toBe(true);

    await lead.close();
    expect(isRunning(alice.pid)).toBe(false);
    expect(sandbox.warnings).toEqual([]);
  });

  test('is asked in the middle of a turn, and that turn gives neither the answer nor idleness', async () => {
    const sandbox = await createSandbox(release);
    const { model } = sandbox;
    const lead = await sandbox.startLead();
    const [working, taken] = [latch(), latch()];
    model.on('Long job', () => (working.open(), taken), say('Job done'));
    model.on('Quick question', tell('team-lead', 'Quick answer'));
    await sandbox.spawn(lead, { prompt: 'Long job' });
    await working;

    const sent = sandbox.inboxOf(lead.team, 'alice').waitFor({ where: ({ body }) => body === 'Quick question' });
    const answer = lead.ask('alice', 'Quick question');
    await sent;
    await sandbox.emptied(lead.team, 'alice');
    const idle = lead.waitForIdle().then(() => lead.inbox.read({ type: 'idle_notification' }));
    taken.open(tell('team-lead', 'About the job'));

    expect(await answer).toBe('Quick answer');
    expect(await idle).toHaveLength(2);
  });

  test('is killed, and the lead frees its task and starts another under its name', async () => {
    const sandbox = await createSandbox(release);
    const lead = await sandbox.startLead();
    const [alice, bob] = await Promise.all(['alice', 'bob'].map((name) => sandbox.spawn(lead, { name })));
    await lead.tasks.create({ subject: 'Unfinished' });
    await lead.tasks.claim('1', 'alice');
    process.kill(-alice.pid, 'SIGKILL');
    await until('the warning', () => sandbox.warnings.length > 0);
    expect(sandbox.warnings).toMatchObject([{ message: expect.stringContaining('lost alice') }]);
    expect(await lead.tasks.ready()).toHaveLength(1);

    const again = await sandbox.spawn(lead);
    sandbox.model.on('Are you new?', tell('team-lead', 'Brand new'));
    expect(await lead.ask('alice', 'Are you new?')).toBe('Brand new');
    await lead.close();
    expect([again.pid, bob.pid].filter(isRunning)).toEqual([]);
  });

  test('that waits at a first-run question fails to start, and the error shows the question', async () => {
    const sandbox = await createSandbox(release);
    const lead = await sandbox.startLead();
    const spawning = sandbox.spawn(lead, { cwd: sandbox.root, prompt: 'Hello', timeoutMs: 20_000 });

    await expect(spawning).rejects.toMatchObject({
      code: 'SPAWN_FAILED',
      message: expect.stringMatching(/showed:[^]*trust/),
    });
    expect((await sandbox.store.get(lead.team)).members).toHaveLength(1);
  });
});
