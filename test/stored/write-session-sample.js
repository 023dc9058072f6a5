// Writes a sample of the formats that write-sample.js leaves out: those of a connected session, a lead, its spawned
// teammates and calls that were cut off. It needs Linux and tmux:
// `node test/stored/write-session-sample.js PACKAGE FOLDER`.
import { execFile, execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { hideMachine, pidSpace } from './hide-machine.js';

const [installed, target] = process.argv.slice(2).map((path) => resolve(path));
const { InboxClient, TeamLead, TeamStore } = await import(join(installed, 'dist/index.js'));
const root = fs.mkdtempSync(join(tmpdir(), 'sample-'));
const store = new TeamStore({ root });
const at = (name) => join(root, name);
const env = { PATH: process.env.PATH, HOME: root, CLAUDE_CONFIG_DIR: root, CLAUDE_PID: String(process.pid) };

function node(args, input = '') {
  const running = promisify(execFile)(process.execPath, args, { cwd: root, env });
  running.child.stdin.end(input);
  // A hook that wakes the model or blocks exits with 2.
  return running.catch((error) => error.code === 2 || Promise.reject(error));
}
const script = (code) => ['--input-type=module', '-e', code];

// This process stands in for Claude Code, which makes a session's team and runs its hooks.
const session = 'session-0a1b2c3d';
fs.writeFileSync(at('settings.json'), '{\n  "model": "opus",\n  "env": { "CLAUDE_CODE_ENABLE_TODO_TOOLS": "0" }\n}\n');
await node([join(installed, 'dist/cli/bin.js'), 'connect', '--user', '--bot', 'node bot.js']);
fs.mkdirSync(at(`teams/${session}`), { recursive: true });
const members = [{ name: 'team-lead', agentId: `team-lead@${session}`, backendType: 'in-process' }];
const config = { name: session, leadProcess: { pid: process.pid, pidSpace }, members };
fs.writeFileSync(at(`teams/${session}/config.json`), JSON.stringify(config));
const hook = (...args) => node([join(installed, 'dist/session/hook.js'), ...args], '{}');
await hook('start', '--cwd', root, '--bot', `node -e "console.log('No licence'); process.exit(3)"`);
const user = new InboxClient({ store, team: session, name: 'user' });
await user.send('team-lead', 'long '.repeat(8001));
await hook('wait');

const team = 'crew';
const lead = new TeamLead({ store, team });
await lead.start();
await store.keepHistory(team);
const runTurn = (_, { signal }) => sleep(60_000, undefined, { signal });
const start = async (host) => (
  host.reportUsage({ inputTokens: 7, outputTokens: 3, costUsd: 0.5 }),
  { runTurn, close() {} }
);
await lead.spawn({ name: 'runner', runtime: { name: 'sample', start }, claim: ({ key }) => key === 'held' });
await lead.tasks.ensure(['held', 'dropped'].map((key) => ({ key, subject: key })));
await lead.tasks.delete('2');
// This stands in for Claude Code too, and does what its SessionStart hook does.
fs.writeFileSync(at('agent'), '#!/bin/sh\necho $$ > "$AGENT_TEAMS_SESSION_FILE"\nexec sleep 60\n', { mode: 0o700 });
await lead.spawn({ name: 'alice', executable: at('agent'), cwd: root });
await lead.interrupt('alice', 'Stop that');
const inbox = new InboxClient({ store, team, name: 'alice' });
await lead.inbox.send('alice', 'An answer', { id: 'answer', replyTo: 'question-1' });
await inbox.ack('answer');
await inbox.archive();
// A crash just before the last step of archiving leaves this.
fs.renameSync(at('teams/crew/archive/alice/000001.jsonl'), at('teams/crew/archive/alice/000001.pending'));
fs.writeFileSync(at('teams/crew/inboxes/user.json'), '[{"from": "alice", "text": "cut o');
await lead.inbox.send('user', 'After the damage');
// The lead's recorder notes a task that another program wrote.
const foreign = { id: '3', subject: 'foreign', description: '', status: 'pending', blocks: [], blockedBy: [] };
fs.writeFileSync(at('tasks/crew/3.json'), JSON.stringify(foreign));
while (!(await store.history(team)).some(({ task }) => task?.id === '3')) await sleep(20);
while (!(await store.get(team)).members[1].agentTeamsSdk.turnTask) await sleep(20);

await store.create('gone');
await store.keepHistory('gone');
await store.delete('gone');

// One process dies after it has reserved its ids. In another, the writing of the tasks fails.
for (const [name, action] of [
  ['died', 'process.exit()'],
  ['gave-up', 'throw new Error("Disk failure")'],
]) {
  await store.create(name);
  await node(
    script(`
    import fs from 'node:fs';
    const { renameSync } = fs;
    fs.renameSync = (from, to) => { if (/\\/\\d\\.json$/.test(to)) { ${action} } renameSync(from, to); };
    (await import('node:module')).syncBuiltinESMExports();
    const { TaskQueue, TeamStore } = await import('${installed}/dist/index.js');
    const tasks = new TaskQueue({ store: new TeamStore(), team: '${name}' });
    await tasks.createMany(['a', 'b'].map((key) => ({ key, subject: key }))).catch(() => undefined);`),
  );
}

await node(
  script(`const { runHook } = await import('${installed}/dist/hooks/index.js');
    await runHook({ TaskCompleted: () => ({ block: 'no' }) }, { maxBlocks: 1, stateDir: 'gate-counts' });`),
  JSON.stringify({ hook_event_name: 'TaskCompleted', task_id: '1', task_subject: 'Ship' }),
);

execFileSync('cp', ['-R', root, target]);
fs.rmSync(join(target, 'agent'));
await lead.close();
fs.rmSync(root, { recursive: true });
hideMachine(target, { root, installed });
