// Sends, acks, archives and creates tasks until it is killed, and prints each write that the SDK has accepted.
import { writeSync } from 'node:fs';
import { InboxClient, TaskQueue, TeamStore } from '../../../src/index.js';

const [root, team, name] = process.argv.slice(2);
const store = new TeamStore({ root, onWarning: ({ code }) => writeSync(1, `warning ${code}\n`) });
const inbox = new InboxClient({ store, team, name: 'bot' });
const tasks = new TaskQueue({ store, team });

process.once('message', async () => {
  for (let count = 0; ; count++) {
    const id = `${name}-${count}`;
    await inbox.send('bot', id.padEnd(20_000), { id });
    writeSync(1, `message ${id}\n`);
    if (count === 0) process.send('writing');
    await inbox.ack(id);
    if (count % 2) await inbox.archive();
    else {
      await tasks.create({ subject: id });
      writeSync(1, `task ${id}\n`);
    }
  }
});
process.send('ready');
