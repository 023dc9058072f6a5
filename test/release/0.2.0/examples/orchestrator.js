// `node orchestrator.js [ROOT]` runs a graph of tasks, one of which kills its worker, and prints who did what and when.
// Kill it at any point and start it again with the same ROOT: it goes on, and repeats nothing that had finished.
import { fork } from 'node:child_process';
import { mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { TeamLead, Teammate, TeamStore } from 'agent-teams-sdk';

const [root = mkdtempSync(join(tmpdir(), 'orchestrator-')), role] = process.argv.slice(2);
const [store, team] = [new TeamStore({ root }), 'release'];

if (role === 'worker') {
  const onTask = ({ key }, { inputs }) => (key === 'fuzz' ? process.exit(1) : `${key}(${Object.values(inputs)})`);
  const worker = new Teammate({ store, team, name: `worker-${process.pid}`, claim: () => true, onTask });
  process.on('disconnect', () => worker.close()); // The orchestrator has ended.
  if (process.connected) await worker.run();
  process.exit();
}

console.log(`The files are in ${root}`);
const lead = new TeamLead({ store, team, onProblem: ({ type, member }) => console.log(`${type} of ${member}`) });
await lead.start();
await store.keepHistory(team);
const graph = await lead.tasks.ensure([
  { key: 'lint', subject: 'Lint' },
  { key: 'build', subject: 'Build' },
  { key: 'fuzz', subject: 'Fuzz', blockedBy: ['build'], maxCrashes: 2 },
  { key: 'ship', subject: 'Ship', blockedBy: ['lint', 'build'] },
]);
const startWorker = () => fork(import.meta.filename, [root, 'worker']).on('exit', (code) => code && startWorker());
startWorker();

const outcomes = await lead.tasks.waitForAll(Object.values(graph).map(({ id }) => id));
for (const { type, at, task, previous } of await store.history(team)) {
  if (type === 'task:completed') console.log(`${at} ${task.owner} completed ${task.key}`);
  if (type === 'task:updated' && task.crashes > previous.crashes)
    console.log(`${at} ${previous.owner} died of ${task.key}`);
}
for (const { outcome, task } of outcomes) console.log(`${task.key} ${outcome}: ${task.result ?? task.failure.error}`);
await lead.close();
process.exit(); // The worker follows.
