// Two bots to be stopped by a signal: `busy-bots.js ROOT TEAM HABIT`. Each prints once it is in a task.
import { Teammate, TeamStore } from 'agent-teams-sdk';

const [root, team, habit] = process.argv.slice(2);
const store = new TeamStore({ root, fsync: false });

async function onTask(task, { signal }) {
  console.log('busy');
  if (habit === 'deaf') await new Promise(() => {});
  while (!signal.aborted) await store.updateMember(team, task.owner, { description: String(Math.random()) });
}

const bots = ['one', 'two'].map((name) => new Teammate({ store, team, name, claim: () => true, onTask }));
// proper-lockfile loads signal-exit.
if (habit === 'signal-exit') await import('proper-lockfile');
if (habit === 'listener') process.once('SIGINT', () => console.log(`closing: ${bots.some((bot) => bot.closeReason)}`));
await Promise.all(bots.map((bot) => bot.run()));
