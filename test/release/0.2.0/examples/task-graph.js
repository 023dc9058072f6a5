// Has two workers complete a graph of tasks, one of which fails once and is retried. It then prints every result.
// For Claude Code workers, use `await lead.spawn({ name, prompt })` in place of the Teammates.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { TeamLead, Teammate, TeamStore } from 'agent-teams-sdk';

const root = mkdtempSync(join(tmpdir(), 'task-graph-'));
const store = new TeamStore({ root });
const lead = new TeamLead({ store, team: 'hive', onMessage: ({ from, body }) => console.log(`${from}: ${body}`) });
await lead.start();

const graph = await lead.tasks.createMany([
  { key: 'schema', subject: 'Design the schema' },
  { key: 'api', subject: 'Write the API', blockedBy: ['schema'], metadata: { flaky: true } },
  { key: 'ui', subject: 'Write the UI', blockedBy: ['schema'] },
  { key: 'ship', subject: 'Ship it', blockedBy: ['api', 'ui'] },
]);
const outcomes = lead.tasks.waitForAll(Object.values(graph).map((task) => task.id));

function onTask({ subject, metadata, attempts }) {
  if (metadata?.flaky && attempts === 0) throw new Error('The connection was reset');
  return `${subject}: done at attempt ${attempts + 1}`;
}
const workers = ['one', 'two'].map((name) => new Teammate({ store, team: 'hive', name, claim: () => true, onTask }));
await Promise.all(workers.map((worker) => worker.start()));

for (const { outcome, task } of await outcomes) console.log(`${outcome} #${task.id} ${task.result}`);
await Promise.all(workers.map(({ name }) => lead.requestShutdown(name)));
await Promise.all([lead.close(), ...workers.map((worker) => worker.closed)]);
rmSync(root, { recursive: true });
