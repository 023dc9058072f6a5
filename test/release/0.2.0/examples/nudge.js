import { InboxClient, TaskQueue } from 'agent-teams-sdk';

/** A small tool: asks the owner of each task in progress how it is going. `nudge.test.js` tests it. */
export async function nudge(store, team) {
  const inbox = new InboxClient({ store, team, name: 'nudge' });
  const tasks = await new TaskQueue({ store, team }).list({ status: 'in_progress' });
  for (const { owner, subject } of tasks) {
    if (owner) await inbox.send(owner, `How is "${subject}" going?`);
  }
}
