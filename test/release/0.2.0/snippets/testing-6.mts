import { TaskQueue, TeamWatcher } from 'agent-teams-sdk';
import { createFakeTeam } from 'agent-teams-sdk/testing';

const recorded = await createFakeTeam();
await recorded.store.keepHistory(recorded.team);
await new TaskQueue({ store: recorded.store, team: recorded.team }).create({ subject: 'Fix the build' });

const fake = await createFakeTeam({ history: await recorded.store.history(recorded.team) });
const watcher = new TeamWatcher({ store: fake.store, team: fake.team });
watcher.on('task:created', ({ task }) => console.log(task.subject)); // Fix the build
await watcher.start();
await fake.replay();
await Promise.all([watcher.close(), fake.close(), recorded.close()]);
