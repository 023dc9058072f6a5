// Sends, acks, archives and creates tasks until it is killed, and prints each write that the SDK has accepted.
import { writeSync } from 'node:fs';
import { InboxClient, TaskQueue, TeamStore } from '../../../../src/index.js';

const [root, team, round] = process.argv.slice(2);
const onWarning = ({ code }) => writeSync(1, `warning ${code}\n`);
// With fsync a writer spends most of its time outside the lock, and without it, inside.
const store = new TeamStore({ root, onWarning, fsync: round % 2 === 0 });
const inbox = new InboxClient({ store, team, name: 'bot' });
const tasks = new TaskQueue({ store, team });

process.once('message', async () => {
  for (let count = 0; ; count++) {
    const id = `${round}-${count}`;
    const writes = [
      () => inbox.send('bot', id.padEnd(20_000), { id }).then(() => writeSync(1, `message ${id}\n`)),
      () => inbox.ack(id),
      () => inbox.archive(),
      () => tasks.create({ subject: id }).then(() => writeSync(1, `task ${id}\n`)),
      () => inbox.send('bot', 'stays', { id: `${id}+` }).then(() => writeSync(1, `message ${id}+\n`)),
    ];
    for (const [index, write] of writes.entries()) {
      await write();
      // The kill follows, so that however slow the machine is, each kind of write has its share.
      if (count === 0 && index === round % writes.length) process.send('writing');
    }
  }
});
process.send('ready');
