import { TaskQueue, TeamStore } from 'agent-teams-sdk';

const tasks = new TaskQueue({ store: new TeamStore(), team: 'review' }); // or the id of any task list
const { deploy } = await tasks.createMany([
  { key: 'build', subject: 'Build' },
  { key: 'deploy', subject: 'Deploy', blockedBy: ['build'] },
]);
const finished = tasks.waitFor(deploy.id); // wait first: Claude Code deletes a finished list

for (let task; (task = await tasks.claimNext('bot', { leaseMs: 60_000 }));) {
  await tasks.complete(task.id, { owner: 'bot', result: { ok: true } });
}
console.log((await finished).outcome); // completed
