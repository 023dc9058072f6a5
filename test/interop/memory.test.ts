import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { headlessClaude } from '../../src/runtimes/index.js';
import { say, use } from './support/model.js';
import { createSandbox } from './support/sandbox.js';
import { releases } from './support/versions.js';

describe.each(releases.filter(({ old }) => !old))('the memory of Claude Code $version', (release) => {
  test('outlasts a restart and a kill with no cost counted twice, and the model is told when it is lost', async () => {
    const { model, executable, env, cwd, root, startLead, startBot } = await createSandbox(release);
    const lead = await startLead({ onPermission: () => true });
    const claude = headlessClaude({ executable, cwd, env });
    let tokens = 0;
    const reportUsage = ({ outputTokens }) => void (tokens += outputTokens);
    const runtime = { ...claude, start: (host) => claude.start({ ...host, reportUsage }) };
    const start = () => startBot({ team: lead.team, name: 'alice', runtime });
    /** All that the model is given with a question. */
    async function contextOf(question) {
      model.on(question, say('Noted'));
      await lead.ask('alice', question);
      return JSON.stringify(model.requests.at(-1).messages);
    }

    const first = await start();
    await contextOf('The word is swordfish');
    await first.close();
    const second = await start();
    expect(await contextOf('After a restart')).toContain('swordfish');
    // The scripted model reports ten tokens for every answer.
    expect(tokens).toBe(model.requests.length * 10);

    model.on('End yourself', use('Bash', { command: 'kill -9 $CLAUDE_PID' }));
    await expect(lead.ask('alice', 'End yourself')).rejects.toMatchObject({ code: 'TURN_FAILED' });
    const resumed = await contextOf('After a kill');
    expect(resumed).toContain('swordfish');
    expect(resumed).not.toContain('could not be continued');

    await second.close();
    rmSync(join(root, 'projects'), { recursive: true });
    await start();
    const fresh = await contextOf('After a loss');
    expect(fresh).not.toContain('swordfish');
    expect(fresh).toContain('could not be continued');
  });
});
