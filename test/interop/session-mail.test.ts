import { execFile, execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { promisify } from 'node:util';
import { describe, expect, test } from 'vitest';
import { isRunning } from '../agents/support/team.js';
import { inputOf, say, use } from './support/model.js';
import { sessionHooksUnder } from './support/processes.js';
import { createSandbox } from './support/sandbox.js';
import { toolsOf } from './support/tools.js';
import { until } from './support/until.js';
import { releases } from './support/versions.js';

const run = (command) => use('Bash', { command, description: 'Run it' });

const waitersOf = (pid) => sessionHooksUnder(pid).flatMap((hook) => (hook.mode === 'wait' ? hook.pid : []));

describe.each(releases.filter(({ old }) => !old))('a connected session of Claude Code $version', (release) => {
  const { askToShutDown, answerShutdown } = toolsOf(release);

  async function openConnected(...ways) {
    const sandbox = await createSandbox(release);
    for (const flags of ways) sandbox.connect(...flags);
    const client = await sandbox.openPlain();
    const { name: team, config } = await until('the team', () => sandbox.store.find({ cwd: sandbox.cwd }));
    const folder = join(sandbox.root, 'teams', team);
    const bot = sandbox.inboxOf(team, 'bot');
    const send = (text) => bot.send('team-lead', text);
    return {
      ...{ ...sandbox, client, team, config, folder, send },
      shows: (text) => until(`the screen to show "${text}"`, () => client.screen().includes(text)),
      /** Sends a text, and resolves with the conversation in which the model got it, once. */
      async delivers(text) {
        await send(text);
        const heard = await sandbox.model.hears(text);
        expect(heard.split(text)).toHaveLength(2);
        return heard;
      },
      /** Resolves once the only waiting process is the one on record. */
      oneWaiter: () =>
        until('one waiting process', () => {
          if (!existsSync(join(folder, 'connection.json'))) return false;
          const { waiter } = JSON.parse(readFileSync(join(folder, 'connection.json'), 'utf8'));
          return String(waitersOf(config.leadProcess.pid)) === String(waiter?.pid) && waiter.pid;
        }),
    };
  }

  test('hears mail at every stage, once though connected twice, and leaves no process after /exit', async () => {
    const { model, client, cwd, config, send, shows, delivers, oneWaiter, emptied, team } = await openConnected(
      [],
      ['--user'],
    );

    expect(await delivers('before-any-prompt')).toContain('<teammate-mail from="bot">\nbefore-any-prompt\n');
    await shows('Mail from bot: before-any-prompt');
    await oneWaiter();
    await delivers('while-idle');
    await shows('Mail from bot: while-idle');
    expect(client.history().match(/Mail from bot: [\w-]+/g)).toHaveLength(2);

    // The turn goes on calling tools until the mail has come, so it cannot have come between two turns.
    mkdirSync(join(cwd, 'deeper'));
    let heardInTurn = false;
    const work = (input) => {
      heardInTurn = input.includes('in-mid-turn');
      return heardInTurn ? say('turn-over') : run('pwd');
    };
    const sendThenWork = () => send('in-mid-turn').then(() => run('cd deeper'));
    const turn = model.on('long-turn', sendThenWork, ...Array(200).fill(work));
    await client.type('long-turn');
    await shows('turn-over');
    await turn.results();
    expect(heardInTurn).toBe(true);
    const where = model.on('after-a-cd', run('pwd'));
    await delivers('after-a-cd');
    expect((await where.results())[0]).toContain('deeper');

    const long = `long-start ${'word '.repeat(20_000)}long-end`;
    const parts = [1, 2, 3, 4, 5].map((part) => `part-${part} ${'text '.repeat(3000)}end-of-${part}`);
    await Promise.all([long, ...parts].map(send));
    const heard = await model.hears('end-of-5');
    expect(parts.map((part) => heard.includes(part))).toEqual(Array(5).fill(true));
    expect(heard.match(/long-start|long-end|part-\d/g)).toEqual(['long-start', ...parts.map((p) => p.slice(0, 6))]);
    expect(readFileSync(/ whole="([^"]+)"/.exec(heard)[1], 'utf8')).toBe(long);
    await emptied(team, 'team-lead');
    await oneWaiter();

    await client.type('/compact');
    await shows('Compacted');
    await delivers('after-compact');
    await shows('Mail from bot: after-compact');

    await client.type('/clear');
    await until('the screen to clear', () => !client.screen().includes('after-compact'));
    expect(await delivers('after-clear')).not.toContain('after-compact');
    await shows('Mail from bot: after-clear');

    await client.type(`/resume ${config.leadSessionId}`);
    await until('the first conversation', () => !client.screen().includes('after-clear'));
    expect(await delivers('after-resume')).toContain('after-compact');
    await shows('Mail from bot: after-resume');

    const waiter = await oneWaiter();
    await client.type('/exit');
    await client.exited();
    await until('the waiting process to end', () => !isRunning(waiter));
  });

  test('hears quiet mail only with the next prompt or waking', async () => {
    const { model, client, team, inboxOf, delivers, shows, oneWaiter } = await openConnected([]);
    const ci = inboxOf(team, 'ci');
    await oneWaiter();
    await ci.send('team-lead', 'quiet-one', { wake: false });
    await client.type('any-news');
    expect(await model.hears('quiet-one')).toContain('any-news');
    await shows('Mail from ci: quiet-one');
    await oneWaiter();
    await ci.send('team-lead', 'quiet-two', { wake: false });
    expect((await delivers('loud-one')).match(/(quiet|loud)-\w+/g)).toEqual(['quiet-one', 'quiet-two', 'loud-one']);
    expect(client.history()).not.toContain('got no answer');
  });

  test('hears quiet mail once and in order past a prompt typed ahead, and beside a teammate of its own', async () => {
    const { model, client, store, team, inboxOf, delivers, shows, oneWaiter } = await openConnected([]);
    const quietly = (text) => inboxOf(team, 'ci').send('team-lead', text, { wake: false });
    let answer;
    const answered = new Promise((resolve) => (answer = resolve));
    model.on('take-long', () => answered);
    await client.type('take-long');
    await model.hears('take-long');
    await quietly('quiet-one');
    await client.type('typed-ahead');
    await shows('typed-ahead');
    answer(say('done'));
    await model.hears('typed-ahead');
    await oneWaiter();
    await delivers('loud-one');

    await quietly('quiet-two');
    model.on('spawn-ann', use('Agent', { description: 'Wait', prompt: 'Wait.', name: 'ann' }));
    await client.type('spawn-ann');
    await until('ann to join', async () => (await store.get(team)).members.some(({ name }) => name === 'ann'));
    await quietly('quiet-three');
    await client.type('any-news');
    await model.hears('any-news');
    await quietly('quiet-four');
    const sent = ['quiet-one', 'loud-one', 'quiet-two', 'quiet-three', 'quiet-four', 'loud-two'];
    expect((await delivers('loud-two')).match(/(quiet|loud)-\w+/g)).toEqual(sent);
  });

  test('is told where quiet mail is if another hook blocked the prompt that it went with', async () => {
    const sandbox = await createSandbox(release);
    const { model, cwd, root, store } = sandbox;
    sandbox.connect();
    // It blocks the prompt only once the mail has been added to that.
    const added = `until ls '${root}'/agent-teams-sdk/mail/*/*.with-* >/dev/null 2>&1; do sleep 0.1; done`;
    const hooks = [{ type: 'command', command: `if grep -q forbidden; then ${added}; echo no-way >&2; exit 2; fi` }];
    writeFileSync(join(cwd, '.claude', 'settings.json'), JSON.stringify({ hooks: { UserPromptSubmit: [{ hooks }] } }));
    const client = await sandbox.openPlain();
    const { name: team } = await until('the team', () => store.find({ cwd }));
    const ci = sandbox.inboxOf(team, 'ci');
    await ci.send('team-lead', 'quiet-one', { wake: false });
    await client.type('forbidden');
    await until('the refusal', () => client.screen().includes('no-way'));
    await ci.send('team-lead', 'loud-one');
    const [, path] = /may not have seen it\. It is in (\S+)/.exec(await model.hears('loud-one'));
    expect(readFileSync(path, 'utf8')).toContain('quiet-one');
  });

  test('hears 200 messages once each and in order, over four spawns and shutdowns', async () => {
    const { model, client, store, team, send, emptied } = await openConnected([]);
    const isOnRoster = async (name) => (await store.get(team)).members.some((member) => member.name === name);
    let sent = 0;
    async function sendSome(count) {
      for (const end = sent + count; sent < end; await delay(100)) await send(`mail-${sent++}-end`);
    }

    await client.type('lead-only');
    await model.hears('lead-only');
    for (const name of ['ann', 'ben', 'cat', 'dan']) {
      model.on(`spawn-${name}`, use('Agent', { description: 'Wait', prompt: 'Wait.', name }));
      model.on(`stop-${name}`, askToShutDown(name, `${name}-may-go`));
      model.on(`${name}-may-go`, answerShutdown(true));
      const comeAndGo = async () => {
        await client.type(`spawn-${name}`);
        await until(`${name} to join`, () => isOnRoster(name));
        await delay(1200);
        await client.type(`stop-${name}`);
        await until(`${name} to leave`, async () => !(await isOnRoster(name)));
      };
      await Promise.all([sendSome(35), comeAndGo()]);
      // These cross the moment at which the hook takes over again.
      await sendSome(5);
      await delay(1200);
      await sendSome(10);
    }
    await emptied(team, 'team-lead');
    await send('that-is-all');
    const heard = await model.hears('that-is-all');

    expect(heard.match(/mail-\d+-end/g)).toEqual(Array.from({ length: 200 }, (_, index) => `mail-${index}-end`));
    // Both Claude Code and the hook had their share.
    expect(heard).toMatch(/<teammate-message [^>]*>\s*mail-/);
    expect(heard).toMatch(/<teammate-mail [^>]*>\s*mail-/);
  });

  test('hears two minutes of a notice each second, once each and in order, with no one typing', async () => {
    const { model, client, send } = await openConnected([]);
    const sent = Array.from({ length: 120 }, (_, index) => `mail-${index}-end`);
    for (const text of sent) await Promise.all([send(text), delay(1000)]);
    expect((await model.hears(sent.at(-1))).match(/mail-\d+-end/g)).toEqual(sent);
    expect(client.history()).not.toContain('wake limit');
  });

  test('keeps the mail that waits at /exit, and tells the person at the next session', async () => {
    const { model, client, root, send, emptied, team, openPlain } = await openConnected([]);
    const kept = () =>
      execFileSync('find', [join(root, 'agent-teams-sdk'), '-name', '*.txt', '-exec', 'cat', '{}', '+']);
    // Claude Code changes this tag on its way to the model.
    await send('<summary>was-seen</summary>');
    await model.hears('was-seen');
    // The model does not answer, so one message waits in Claude Code, and the next in the inbox.
    model.on('hang', () => new Promise(() => {}));
    await client.type('hang');
    await model.hears('hang');
    await send('handed-over');
    await emptied(team, 'team-lead');
    await send('still-unread');
    await until('the copy', () => kept().includes('still-unread'));
    await client.type('/exit');
    await client.exited();
    expect(readdirSync(join(root, 'teams'))).toEqual([]);
    expect(
      String(kept())
        .match(/was-seen|handed-over|still-unread/g)
        .sort(),
    ).toEqual(['handed-over', 'still-unread']);
    const next = await openPlain();
    await until('the news', () => next.history().includes('An earlier session ended with mail'));
  });

  test('gives no mail to a subagent, a teammate or claude -p, and leaves no process after a kill', async () => {
    const session = await openConnected([]);
    const { model, client, cwd, root, store, config, team, send, delivers, oneWaiter } = session;
    const conversationsWith = (text) =>
      model.requests.map(({ messages }) => inputOf(messages)).filter((input) => input.includes(text));
    await client.type('lead-only');
    await model.hears('lead-only');

    // Each helper calls tools while there is mail for the lead, and until the lead has it.
    for (const name of [undefined, 'alice']) {
      const [cue, mail] = [`job-of-${name}`, `mail-beside-${name}`];
      let isDone = false;
      const work = () => {
        isDone = conversationsWith(mail).length > 0;
        return isDone ? say('done') : delay(200, run('pwd'));
      };
      model.on(cue, () => send(mail).then(() => run('pwd')), ...Array(300).fill(work));
      model.on(`start-${name}`, use('Agent', { description: 'Work', prompt: cue, name }));
      await client.type(`start-${name}`);
      await until('the helper to finish', () => isDone);
      expect(conversationsWith(mail).filter((input) => !input.includes('lead-only'))).toEqual([]);
    }

    const waiter = await oneWaiter();
    const printing = promisify(execFile)(session.executable, ['-p', 'just-print'], { cwd, env: session.plainEnv });
    printing.child.stdin.end();
    expect(await printing).toEqual({ stdout: 'ok\n', stderr: '' });
    expect(readdirSync(join(root, 'teams'))).toEqual([team]);

    await store.create('other');
    await store.addMember('other', { name: 'bob' });
    const bob = await session.launch('other', 'bob');
    const worked = model.on('job-of-bob', run('pwd'));
    await bob.type('job-of-bob');
    await worked.results();
    await until("the teammate's hooks to end", () => waitersOf(bob.pid).length === 0);
    expect(readdirSync(join(root, 'teams', 'other'))).not.toContain('connection.json');
    expect(await oneWaiter()).toBe(waiter);
    expect(await delivers('still-for-the-lead')).toContain('lead-only');

    const last = await oneWaiter();
    process.kill(config.leadProcess.pid, 'SIGKILL');
    await until('the waiting process to end', () => !isRunning(last));
  });
});
