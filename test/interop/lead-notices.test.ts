import { readdirSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { createSandbox } from './support/sandbox.js';
import { toolsOf } from './support/tools.js';
import { releases } from './support/versions.js';
import { eventually } from '../agents/support/team.js';

describe.each(releases)('Claude Code $version under a TeamLead', (release) => {
  const { touch } = toolsOf(release);

  test("hears an approval's reason, that its task can start, and in mid-turn that the task is gone", async () => {
    const sandbox = await createSandbox(release);
    const { model, cwd, store } = sandbox;
    const lead = await sandbox.startLead({ onPermission: () => ({ approved: true, reason: 'Only this once' }) });
    model.on('Make a file', touch('allowed'));
    await sandbox.spawn(lead, { prompt: 'Make a file' });
    await model.hears('Only this once');
    await lead.waitForIdle();

    const deleteThenTouch = async () => {
      await lead.tasks.claim('2', 'alice');
      await lead.waitForIdle([]);
      await lead.tasks.delete('2');
      await eventually(() => expect(readdirSync(`${store.root}/teams/${lead.team}`)).toContain('.interrupt-alice'));
      return touch('too-late');
    };
    const work = model.on('is no longer blocked', deleteThenTouch);
    await lead.tasks.create({ subject: 'First' });
    await lead.tasks.create({ subject: 'Second', blockedBy: ['1'] });
    await lead.tasks.update('2', { owner: 'alice' });
    await lead.waitForIdle();
    await lead.tasks.complete('1');
    expect((await work.results(1))[0]).toContain('was deleted. Stop working on it.');
    expect(readdirSync(cwd)).toEqual(['allowed']);
  });
});
