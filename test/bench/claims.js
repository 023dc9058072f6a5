import { mkdirSync, readFileSync, renameSync, rmdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { TaskQueue, Teammate, TeamStore } from 'agent-teams-sdk';
import { atMost, inTurns, median, newTeam, printTable, root, timed, writeTasks } from './support.js';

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

/** The least that a claim and a completion must do: each replaces the task's file under its lock. */
function byReplacing(_store, team, pending) {
  for (let id = 1; id <= pending; id++) {
    const path = join(root, 'tasks', team, `${id}.json`);
    for (const status of ['in_progress', 'completed']) {
      mkdirSync(`${path}.lock`);
      const task = { ...JSON.parse(readFileSync(path, 'utf8')), owner: 'alice', status };
      writeFileSync(`${path}.new`, JSON.stringify(task, null, 2));
      renameSync(`${path}.new`, path);
      rmdirSync(`${path}.lock`);
    }
  }
  return pending;
}

/** Works a list off with a new store, so that the first reading of the finished tasks counts too. */
async function msPerTask({ pending, finished = 0, fsync, work = byQueue }) {
  const { team, remove } = await newTeam();
  writeTasks(team, { finished, pending });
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

export async function claimFloor() {
  const measures = {
    floor: () => msPerTask({ pending: 200, work: byReplacing }),
    sdk: () => msPerTask({ pending: 200, fsync: false }),
  };
  // V8 takes about 1,000 tasks to optimize the SDK's code. Without these turns, the result would depend on whether
  // another section had run before.
  await inTurns(5, measures);
  const { floor, sdk } = await inTurns(7, measures);
  printTable('Claim and complete with no fsync, ms a task', [
    { 'Two locked replacements': floor, SDK: sdk, Ratio: atMost(sdk / floor, 3) },
  ]);
}
