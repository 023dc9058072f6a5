// One of the demo's three worker processes: node examples/demo-worker.js ROOT TEAM NAME
import { setTimeout as delay } from 'node:timers/promises';
import { Teammate, TeamStore } from 'agent-teams-sdk';

const [root, team, name] = process.argv.slice(2);
if (!name) throw new Error('This is started by examples/demo.js.');

const bot = new Teammate({
  store: new TeamStore({ root }),
  team,
  name,
  retryDelayMs: 300,
  claim: (task) => task.metadata?.role === name,

  async onTask(task, { signal }) {
    await delay(300, undefined, { signal });
    if (task.metadata.flaky && task.attempts === 0) throw new Error('a test timed out');
    const next = await Promise.all(task.blocks.map((id) => bot.tasks.get(id)));
    for (const { subject, metadata } of next.filter(({ metadata }) => metadata.role !== name)) {
      await bot.inbox.send(metadata.role, `"${task.subject}" is done, which you need for "${subject}"`);
    }
    return `done by process ${process.pid}`;
  },

  async onMessage({ from }, { reply }) {
    if (from !== 'team-lead') return;
    const mine = await bot.tasks.list({ owner: name, status: 'completed' });
    await reply(`I completed ${mine.map(({ id }) => `#${id}`).join(' and ')}`);
  },
});

// If the demo's process dies, its IPC channel closes. The bot then stops too.
process.once('disconnect', () => bot.close());
await bot.start();
process.send('joined');
await bot.closed;
if (process.connected) process.disconnect();
