import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { acp } from '../../../src/runtimes/index.js';
import { createTeam, isRunning } from '../../agents/support/team.js';
import { scratchFolder } from '../../support/scratch.js';
import { refuse, say, use } from '../support/model.js';
import { until } from '../support/until.js';
import { codex, createAgentSandbox, gemini } from './agent-sandbox.js';
import { tokens } from './wires.js';

describe.each([codex, gemini])('$title over ACP as the teammate of a TeamLead', (agent) => {
  const { shell } = agent;
  const tell = (to, text) => use('send_message', { to, text });

  /** A lead that allows every call which does not name the file "denied", the agent as alice, and a bot as bob. */
  async function startTeam() {
    const sandbox = await createAgentSandbox(agent);
    const { store, warnings, startLead, startBot } = await createTeam();
    const [asked, heard] = [[], []];
    function onPermission(request) {
      asked.push(request);
      return !request.description.includes('denied') || { approved: false, reason: 'Not that file' };
    }
    const lead = await startLead({ onPermission });
    const onMessage = ({ from, body }) => void heard.push({ from, body });
    await startBot({ name: 'bob', onMessage });
    const alice = await startBot({ name: 'alice', claim: () => true, runtime: acp(sandbox.options) });

    /** Has the agent run a command that never ends. `answer` is the outcome of the question that led to it. */
    async function startCommand(name) {
      const file = join(sandbox.cwd, name);
      sandbox.model.on(`Run ${name}`, shell(`echo $$ > ${name} && exec sleep 300`));
      const answer = lead.ask('alice', `Run ${name}`).catch((error) => error);
      const pid = await until('the command to start', () => existsSync(file) && Number(readFileSync(file, 'utf8')));
      expect(isRunning(pid)).toBe(true);
      return { pid, answer };
    }
    return { ...sandbox, store, warnings, lead, alice, asked, heard, startCommand };
  }

  test('answers, does a task, writes to a peer, is allowed one call and denied one, and shuts down', async () => {
    const { model, cwd, pid, store, warnings, lead, alice, asked, heard } = await startTeam();

    model.on('What is 6 x 7?', say('It is 42'));
    expect(await lead.ask('alice', 'What is 6 x 7?')).toBe('It is 42');

    const secret = join(scratchFolder(), 'secret.txt');
    writeFileSync(secret, 'the contents of the secret');
    model.on('/logout', say('That is only text'));
    expect(await lead.ask('alice', `/logout @${secret}`)).toBe('That is only text');
    expect(JSON.stringify(model.requests)).not.toContain('the contents of the secret');

    model.on('Count the files', say('There are 17'));
    model.on('Double the count', say('That makes 34'));
    const first = await lead.tasks.create({ subject: 'Count the files', description: 'Leave out the hidden ones' });
    const second = await lead.tasks.create({ subject: 'Double the count', blockedBy: [first.id] });
    expect(await lead.tasks.waitForAll([first.id, second.id])).toMatchObject([
      { task: { status: 'completed', owner: 'alice', result: 'There are 17' } },
      { task: { status: 'completed', owner: 'alice', result: 'That makes 34' } },
    ]);
    await model.hears('Leave out the hidden ones');
    expect(await model.hears('Double the count')).toContain('There are 17');

    model.on('Greet bob', tell('bob', 'Hello from alice'), say('Greeted'));
    expect(await lead.ask('alice', 'Greet bob')).toBe('Greeted');
    await lead.waitForIdle();
    expect(heard).toEqual([{ from: 'alice', body: 'Hello from alice' }]);
    expect(asked).toEqual([]);
    // Six requests so far: one for each turn, and one more for the tool's result.
    expect(lead.usage().alice).toEqual({ inputTokens: 6 * tokens.input, outputTokens: 6 * tokens.output });

    model.on('Make one file', shell('touch allowed'), say('Made it'));
    expect(await lead.ask('alice', 'Make one file')).toBe('Made it');
    // Codex ends its turn at a denial, which is a failure. Gemini CLI goes on.
    model.on('Make another', shell('touch denied'), ...(agent === codex ? [] : [say('I may not')]));
    const outcome = await lead.ask('alice', 'Make another').catch(({ code, message }) => `${code}: ${message}`);
    expect(outcome).toMatch(agent === codex ? /^TURN_FAILED: .*Not that file/ : /^I may not$/);
    expect(asked).toMatchObject([
      { tool_name: 'execute', description: 'touch allowed' },
      { tool_name: 'execute', description: 'touch denied' },
    ]);
    expect(readdirSync(cwd)).toEqual(['allowed']);

    expect(await lead.requestShutdown('alice')).toEqual({ approved: true });
    await alice.closed;
    expect(isRunning(pid())).toBe(false);
    expect((await store.get(lead.team)).members.map(({ name }) => name)).toEqual(['team-lead', 'bob']);
    expect(warnings).toMatchObject(agent === codex ? [{ message: expect.stringContaining('Not that file') }] : []);
  });

  test("fails a turn at an interrupt, a model's failure and a kill, leaves no command running, and goes on", async () => {
    const { model, pid, lead, alice, heard, startCommand } = await startTeam();

    const interrupted = await startCommand('first');
    await lead.interrupt('alice', 'Stop that');
    expect(await interrupted.answer).toMatchObject({
      code: 'TURN_FAILED',
      message: expect.stringContaining('Stop that'),
    });
    await lead.waitForIdle();
    expect(isRunning(interrupted.pid)).toBe(false);

    // The interrupt also ended the process in which Codex runs the model's calls, so Codex has the model call again.
    for (const cue of ['Greet bob', 'The exec runtime was replaced']) model.on(cue, tell('bob', 'Still here'));
    await lead.ask('alice', 'Greet bob');
    await lead.waitForIdle();
    expect(heard).toEqual([{ from: 'alice', body: 'Still here' }]);

    const killed = await startCommand('second');
    const dead = pid();
    process.kill(dead, 'SIGKILL');
    expect(await killed.answer).toMatchObject({ code: 'TURN_FAILED', message: expect.stringContaining('exited') });
    await until("the killed agent's command to end", () => !isRunning(killed.pid));

    model.on('Are you back?', say('I am back'));
    expect(await lead.ask('alice', 'Are you back?')).toBe('I am back');
    expect(pid()).not.toBe(dead);

    model.on('Think hard', refuse('The model is broken'));
    await expect(lead.ask('alice', 'Think hard')).rejects.toMatchObject({
      code: 'TURN_FAILED',
      message: expect.stringContaining('The model is broken'),
    });
    const task = await lead.tasks.create({ subject: 'Think hard again', maxAttempts: 1 });
    expect(await lead.tasks.waitFor(task.id)).toMatchObject({
      outcome: 'failed',
      task: { failure: { error: expect.stringContaining('The model is broken') } },
    });

    await alice.close();
    expect(isRunning(pid())).toBe(false);
  });
});
