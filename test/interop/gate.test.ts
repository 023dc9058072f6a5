import { mkdirSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { expect, test } from 'vitest';
import { scratchFolder } from '../support/scratch.js';
import { use } from './support/model.js';
import { createSandbox, quote } from './support/sandbox.js';
import { releases } from './support/versions.js';

test.each(releases)(
  'the example gate blocks a completion by Claude Code $version until the tests pass, from whichever folder',
  async (release) => {
    const command = `TMPDIR=${[scratchFolder(), process.execPath, resolve('examples/gate.js')].map(quote).join(' ')}`;
    const settings = { hooks: { TaskCompleted: [{ hooks: [{ type: 'command', command }] }] } };
    const sandbox = await createSandbox(release, { settings });
    const lead = await sandbox.startLead({ onPermission: () => true });
    await lead.tasks.createMany(
      ['Fix it', 'Keeps the list from being wiped'].map((subject) => ({ key: subject, subject })),
    );
    mkdirSync(join(sandbox.cwd, 'docs'));
    await sandbox.spawn(lead);
    async function completeWith(cue, source) {
      writeFileSync(join(sandbox.cwd, 'a.test.js'), source);
      const script = sandbox.model.on(cue, use('TaskUpdate', { taskId: '1', status: 'completed' }));
      await lead.ask('alice', cue);
      return (await script.results())[0];
    }

    expect(await completeWith('First try', 'throw new Error("broken")')).toContain(
      '"Fix it" is not done while tests fail',
    );
    expect((await lead.tasks.get('1')).status).toBe('pending');

    const moved = sandbox.model.on('Move on', use('Bash', { command: 'cd docs' }), use('Bash', { command: 'pwd' }));
    await lead.ask('alice', 'Move on');
    expect((await moved.results(2))[1]).toContain(join(sandbox.cwd, 'docs'));
    expect(await completeWith('Second try', 'throw new Error("broken")')).toContain('is not done while tests fail');

    await completeWith('Third try', '');
    expect((await lead.tasks.get('1')).status).toBe('completed');
  },
);
