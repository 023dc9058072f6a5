// Writes a sample of the stored formats with the built package: `node test/stored/write-sample.js FOLDER`.
// Run it once for each release that adds a format. A released sample is never written again.
import { resolve } from 'node:path';
import { InboxClient, TaskQueue, Teammate, TeamStore } from '../../dist/index.js';

const store = new TeamStore({ root: resolve(process.argv[2]) });
const team = 'crew';
const tasks = new TaskQueue({ store, team });
await store.create(team);
await store.addMember(team, { name: 'bot' });
await store.keepHistory(team);

await tasks.ensure([
  { key: 'build', subject: 'Build' },
  { key: 'ship', subject: 'Ship', blockedBy: ['build'], priority: 5, timeLimitMs: 60_000, maxCrashes: 2 },
]);
await tasks.complete('1', { result: { ok: true } });
await tasks.claim('2', 'other');
await tasks.claim('2', 'other', { crashed: true });
await tasks.setProgress('2', { progress: { done: 1 } });
await tasks.create({ subject: 'Cancelled' });
await tasks.cancel('3', { reason: 'not needed' });
await tasks.create({ subject: 'Paused', startAfter: 1000 });
await tasks.fail('4', { error: 'busy', retryDelayMs: 60_000 });
await tasks.create({ subject: 'Hopeless' });
await tasks.fail('5', { error: 'broke', retry: false });

const inbox = new InboxClient({ store, team, name: 'team-lead' });
await inbox.send('bot', 'poison', { id: 'poison' });
await inbox.close();

// The process ends in the handler, so the bot leaves its record of crashes behind.
await new Teammate({ store, team, name: 'bot', onMessage: () => process.exit() }).run();
