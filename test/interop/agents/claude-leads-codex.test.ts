import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { acp } from '../../../src/runtimes/index.js';
import { isRunning } from '../../agents/support/team.js';
import { say, use } from '../support/model.js';
import { createSandbox } from '../support/sandbox.js';
import { toolsOf } from '../support/tools.js';
import { releases } from '../support/versions.js';
import { codex, createAgentSandbox } from './agent-sandbox.js';

test.for(releases.filter(({ old }) => !old))(
  'Claude Code $version as the lead gives Codex a task, allows its command, hears the result and shuts it down',
  async (release) => {
    const [claude, agent] = [await createSandbox(release), await createAgentSandbox(codex)];
    await claude.store.create('interop');
    const [teammate, client] = await Promise.all([
      claude.startBot({ team: 'interop', name: 'codex', runtime: acp(agent.options) }),
      claude.launch('interop', 'team-lead'),
    ]);

    agent.model.on('Write the report file', codex.shell('touch report'), say('The report is written'));
    const create = use('TaskCreate', { subject: 'Report', description: 'Write the report file' });
    claude.model.on('first-step', create, use('TaskUpdate', { taskId: '1', owner: 'codex' }));
    await client.type('first-step');
    await client.confirm('touch report');
    await claude.model.hears('Completed task 1 (Report): The report is written');
    expect(existsSync(join(agent.cwd, 'report'))).toBe(true);

    claude.model.on('second-step', toolsOf(release).askToShutDown('codex', 'All done'));
    await client.type('second-step');
    await teammate.closed;
    expect(isRunning(agent.pid())).toBe(false);
    expect(claude.warnings).toEqual([]);
  },
);
