import { TeamStore } from 'agent-teams-sdk';

const store = new TeamStore();
await store.keepHistory('review');

// Later, in any process:
for (const event of await store.history('review')) {
  if (event.type === 'task:completed') console.log(`${event.at}: ${event.task.owner} finished ${event.task.subject}`);
}
