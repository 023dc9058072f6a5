// A user's program for what only Windows has: batch files, no `sh`, and its own way with processes. Its first argument
// names a scenario, whose outcome it writes to result.json.
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { InboxClient, launchCommand, TaskQueue, Teammate, TeamStore } from 'agent-teams-sdk';
import { command } from 'agent-teams-sdk/runtimes';

const [node, self, role, ...roleArgs] = process.argv;
const root = resolve('a root');
const store = new TeamStore({ root });
const team = 'crew';
const tasks = new TaskQueue({ store, team });
const installed = join(self, '../node_modules/agent-teams-sdk');
const forEver = () => new Promise(() => setInterval(() => undefined, 60_000));
const start = (args, options) => spawn(node, [self, ...args], { stdio: 'ignore', ...options });
const listings = () => fs.statSync(process.env.LISTINGS_LOG, { throwIfNoEntry: false })?.size ?? 0;

/** Gives the last answer once it is truthy, or after half a minute. */
async function until(check) {
  for (let tries = 0; tries < 300 && !(await check()); tries++) await sleep(100);
  return check();
}

function runs(pid) {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

const pidOf = (name) => until(() => fs.existsSync(name) && Number(fs.readFileSync(name, 'utf8')));

/** A bot whose runtime is `tool`, a batch file on PATH that hands its arguments to Node, as npx.cmd does. */
function startToolBot(...args) {
  const folder = resolve('my tools (x86)');
  fs.mkdirSync(folder);
  fs.writeFileSync(join(folder, 'tool'), '#!/bin/sh\n');
  fs.writeFileSync(join(folder, 'tool.cmd'), `@ECHO OFF\r\n"${node}" "${self}" %*\r\n`);
  process.env.PATH = `${folder};${process.env.PATH}`;
  return startBot('tool', args);
}

async function startBot(program, args) {
  await store.create(team);
  const runtime = command({ command: program, args, output: 'json' });
  const bot = new Teammate({ store, team, name: 'bot', claim: () => true, runtime });
  await bot.start();
  await tasks.create({ subject: 'Work', maxAttempts: 1 });
  return bot;
}

/** Which of a runtime's processes, and of this program's own, outlive `end`. */
async function survivorsOf(end) {
  start(['stay', 'bystander']);
  const pids = { parent: await pidOf('parent'), leaf: await pidOf('leaf'), bystander: await pidOf('bystander') };
  if (!Object.values(pids).every(runs)) throw new Error(`Not all have started: ${JSON.stringify(pids)}`);
  await end();
  await until(() => !runs(pids.parent) && !runs(pids.leaf));
  const names = Object.keys(pids).filter((name) => runs(pids[name]));
  for (const name of names) process.kill(pids[name]);
  return names;
}

const children = {
  echo: (...args) => args,

  stay(name) {
    fs.writeFileSync(name, String(process.pid));
    return forEver();
  },

  /** Node would end a child with its parent, unless the child is detached. */
  parent() {
    start(['stay', 'leaf'], { detached: true });
    return children.stay('parent');
  },

  async leaver() {
    start(['stay', 'leaf'], { detached: true }).unref();
    return pidOf('leaf');
  },

  host: () => startToolBot('parent').then(forEver),

  async bot() {
    await new Teammate({ store, team, name: 'bot' }).start();
    return children.stay('bot');
  },
};

const scenarios = {
  async batch(json) {
    const bot = await startToolBot('echo', ...JSON.parse(json));
    await tasks.waitFor('1').catch(() => undefined);
    await bot.close();
    return tasks.get('1');
  },

  async heldInbox() {
    await store.create(team);
    const inbox = new InboxClient({ store, team, name: 'user' });
    await inbox.send('team-lead', 'first');
    const path = join(root, 'teams', team, 'inboxes', 'team-lead.json');
    const reader = fs.openSync(path, 'r');
    setTimeout(() => fs.closeSync(reader), 400);
    await inbox.send('team-lead', 'second');
    await inbox.close();
    return JSON.parse(fs.readFileSync(path, 'utf8')).map(({ text }) => text);
  },

  async find() {
    await store.create(team);
    await store.updateMember(team, 'team-lead', { cwd: 'C:\\windows' });
    return (await store.find({ cwd: 'c:\\WINDOWS' }))?.name;
  },

  async close() {
    const bot = await startToolBot('parent');
    return survivorsOf(() => bot.close());
  },

  killHost() {
    const host = start(['host']);
    return survivorsOf(() => host.kill());
  },

  async leftover() {
    const bot = await startBot(node, [self, 'leaver']);
    await tasks.waitFor('1');
    const { result: pid } = await tasks.get('1');
    const stayed = runs(pid);
    await bot.close();
    return { pid, stayed };
  },

  async reusedId() {
    await store.create(team);
    const tryToJoin = async () => {
      const bot = new Teammate({ store, team, name: 'bot' });
      const outcome = await bot.start().then(
        () => 'joined',
        ({ code }) => code,
      );
      await bot.close();
      return { outcome, listings: listings() };
    };
    const first = start(['bot']);
    await pidOf('bot');
    const whileAlive = await tryToJoin();
    first.kill();
    await once(first, 'exit');
    const filesLeft = fs.readdirSync(tmpdir()).filter((name) => name.startsWith(`agent-teams-process-${first.pid}-`));
    // No program can choose a new process's id, so the record is given the stranger's.
    const stranger = start(['stay', 'stranger']);
    const path = join(root, 'teams', team, 'config.json');
    const config = JSON.parse(fs.readFileSync(path, 'utf8'));
    config.members[1].agentTeamsSdk.process.pid = await pidOf('stranger');
    fs.writeFileSync(path, JSON.stringify(config));
    const afterReuse = await tryToJoin();
    const strangerRuns = runs(stranger.pid);
    stranger.kill();
    return { whileAlive, filesLeft, afterReuse, strangerRuns };
  },

  /** A bot has outlived its lead. */
  async prune() {
    await store.create(team);
    const bot = start(['bot']);
    await pidOf('bot');
    const lead = start(['echo']);
    await once(lead, 'exit');
    const path = join(root, 'teams', team, 'config.json');
    const config = JSON.parse(fs.readFileSync(path, 'utf8'));
    fs.writeFileSync(path, JSON.stringify({ ...config, leadProcess: { pid: lead.pid } }));
    const bin = join(
      installed,
      JSON.parse(fs.readFileSync(join(installed, 'package.json'), 'utf8')).bin['agent-teams'],
    );
    const { status, stderr } = spawnSync(node, [bin, 'prune', '--older-than', '1ms', '--yes', '--root', root], {
      encoding: 'utf8',
    });
    const botRuns = runs(bot.pid);
    bot.kill();
    return { status, stderr, botRuns, teams: await store.list() };
  },

  /** The installed example of a gate, first with a test that fails and then with one that passes. */
  exampleGate() {
    const gate = join(installed, 'examples/gate.js');
    const input = JSON.stringify({ hook_event_name: 'TaskCompleted', task_id: '1', task_subject: 'a', cwd: resolve() });
    return [1, 0].map((code) => {
      fs.writeFileSync('check.test.js', `console.log('${code} of 3 failed'); process.exitCode = ${code};`);
      const { status, stderr } = spawnSync(node, [gate], { input, encoding: 'utf8' });
      return { status, stderr };
    });
  },

  /** Runs the hooks of `launchCommand` as Claude Code runs a hook that has `args`. */
  hooks() {
    const { args, env } = launchCommand({ store, team, name: 'bob' });
    const { hooks } = JSON.parse(args[args.indexOf('--settings') + 1]);
    const run = (event) => {
      const [hook] = hooks[event][0].hooks;
      const { status, stderr } = spawnSync(hook.command, hook.args, { env, input: '{}', encoding: 'utf8' });
      return { status, stderr };
    };
    const { AGENT_TEAMS_SESSION_FILE: session, AGENT_TEAMS_INTERRUPT_FILE: interrupt } = env;
    fs.mkdirSync(dirname(interrupt), { recursive: true });
    run('SessionStart');
    const namesItsParent = Number(fs.readFileSync(session, 'utf8')) === process.pid;
    fs.writeFileSync(interrupt, 'Halt, grüß dich.');
    const calls = [run('PreToolUse'), run('PreToolUse')];
    run('SessionEnd');
    const hasSh = spawnSync('sh', ['-c', ':']).error === undefined;
    return { hasSh, namesItsParent, calls, filesLeft: fs.readdirSync(dirname(interrupt)) };
  },
};

const result = await { ...children, ...scenarios }[role](...roleArgs);
if (role in scenarios) fs.writeFileSync('result.json', JSON.stringify({ platform: process.platform, result }));
else console.log(JSON.stringify(result));
