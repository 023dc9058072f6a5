// Writes a sample of the formats and keys that are new in 0.3.0. It needs Linux and git:
// `node test/stored/write-0.3.0-sample.js PACKAGE FOLDER`.
import { execFile, execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, dirname, join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import * as z from 'zod';
import { hideMachine, pidSpace } from './hide-machine.js';

const [installed, target] = process.argv.slice(2).map((path) => resolve(path));
const sdk = await import(join(installed, 'dist/index.js'));
const { defineMessage, defineTask, InboxClient, TeamLead, Teammate, TeamStore, UnavailableError } = sdk;
const { worktrees } = await import(join(installed, 'dist/runtimes/index.js'));
const root = fs.mkdtempSync(join(tmpdir(), 'sample-'));
const store = new TeamStore({ root, onWarning() {} });
const at = (name) => join(root, name);
const env = { PATH: process.env.PATH, HOME: root, CLAUDE_CONFIG_DIR: root, CLAUDE_PID: String(process.pid) };
process.chdir(root);

function write(name, text) {
  fs.mkdirSync(dirname(at(name)), { recursive: true });
  fs.writeFileSync(at(name), text);
}
async function until(check) {
  while (!(await check())) await sleep(20);
}
function node(args, { input = '', cwd = root } = {}) {
  const running = promisify(execFile)(process.execPath, args, { cwd, env });
  running.child.stdin.end(input);
  // A hook that wakes the model exits with 2.
  return running.catch((error) => error.code === 2 || Promise.reject(error));
}
const command = (cwd, ...args) => node([join(installed, 'dist/cli/bin.js'), ...args], { cwd: at(cwd) });
const git = (cwd, ...args) => execFileSync('git', args, { cwd: at(cwd), env, encoding: 'utf8' });
const agents = [];
async function start(agent) {
  agents.unshift(agent);
  await agent.start();
  return agent;
}

const team = 'crew';
const budget = { costUsd: 2, tokens: 1000 };
const onPermission = () => ({ approved: false, reason: 'Not today' });
const lead = await start(
  new TeamLead({ store, team, budget, permissionMode: 'acceptEdits', onPermission, onApproval() {} }),
);
const { tasks } = lead;
const startBot = (name, options) => start(new Teammate({ store, team, name, ...options }));
await lead.resetUsage();

// Tasks 1 and 2: a typed graph, whose first task an agent does in a worktree.
write('repo/README', 'A project\n');
git('repo', 'init', '--quiet', '--initial-branch=main');
git('repo', 'config', 'user.name', 'Sample');
git('repo', 'config', 'user.email', 'sample@example.com');
git('repo', 'add', '--all');
git('repo', 'commit', '--quiet', '--message=Start');
const review = defineTask('review', z.object({ path: z.string() }), { result: z.object({ problems: z.number() }) });
await tasks.ensure([
  review.create({ path: 'a.ts' }, { key: 'first' }),
  review.create({ path: 'b.ts' }, { key: 'second', blockedBy: ['first'] }),
]);
const runtime = {
  name: 'sample',
  start: async (host) => ({
    conversationId: host.cwd ? 'of-the-task' : 'of-the-member',
    async runTurn({ type }) {
      host.reportUsage({ inputTokens: 7, outputTokens: 3 });
      if (type === 'message') return { text: 'Hello' };
      await host.requestPermission({ toolName: 'Bash', input: { command: 'deploy' }, reason: { type: 'rule' } });
      fs.writeFileSync(join(host.cwd, 'work.txt'), 'Reviewed\n');
      // An overflow ends the conversation.
      this.conversationId = undefined;
      return { text: 'Done', result: { problems: 1 } };
    },
    close() {},
  }),
};
const workspace = worktrees({ repo: at('repo') });
const coder = await startBot('coder', { runtime, workspace, claim: ({ key }) => key === 'first' });
await tasks.waitFor('1');
await lead.ask('coder', 'Are you there?');
await coder.requestPlanApproval('A plan that no handler decides on');
// A repository cannot lie inside another, so the sample holds its export. A crash leaves the marker beside a worktree.
write('repo.export', git('repo', 'fast-export', '--all'));
const worktree = `repo.worktrees/${basename((await tasks.get('1')).branch)}`;
write(`${worktree}.unfinished`, '');
fs.rmSync(at(`${worktree}/work.txt`));

// Tasks 3 to 5 need approval, task 6 is given up, and task 7 is completed outside any graph.
await tasks.create({ subject: 'Left to a person', approval: 'before' });
await until(async () => (await tasks.get('3')).deferred);
await tasks.create({ subject: 'Submitted', approval: 'after' });
await tasks.claim('4', 'writer');
await tasks.complete('4', { result: 'A draft' });
await tasks.create({ subject: 'Approved', approval: 'before' });
await tasks.approve('5');
await tasks.create({ subject: 'Hopeless' });
await tasks.fail('6', { error: 'broke', retry: false });
await tasks.create({ subject: 'Plain' });
await tasks.complete('7', { result: { ok: true } });

// Task 8 is freed by a bot that cannot work.
const onTask = () => Promise.reject(new UnavailableError('No credit', { retryAt: Date.now() + 3_600_000 }));
await startBot('broke', { onTask, claim: ({ subject }) => subject === 'Freed' });
await tasks.create({ subject: 'Freed' });
await until(async () => (await tasks.get('8')).freedFrom);
await until(async () => (await store.get(team)).members.at(-1).agentTeamsSdk.outage);

// Task 9 has a result that is too long for an idle notice.
await startBot('talker', { onTask: () => 'word '.repeat(800), claim: ({ subject }) => subject === 'Long' });
await tasks.create({ subject: 'Long' });
await until(() => fs.existsSync(at('teams/crew/results')));
await lead.waitForIdle(['talker']);

// Task 10 is a draft: an agent creates it with the team's tools, in a turn that has not ended.
await store.addMember(team, { name: 'late' });
const serve = [join(installed, 'dist/cli/bin.js'), 'mcp', '--hosted', '--team', team, '--as', 'late'];
const server = execFile(process.execPath, serve, { env });
const clientInfo = { name: 'sample', version: '1' };
for (const call of [
  { id: 1, method: 'initialize', params: { protocolVersion: '2025-06-18', capabilities: {}, clientInfo } },
  { method: 'notifications/initialized' },
  { id: 2, method: 'tools/call', params: { name: 'create_task', arguments: { subject: 'Draft' } } },
])
  server.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', ...call })}\n`);
await until(() => fs.existsSync(at('tasks/crew/10.json')));
server.stdin.end();

// A request times out before its bot starts.
const lint = defineMessage('lint', z.object({ path: z.string() }));
await lead.inbox.request('late', lint, { path: 'withdrawn.ts' }, { timeoutMs: 500 }).catch(() => undefined);
await lead.inbox.send('late', lint.create({ path: 'kept.ts' }));

// This process stands in for Claude Code, which makes a session's team and runs its hooks.
const session = 'session-0a1b2c3d';
fs.mkdirSync(at('project'));
git('project', 'init', '--quiet');
await command('project', 'connect');
const members = [{ name: 'team-lead', agentId: `team-lead@${session}`, backendType: 'in-process', cwd: at('project') }];
const config = { name: session, leadProcess: { pid: process.pid, pidSpace }, members };
write(`teams/${session}/config.json`, JSON.stringify(config));
const hook = (mode, input = {}) =>
  node([join(installed, 'dist/session/hook.js'), mode], { input: JSON.stringify(input) });
const user = new InboxClient({ store, team: session, name: 'user' });
const kept = at(`agent-teams-sdk/mail/${session}-${process.pid}`);
await hook('start');
await user.send('team-lead', 'Never given to Claude Code');
await hook('wait');
const unsent = fs.readdirSync(kept).find((name) => /^\d+-\d+\.txt$/.test(name));
await user.send('team-lead', 'Handed over');
await hook('wait');
// A hook that cannot write to Claude Code leaves this.
fs.renameSync(join(kept, unsent), join(kept, `${unsent}.unsent`));
await user.send('team-lead', 'long '.repeat(1801), { wake: false });
await hook('prompt', { prompt: 'Go on', prompt_id: 'turn-1' });
await user.send('team-lead', 'Quiet and unread', { wake: false });
const copy = join(kept, 'unread.txt');
await until(() => fs.existsSync(copy) && fs.readFileSync(copy, 'utf8').includes('Quiet and unread'));

write('plugin/package.json', '{ "name": "lint-bot", "version": "1.0.0" }\n');
write('plugin/bot.txt', 'Stands for the code of a bot.\n');
write('plugin/node_modules/agent-teams-sdk/dist/session/hook.js', '');
await command('plugin', 'plugin', '--bot', 'node bot.txt');

const leftOut = ['repo', '.git', 'node_modules'];
fs.cpSync(root, target, { recursive: true, filter: (path) => !leftOut.includes(basename(path)) });
for (const agent of agents) await agent.close();
await user.close();
fs.rmSync(root, { recursive: true });
hideMachine(target, { root, installed });
