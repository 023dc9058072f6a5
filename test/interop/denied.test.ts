import { mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { TaskQueue } from '../../src/index.js';
import { headlessClaude } from '../../src/runtimes/index.js';
import { say, use } from './support/model.js';
import { createSandbox } from './support/sandbox.js';
import { toolsOf } from './support/tools.js';
import { releases } from './support/versions.js';

describe.each(releases.filter(({ old }) => !old))('Claude Code $version with a model that is denied', (release) => {
  const { touch } = toolsOf(release);

  /** The teammate names no mode, and is started beside the lead and not by it. */
  async function startTeam(leadOptions, prepare?) {
    const sandbox = await createSandbox(release);
    const { executable, cwd, env, store, model } = sandbox;
    prepare?.(sandbox);
    const lead = await sandbox.startLead(leadOptions);
    const runtime = headlessClaude({ executable, cwd, env });
    await sandbox.startBot({ team: lead.team, name: 'alice', runtime, claim: () => true });
    const tasks = new TaskQueue({ store, team: lead.team });
    async function runTask(subject, ...steps) {
      model.on(subject, ...steps);
      return tasks.waitFor((await tasks.create({ subject })).id);
    }
    const write = (file) => use('Write', { file_path: join(cwd, file), content: 'Notes' });
    return { ...sandbox, lead, runTask, write };
  }

  test('a call that no one can decide fails its message or task at once, and the teammate goes on', async () => {
    const { runTask, write, cwd, lead, model } = await startTeam({});
    model.on('Touch it', touch('file'));
    await expect(lead.ask('alice', 'Touch it')).rejects.toMatchObject({
      code: 'TURN_FAILED',
      message: expect.stringMatching(/"Bash".*--permission-mode/),
    });
    expect((await runTask('Add 2 and 2', say('Four'))).task.result).toBe('Four');

    const { outcome, task } = await runTask('Write the notes', write('notes'), say('I could not write it'));
    expect([outcome, task.attempts, readdirSync(cwd)]).toEqual(['failed', 1, []]);
    expect(task.failure.error).toMatch(/"Write".*onPermission.*--permission-mode/);
  });

  test("the lead's mode holds, its handler hears why it is asked, and the task shows what it denied", async () => {
    const reasons = [];
    const onPermission = ({ reason }) => (reasons.push(reason), { approved: false, reason: 'Not that one' });
    const { runTask, write, cwd, command, lead } = await startTeam(
      { permissionMode: 'acceptEdits', onPermission },
      ({ cwd }) => {
        mkdirSync(join(cwd, '.claude'));
        writeFileSync(join(cwd, '.claude/settings.json'), JSON.stringify({ permissions: { ask: ['Bash(touch *)'] } }));
      },
    );
    const steps = [write('notes'), touch('file'), write('.git/config'), say('I wrote one of them')];
    const { outcome, task } = await runTask('Write three files', ...steps);
    expect([outcome, readdirSync(cwd)]).toEqual(['completed', ['.claude', 'notes']]);
    expect(reasons).toMatchObject([{ type: 'rule' }, { type: 'safetyCheck', text: expect.stringContaining('.git') }]);
    expect(task.denials.map(({ toolName }) => toolName)).toEqual(['Bash', 'Write']);
    expect(command('task', 'show', task.id, '--team', lead.team)).toMatch(/Denied[^]*touch file[^]*Not that one/);
  });
});

describe.each(releases)('Claude Code $version in a terminal', (release) => {
  test('takes the denial of a lead with no handler', async () => {
    const { startLead, spawn, model } = await createSandbox(release);
    const script = model.on('Touch it', toolsOf(release).touch('file'));
    await spawn(await startLead(), { prompt: 'Touch it' });
    expect((await script.results(1))[0]).toContain('no onPermission handler');
  });

  test('takes the rejection of a plan by a lead with no handler', async () => {
    const { startLead, spawn, model } = await createSandbox(release);
    model.on('Plan it', ...toolsOf(release).submitPlan('A plan'));
    await spawn(await startLead(), { prompt: 'Plan it', planModeRequired: true });
    await model.hears('no onPlan handler');
  });
});
