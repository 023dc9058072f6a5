// `poison-task-bot.js ROOT TEAM NAME CONCURRENCY LEASE_MS`: a bot that the task "poison" kills. It prints what runs at each start.
import { writeSync } from 'node:fs';
import { setTimeout } from 'node:timers/promises';
import { Teammate, TeamStore } from 'agent-teams-sdk';

const [root, team, name, concurrency, leaseMs] = process.argv.slice(2);
const running = new Set();

async function onTask({ subject, crashes }) {
  running.add(subject);
  writeSync(1, `${JSON.stringify({ subject, crashes, running: [...running] })}\n`);
  // The first tasks fill the bot and stay until it dies, so that each of them sees a crash.
  const isFirst = subject === 'poison' || subject.startsWith('neighbour');
  while (isFirst && crashes === 0 && (subject !== 'poison' || running.size < Number(concurrency))) await setTimeout(10);
  // This leaves time for the bot to start another task, if it would.
  await setTimeout(50);
  if (subject === 'poison') process.kill(process.pid, 'SIGKILL');
  running.delete(subject);
  return 'done';
}

const store = new TeamStore({ root, fsync: false });
const limits = { concurrency: Number(concurrency), leaseMs: Number(leaseMs) };
await new Teammate({ store, team, name, ...limits, claim: () => true, onTask }).run();
