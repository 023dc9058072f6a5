// npm run demo: a lead and three worker processes work through a graph of tasks, in a temporary folder.
// Every line of the feed comes from a TeamWatcher, which sees nothing but the files.
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { TeamLead, TeamStore, TeamWatcher } from 'agent-teams-sdk';

const team = 'demo';
const names = ['backend', 'frontend', 'tester'];
const root = mkdtempSync(join(tmpdir(), 'agent-teams-demo-'));
process.once('exit', () => rmSync(root, { recursive: true, force: true, maxRetries: 5 }));
process.once('SIGINT', () => process.exit(130));
const store = new TeamStore({ root });
console.log(`The team's files are in ${root} until the demo ends.\n`);

const began = Date.now();
const show = (kind, text) => console.log(`${((Date.now() - began) / 1000).toFixed(2)}s  ${kind.padEnd(9)} ${text}`);
const watcher = new TeamWatcher({ store, team });
watcher.on('member:joined', ({ member }) => show('joined', member.name));
watcher.on('member:left', ({ member }) => show('left', member.name));
watcher.on('task:created', ({ task }) => show('created', `#${task.id} ${task.subject}`));
watcher.on('task:completed', ({ task }) => show('completed', `#${task.id} by ${task.owner}: ${task.result}`));
watcher.on('task:updated', ({ task, previous }) => {
  if (task.attempts > previous.attempts) show('failed', `#${task.id}: ${task.failure.error}`);
  else if (task.status === 'in_progress' && task.owner !== previous.owner)
    show('claimed', `#${task.id} by ${task.owner}`);
});
watcher.on('message', ({ to, message: { from, body, payload } }) => {
  show('message', `${from} → ${to}: ${payload.type === 'text' ? body : `[${payload.type}]`}`);
});

const lead = new TeamLead({ store, team });
await watcher.start();
await lead.start();

const workers = names.map((name) => fork(new URL('demo-worker.js', import.meta.url), [root, team, name]));
const exits = workers.map(async (worker) => {
  const [code] = await once(worker, 'exit');
  if (code !== 0) throw new Error(`Worker process ${worker.pid} failed.`);
});
await Promise.all(workers.map((worker) => once(worker, 'message')));

const graph = await lead.tasks.createMany([
  { key: 'schema', subject: 'Design the schema', metadata: { role: 'backend' } },
  { key: 'mockups', subject: 'Draw the screens', metadata: { role: 'frontend' } },
  { key: 'api', subject: 'Write the API', blockedBy: ['schema'], metadata: { role: 'backend' } },
  { key: 'ui', subject: 'Build the screens', blockedBy: ['schema', 'mockups'], metadata: { role: 'frontend' } },
  { key: 'unit', subject: 'Test the API', blockedBy: ['api'], metadata: { role: 'tester', flaky: true } },
  { key: 'e2e', subject: 'Test it all', blockedBy: ['unit', 'ui'], metadata: { role: 'tester' } },
]);
const outcomes = await lead.tasks.waitForAll(Object.values(graph).map((task) => task.id));

await lead.waitForIdle();
await Promise.all(names.map((name) => lead.ask(name, 'What did you do?')));
await Promise.all(names.map((name) => lead.requestShutdown(name, { reason: 'All done' })));
await Promise.all(exits);
await watcher.flush();
await Promise.all([watcher.close(), lead.close()]);

const completed = outcomes.filter(({ outcome }) => outcome === 'completed');
console.log(`\n${completed.length} of ${outcomes.length} tasks completed.`);
