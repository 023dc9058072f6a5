import { execSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { describe, expect, test } from 'vitest';
import { scratchFolder } from '../../support/scratch.js';
import { createTeam, eventually, isRunning } from '../support/team.js';

const executable = fileURLToPath(new URL('../support/fake-client.js', import.meta.url));
const startOf = (root, name = 'alice') => JSON.parse(readFileSync(join(root, `${name}.started`), 'utf8'));
const flag = ({ args }, name) => args[args.indexOf(name) + 1];
const failure = (message) => ({ code: 'SPAWN_FAILED', message: expect.stringMatching(message) });

describe('in tmux', () => {
  test('ends what a teammate started, also after the teammate has died', async () => {
    const { root, startLead } = await createTeam();
    const lead = await startLead();
    const { pid } = await lead.spawn({ name: 'alice', executable });
    process.kill(pid, 'SIGKILL');
    await eventually(() => expect(isRunning(pid)).toBe(false));
    await lead.close();
    expect(startOf(root).pids.filter(isRunning)).toEqual([]);
  });

  test('passes every word and variable as it is, and shows no value of env on a command line', async () => {
    const { root, startLead, inboxOf, member } = await createTeam();
    const lead = await startLead({ permissionMode: 'acceptEdits' });
    const cwd = join(scratchFolder(), "it's #{pid} $(here);");
    mkdirSync(cwd);
    const args = [';', 'a;', 'b\\;', '$(touch x) `y` "z"', '#{pid}', '', '~', 'é\n日本'];
    const [prompt, SECRET] = ['; touch pwned', `s3cret-${process.pid}`];
    const alice = await lead.spawn({ name: 'alice', prompt, executable, cwd, args, model: 'opus;', env: { SECRET } });

    const start = startOf(root);
    expect(start.args.slice(-args.length)).toEqual(args);
    expect([flag(start, '--model'), flag(start, '--permission-mode')]).toEqual(['opus;', 'acceptEdits']);
    expect(start).toMatchObject({ cwd, env: { SECRET, CLAUDE_CONFIG_DIR: root, CLAUDE_CODE_TEAM_NAME: 'review' } });
    const commandLines = execSync(`ps -ww -o args= -p ${start.pids.join(',')}`, { encoding: 'utf8' });
    expect(commandLines).toContain('tmux');
    expect(commandLines).not.toContain(SECRET);
    expect(await inboxOf('alice').read()).toMatchObject([{ from: 'team-lead', body: prompt }]);
    expect(await member('alice')).toMatchObject({ backendType: 'tmux', tmuxPaneId: '%0', cwd });
    expect(alice.pid).toBe(start.pids[0]);
    expect(execSync(alice.attach.replace(/attach$/, 'list-sessions'), { encoding: 'utf8' })).toMatch(/^alice:/);
  });

  test("one teammate gets neither another's variables nor, if it names its own, the lead's mode", async () => {
    const { root, startLead } = await createTeam();
    const lead = await startLead({ permissionMode: 'acceptEdits' });
    await lead.spawn({ name: 'alice', executable, env: { ONLY_ALICE: '1' } });
    await lead.spawn({ name: 'bob', executable, permissionMode: 'plan' });
    expect(startOf(root, 'bob').env.ONLY_ALICE).toBeUndefined();
    expect(flag(startOf(root, 'bob'), '--permission-mode')).toBe('plan');
  });

  test('close leaves no process behind, not even one that ignores signals, or its child', async () => {
    const { root, tasks, startLead, member, warnings } = await createTeam();
    const lead = await startLead();
    const { attach } = await lead.spawn({ name: 'alice', executable, env: { FAKE_DOES: 'ignore signals' } });
    await tasks.create({ subject: 'a' });
    await tasks.claim('1', 'alice');
    await lead.close();

    expect(startOf(root).pids.filter(isRunning)).toEqual([]);
    expect(existsSync(attach.split(' ')[2])).toBe(false);
    expect(await member('alice')).toBeUndefined();
    expect(await tasks.ready()).toHaveLength(1);
    expect(warnings).toEqual([]);
  });

  test.each([
    ['exits', { env: { FAKE_DOES: 'exit', FAKE_SAYS: 'Invalid API key' } }, /exited as it started[^]*Invalid API key/],
    ['is missing', { executable: 'no-such-claude' }, /no program "no-such-claude".*Install Claude Code/],
    ['has no folder', { cwd: '/no/such/folder' }, /not a folder/],
    ['never gets ready', { env: { FAKE_DOES: 'hang' }, timeoutMs: 500 }, /not ready after 500 ms[^]*terminal showed/],
  ])('rolls back a start where the client %s', async (_, options, message) => {
    const { startLead, member, inboxOf } = await createTeam();
    const lead = await startLead();
    await expect(lead.spawn({ name: 'alice', prompt: 'first', executable, ...options })).rejects.toMatchObject(
      failure(message),
    );
    expect(await member('alice')).toBeUndefined();

    await lead.spawn({ name: 'alice', prompt: 'second', executable });
    expect(await inboxOf('alice').read({ unread: true })).toMatchObject([{ body: 'second' }]);
  });

  test('closing during a start ends that process too', async () => {
    const { root, startLead, member } = await createTeam();
    const lead = await startLead();
    const spawning = lead.spawn({ name: 'alice', executable, env: { FAKE_DOES: 'hang' } }).catch((error) => error);
    const { pids } = await eventually(() => startOf(root));
    await lead.close();
    expect(await spawning).toMatchObject({ code: 'CLOSED' });
    expect([pids.filter(isRunning), await member('alice')]).toEqual([[], undefined]);
  });

  test('a second spawn under one name fails and leaves the first alone', async () => {
    const { startLead, member } = await createTeam();
    const lead = await startLead();
    const [first, second] = await Promise.allSettled([1, 2].map(() => lead.spawn({ name: 'alice', executable })));
    expect(second.reason.code).toBe('MEMBER_EXISTS');
    expect([isRunning(first.value.pid), (await member('alice')).name]).toEqual([true, 'alice']);
  });

  test("a teammate's death frees its tasks, ends a wait for it, and says what its terminal showed", async () => {
    const { root, tasks, startLead, inboxOf, warnings } = await createTeam();
    const lead = await startLead();
    await lead.spawn({ name: 'alice', executable, env: { FAKE_SAYS: 'Out of memory' } });
    await tasks.create({ subject: 'a' });
    await tasks.claim('1', 'alice');
    const outcome = lead.requestShutdown('alice');
    await inboxOf('alice').waitFor({ type: 'shutdown_request' });
    const [client, server, child] = startOf(root).pids;
    for (const pid of [client, child]) process.kill(pid, 'SIGKILL');

    expect(await outcome).toEqual({ approved: true, reason: 'alice left without answering.' });
    expect(await tasks.ready()).toHaveLength(1);
    expect(isRunning(server)).toBe(false);
    expect(warnings).toMatchObject([{ message: expect.stringMatching(/lost alice[^]*Out of memory/) }]);
  });

  test.each([
    ['the team is deleted', ({ store, team }) => store.delete(team, { force: true })],
    ['someone takes it off the roster', ({ store, team }) => store.removeMember(team, 'alice')],
  ])('ends a teammate when %s', async (_, change) => {
    const made = await createTeam();
    await (await made.startLead()).spawn({ name: 'alice', executable });
    await change(made);
    await eventually(() => expect(startOf(made.root).pids.filter(isRunning)).toEqual([]));
  });

  test('the next lead adopts the teammates of one that crashed', async () => {
    const { root, startLead, startProcess } = await createTeam();
    await (await startProcess('lead', executable)).crash();
    const lead = await startLead();
    expect(startOf(root).pids.filter(isRunning)).toHaveLength(3);
    await lead.close();
    expect(startOf(root).pids.filter(isRunning)).toEqual([]);
  });
});
