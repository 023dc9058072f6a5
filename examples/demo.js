// npm run demo: a lead and three worker processes finish a graph of typed tasks, although one worker is killed and a
// review sends work back. It runs in a temporary folder, and needs no API key.
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { inspect } from 'node:util';
import { TeamLead, TeamStore, TeamWatcher } from 'agent-teams-sdk';
import { build, check, design } from './demo-tasks.js';

const team = 'demo';
const names = ['backend', 'frontend', 'tester'];
const root = mkdtempSync(join(tmpdir(), 'agent-teams-demo-'));
process.once('exit', () => rmSync(root, { recursive: true, force: true, maxRetries: 5 }));
process.once('SIGINT', () => process.exit(130));
const store = new TeamStore({ root });
console.log(`The team's files are in ${root} until the demo ends.\n`);

const plan = [
  design.create({ part: 'api' }, { key: 'api design', subject: 'Design the API' }),
  design.create({ part: 'ui' }, { key: 'ui design', subject: 'Design the UI' }),
  build.create({ part: 'api' }, { key: 'api', subject: 'Build the API', blockedBy: ['api design'], approval: 'after' }),
  build.create({ part: 'ui' }, { key: 'ui', subject: 'Build the UI', blockedBy: ['ui design'], approval: 'after' }),
  check.create({ part: 'api' }, { key: 'unit', subject: 'Test the API', blockedBy: ['api'] }),
  check.create({ part: 'app' }, { key: 'e2e', subject: 'Test the app', blockedBy: ['api', 'ui'] }),
];

// The feed comes from a TeamWatcher, which sees nothing but the files, and from the lead's two handlers below.
const began = Date.now();
const seconds = () => `${((Date.now() - began) / 1000).toFixed(1)}s`.padStart(5);
const show = (who, what, text = '') =>
  console.log(`${seconds()}  ${who.padEnd(9)}  ${what.padEnd(10)}  ${text}`.trimEnd());
const title = ({ id, subject }) => `#${id} ${subject}`;
const watcher = new TeamWatcher({ store, team });
watcher.on('member:joined', ({ member }) => show(member.name, 'joins'));
watcher.on('task:completed', ({ task }) => show(task.owner, 'completes', `${title(task)} → ${inspect(task.result)}`));
watcher.on('task:updated', ({ task, previous }) => {
  if (task.status !== 'in_progress') return;
  if (task.claimId !== previous.claimId) show(task.owner, task.progress ? 'resumes' : 'starts', title(task));
  if (task.progress !== previous.progress) show(task.owner, 'builds', `#${task.id} ${task.progress}`);
});
watcher.on('message', ({ to, message: { from, body, payload } }) => {
  if (payload.type === 'text') show(from, 'writes', `to ${to}: ${body}`);
});

const exits = [];
const startWorker = (name) =>
  exits.push(once(fork(new URL('demo-worker.js', import.meta.url), [root, team, name]), 'exit'));

const lead = new TeamLead({
  store,
  team,
  async onApproval(task) {
    await watcher.flush(); // This keeps the feed in order.
    show(task.submission.by, 'submits', `${title(task)} → ${inspect(task.result)}`);
    const verdict = task.result.tests > 0 ? { approved: true } : { approved: false, reason: 'It has no tests.' };
    if (verdict.approved) show('team-lead', 'approves', title(task));
    else show('team-lead', 'SENDS BACK', `${title(task)}: ${verdict.reason}`);
    return verdict;
  },
  async onProblem(problem) {
    if (problem.type !== 'death') return show(problem.member, problem.type, problem.reason);
    await watcher.flush();
    show(problem.member, 'DIES', `in the middle of #${problem.taskIds}, so the lead starts a new process`);
    startWorker(problem.member);
  },
});
await lead.start();
await watcher.start();

const tasks = Object.values(await lead.tasks.ensure(plan));
for (const task of tasks) {
  const after = task.blockedBy.length > 0 ? `, after #${task.blockedBy.join(' and #')}` : '';
  show('team-lead', 'plans', `${title(task)}: ${task.type}(${inspect(task.input)})${after}`);
}
names.forEach(startWorker);
const outcomes = await lead.tasks.waitForAll(tasks, { timeoutMs: 120_000 });

await lead.ask('tester', 'What did you do?');
await Promise.all(names.map((name) => lead.requestShutdown(name, { reason: 'All done' })));
await Promise.all(exits);
await watcher.flush();
await Promise.all([watcher.close(), lead.close()]);

const completed = outcomes.filter(({ outcome }) => outcome === 'completed');
console.log(`\n${completed.length} of ${outcomes.length} tasks completed.`);
