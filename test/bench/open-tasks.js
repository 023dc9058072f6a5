// Costs that must not grow with the number of open tasks. They are in CPU time, which a busy machine distorts least.
import { readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { TaskQueue, TeamLead, Teammate, TeamStore } from 'agent-teams-sdk';
import { atMost, median, newTeam, printTable, root, writeTasks } from './support.js';

const newStore = () => new TeamStore({ root, fsync: false });
const cpuMs = () => (process.cpuUsage().user + process.cpuUsage().system) / 1000;

function editTask(team, id, fields) {
  const path = join(root, 'tasks', team, `${id}.json`);
  writeFileSync(`${path}.new`, JSON.stringify({ ...JSON.parse(readFileSync(path, 'utf8')), ...fields }));
  renameSync(`${path}.new`, path);
}

/** Measures on a list of 500 open tasks and on one of 5,000. `fieldsOf` gives each task its own fields. */
async function compare(label, measure, fieldsOf) {
  const costs = [];
  for (const pending of [500, 5000]) {
    const { team, remove } = await newTeam();
    writeTasks(team, { pending, fieldsOf });
    await sleep(100);
    costs.push(await measure(team, pending));
    await remove();
  }
  const [small, large] = costs;
  return { Work: label, '500 open tasks': small, '5,000 open tasks': large, Ratio: atMost(large / small, 1.5) };
}

const [WARM_STEPS, STEPS] = [150, 300];

async function chainStep(team) {
  const times = [];
  let resolve;
  const done = new Promise((given) => (resolve = given));
  const onTask = () => void (times.push(cpuMs()) > WARM_STEPS + STEPS && resolve());
  const bots = ['one', 'two'].map((name) => new Teammate({ store: newStore(), team, name, claim: () => true, onTask }));
  await Promise.all(bots.map((bot) => bot.start()));
  await done;
  await Promise.all(bots.map((bot) => bot.close()));
  return (times[WARM_STEPS + STEPS] - times[WARM_STEPS]) / STEPS;
}

export async function chain() {
  const fieldsOf = (id) => ({ blockedBy: id > 1 ? [String(id - 1)] : [] });
  const measure = () => compare('One step of a chain, with two bots', chainStep, fieldsOf);
  // The first turn lets V8 optimize the code.
  await measure();
  printTable('A chain of tasks, ms of CPU', [await measure()]);
}

// A lead looks for stalls once in this time.
const IDLE_SECONDS = 5;

const idleSecond = (makeAgent) => async (team) => {
  const agent = makeAgent({ store: newStore(), team });
  await agent.start();
  // The first reading of the list, and the collection of its garbage, are not idle time.
  await sleep(1200);
  // V8 tidies its heap once in a while, which costs more than a whole spell of idling. The median leaves that out.
  const spells = [];
  for (let spell = 0; spell < 5; spell++) {
    const before = cpuMs();
    await sleep(IDLE_SECONDS * 1000);
    spells.push(cpuMs() - before);
  }
  await agent.close();
  return median(spells) / IDLE_SECONDS;
};

const ignore = () => undefined;

export async function idleBot() {
  const bot = (handlers) => idleSecond((options) => new Teammate({ ...options, name: 'bot', ...handlers }));
  printTable('An idle bot, ms of CPU a second', [
    await compare('A bot that claims nothing', bot({ claim: () => false, onTask: ignore })),
    await compare('A bot with no onTask', bot({ onMessage: ignore })),
  ]);
}

export async function idleLead() {
  const lead = idleSecond((options) => new TeamLead({ ...options, onProblem: ignore }));
  printTable('An idle lead, ms of CPU a second', [await compare('A lead with onProblem', lead)]);
}

async function waitPerTask(team, count) {
  const ids = Array.from({ length: count }, (_, place) => String(place + 1));
  const before = cpuMs();
  const waiting = new TaskQueue({ store: newStore(), team }).waitForAll(ids);
  for (const id of ids) {
    await sleep(1);
    editTask(team, id, { status: 'completed' });
  }
  if ((await waiting).some(({ outcome }) => outcome !== 'completed')) throw new Error('A task was not completed.');
  return (cpuMs() - before) / count;
}

export async function waitForAll() {
  printTable('waitForAll, ms of CPU a task', [await compare('Tasks that end one by one', waitPerTask)]);
}
