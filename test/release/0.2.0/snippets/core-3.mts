import { TeamStore, TeamWatcher } from 'agent-teams-sdk';

const watcher = new TeamWatcher({ store: new TeamStore() }); // or one `team`, which need not exist yet
watcher.on('task:completed', ({ team, task }) => console.log(team, task.subject));
await watcher.start();

for await (const event of watcher) {
  if (event.type === 'message') console.log(`${event.message.from} to ${event.to}: ${event.message.body}`);
}
