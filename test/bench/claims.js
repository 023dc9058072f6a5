import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { TaskQueue, Teammate, TeamStore } from 'agent-teams-sdk';
import { atMost, median, newTeam, printTable, root, timed } from './support.js';

async function byQueue(store, team) {
  const tasks = new TaskQueue({ store, team });
  let done = 0;
  for (let task; (task = await tasks.claimNext('alice')); done++) await tasks.complete(task.id, { owner: 'alice' });
  return done;
}

async function byBot(store, team, pending) {
  let done = 0;
  const onTask = () => void (++done === pending && bot.close());
  const bot = new Teammate({ store, team, name: 'bot', claim: () => true, onTask });
  await bot.run();
  return done;
}

/** Works a list off with a new store, so that the first reading of the finished tasks counts too. */
async function msPerTask({ pending, finished = 0, fsync, work = byQueue }) {
  const { team, remove } = await newTeam();
  for (let id = 1; id <= finished + pending; id++) {
    const status = id > finished ? 'pending' : 'completed';
    const task = {
      id: String(id),
      subject: `Task ${id}`,
      description: 'Review one file',
      status,
      blocks: [],
      blockedBy: [],
    };
    writeFileSync(join(root, 'tasks', team, `${id}.json`), JSON.stringify(task, null, 2));
  }
  await sleep(100);
  const store = new TeamStore({ root, fsync });
  let done;
  const ms = await timed(async () => (done = await work(store, team, pending)));
  if (done !== pending) throw new Error(`Claimed ${done} of ${pending} tasks.`);
  await remove();
  return ms / pending;
}

async function compare(label, rounds, small, large) {
  const times = [[], []];
  for (let round = 0; round < rounds; round++) {
    times[0].push(await msPerTask(small));
    times[1].push(await msPerTask(large));
  }
  const [alone, loaded] = times.map(median);
  return { List: label, '200 pending alone': alone, 'This list': loaded, Ratio: atMost(loaded / alone, 2) };
}

export async function claims() {
  printTable('Claim and complete, ms a task', [
    await compare(
      '200 pending and 1,800 finished, no fsync',
      7,
      { pending: 200, fsync: false },
      { pending: 200, finished: 1800, fsync: false },
    ),
    await compare('2,000 pending', 3, { pending: 200, fsync: true }, { pending: 2000, fsync: true }),
    await compare(
      '2,000 pending, through a bot',
      3,
      { pending: 200, fsync: true, work: byBot },
      { pending: 2000, fsync: true, work: byBot },
    ),
  ]);
}
