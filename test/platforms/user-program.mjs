// A user's program, which the tests run on each platform. Its first argument names a scenario, whose outcome it writes to
// result.json. It starts itself for the other processes, and has no top-level await, so that it fits in any bundle.
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { InboxClient, TaskQueue, Teammate, TeamStore, TeamWatcher } from 'agent-teams-sdk';
import { runHook } from 'agent-teams-sdk/hooks';
import { command } from 'agent-teams-sdk/runtimes';

const [, self, role, ...roleArgs] = process.argv;
const runArgs = 'Deno' in globalThis ? ['run', '--allow-all'] : [];
const root = join(process.cwd(), 'a root');
const store = new TeamStore({ root });
const team = 'crew';
const inboxOf = (name) => new InboxClient({ store, team, name });
const queue = () => new TaskQueue({ store, team });

function start(script, args, input = '') {
  const child = spawn(process.execPath, [...runArgs, script, ...args]);
  const output = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr']) child[name].setEncoding('utf8').on('data', (text) => (output[name] += text));
  child.stdin.end(input);
  return { child, ended: once(child, 'close').then(([code]) => ({ code, ...output })) };
}

async function resultOf({ ended }) {
  const { code, stdout, stderr } = await ended;
  if (code !== 0) throw new Error(`A child process ended with ${code}: ${stderr}`);
  return JSON.parse(stdout);
}

/** Waits for `promise`, but fails with the child's own error if the child fails first. */
const whileRunning = (running, promise) => Promise.race([promise, resultOf(running).then(() => promise)]);

async function createTeam(...members) {
  await store.create(team);
  for (const name of members) await store.addMember(team, { name });
}

const children = {
  async writer(name) {
    // All three begin together, however long each took to start.
    const inbox = inboxOf(name);
    await inbox.send('user', 'ready');
    await inbox.waitFor();
    for (let n = 0; n < 10; n++) await inbox.send('team-lead', `${name} ${n}`);
    const tasks = queue();
    const claimed = [];
    for (let task; (task = await tasks.claimNext(name));) {
      await tasks.complete(task.id, { owner: name });
      claimed.push(task.id);
    }
    return claimed;
  },

  async sender(text) {
    await inboxOf('team-lead').send('reader', text);
    const { id } = await queue().create({ subject: text });
    return id;
  },

  async bot(life) {
    const hang = async () => {
      await inboxOf('bot').send('user', 'working');
      await new Promise(() => undefined);
    };
    const onTask = life === 'first' ? hang : () => 'done in the second life';
    const bot = new Teammate({ store, team, name: 'bot', claim: () => true, onTask, idleNotices: false });
    await bot.start();
    await queue().waitFor('1');
    await bot.close();
    return bot.closeReason;
  },

  async taker() {
    const tasks = queue();
    while (!(await tasks.claimNext('other'))) await sleep(50);
    return true;
  },

  async worker(argument) {
    let input = '';
    for await (const text of process.stdin.setEncoding('utf8')) input += text;
    return { subject: JSON.parse(input).task.subject, argument };
  },

  hook: () =>
    runHook(
      { TaskCompleted: ({ task_subject }) => ({ block: `${task_subject} is not done` }) },
      { maxBlocks: 1, stateDir: join(root, 'gate') },
    ),
};

const scenarios = {
  async contention() {
    const names = ['a', 'b', 'c'];
    await createTeam(...names);
    for (let n = 0; n < 12; n++) await queue().create({ subject: `Task ${n}` });
    const claims = Promise.all(names.map((name) => resultOf(start(self, ['writer', name]))));
    while ((await inboxOf('user').read()).length < names.length) await Promise.race([claims, sleep(20)]);
    for (const name of names) await inboxOf('team-lead').send(name, 'go');
    return {
      claimed: (await claims).flat(),
      bodies: (await inboxOf('team-lead').read()).map(({ body }) => body),
      statuses: (await queue().list()).map(({ status }) => status),
    };
  },

  async watcher() {
    await createTeam('reader');
    const watcher = new TeamWatcher({ store, team });
    const next = (type) => new Promise((resolve) => watcher.once(type, resolve));
    await watcher.start();
    const seen = [];
    for (const text of ['first', 'second']) {
      const events = Promise.all([next('message'), next('task:created')]);
      await resultOf(start(self, ['sender', text]));
      const [{ message }, { task }] = await events;
      seen.push([message.body, task.subject]);
    }
    const deleted = next('team:deleted');
    await store.delete(team, { force: true });
    await deleted;
    await watcher.close();
    return { seen, teams: await store.list() };
  },

  async crash() {
    await createTeam();
    const { id } = await queue().create({ subject: 'Survive' });
    const first = start(self, ['bot', 'first']);
    await whileRunning(first, inboxOf('user').waitFor());
    const twin = new Teammate({ store, team, name: 'bot' });
    const whileAlive = await twin.start().catch(({ code }) => code);
    first.child.kill('SIGKILL');
    await first.ended;
    const closeReason = await resultOf(start(self, ['bot', 'second']));
    const { status, result } = await queue().get(id);
    return { whileAlive, closeReason, status, result };
  },

  async runtime(argument) {
    await createTeam();
    const runtime = command({
      command: process.execPath,
      args: [...runArgs, self, 'worker', argument],
      output: 'json',
    });
    const bot = new Teammate({ store, team, name: 'bot', claim: () => true, runtime });
    await bot.start();
    const { id } = await queue().create({ subject: 'Grüße', maxAttempts: 1 });
    await queue().waitFor(id);
    await bot.close();
    const task = await queue().get(id);
    return task.result ?? task;
  },

  async stall() {
    await createTeam('other');
    await queue().create({ subject: 'Stall' });
    let onWarning;
    const warned = new Promise(
      (resolve) => (onWarning = ({ message }) => /lost task/.test(message) && resolve(message)),
    );
    // The other process ends once it has the task, which is when the lease has run out.
    const onTask = () => void spawnSync(process.execPath, [...runArgs, self, 'taker']);
    const options = { store: new TeamStore({ root, onWarning }), team, name: 'bot', leaseMs: 1000 };
    const bot = new Teammate({ ...options, claim: () => true, onTask });
    await bot.start();
    return warned.finally(() => bot.close());
  },

  async gate() {
    const payload = JSON.stringify({ hook_event_name: 'TaskCompleted', task_id: '1', task_subject: 'Lint' });
    return [await start(self, ['hook'], payload).ended, await start(self, ['hook'], payload).ended];
  },

  async command() {
    const installed = join(self, '../node_modules/agent-teams-sdk');
    const bin = join(installed, JSON.parse(readFileSync(join(installed, 'package.json'), 'utf8')).bin['agent-teams']);
    const run = (...args) => resultOf(start(bin, [...args, '--root', root, '--json']));
    await run('team', 'create', team);
    await run('send', 'team-lead', 'Grüße & "more"');
    return (await run('inbox', 'team-lead')).map(({ body }) => body);
  },
};

({ ...children, ...scenarios })[role](...roleArgs).then(
  (result) => {
    if (role in scenarios) writeFileSync('result.json', JSON.stringify({ platform: process.platform, result }));
    else console.log(JSON.stringify(result));
  },
  (error) => {
    console.error(error);
    process.exit(1);
  },
);
