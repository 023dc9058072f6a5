// One of several processes that work on the team `crew`. It starts when its parent says so, and reports what it did.
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { InboxClient, TaskQueue, TeamStore } from 'agent-teams-sdk';
import lockfile from 'proper-lockfile';

const [job, root, name, count] = process.argv.slice(2);
const store = new TeamStore({ root });
const tasks = new TaskQueue({ store, team: 'crew' });

async function repeat(step) {
  const results = [];
  for (let index = 0; index < Number(count); index++) results.push(await step(`${name} ${index}`));
  return results;
}

const jobs = {
  send() {
    const inbox = new InboxClient({ store, team: 'crew', name });
    return repeat((text) => inbox.send('alice', text));
  },

  create: () => repeat(async (subject) => (await tasks.create({ subject })).id),

  join: () => store.addMember('crew', { name }),

  async work() {
    const claims = [];
    while ((await tasks.list({ status: 'pending' })).length > 0) {
      for (let task; (task = await tasks.claimNext(name));) {
        const statusOf = (id) => JSON.parse(readFileSync(join(root, 'tasks/crew', `${id}.json`))).status;
        claims.push({ id: task.id, blockers: task.blockedBy.map(statusOf) });
        await tasks.complete(task.id, { owner: name });
      }
      await sleep(10);
    }
    return claims;
  },

  /** Another program: proper-lockfile as it comes, and a write in place. */
  foreign() {
    const path = join(root, 'teams/crew/inboxes/alice.json');
    return repeat(async (text) => {
      const release = await lockfile.lock(path, { retries: { retries: 200, minTimeout: 5, maxTimeout: 100 } });
      const entries = JSON.parse(readFileSync(path, 'utf8'));
      entries.push({ from: name, text, timestamp: new Date().toISOString(), read: false });
      writeFileSync(path, JSON.stringify(entries, null, 2));
      await release();
    });
  },
};

process.send('ready');
await once(process, 'message');
// Nothing is closed: a process that only sent and read must end by itself.
process.send(await jobs[job](), () => process.disconnect());
