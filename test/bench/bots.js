import { setTimeout as sleep } from 'node:timers/promises';
import { Teammate, TeamStore } from 'agent-teams-sdk';
import { atMost, inboxBytes, inTurns, newTeam, printTable, root, startChild, TEXTS, writeTasks } from './support.js';

const HANDLED = 1000;

/** The time for each of the first 1,000 messages of a backlog, from the first call of the handler. */
async function msPerMessage(unread) {
  const { team, remove } = await newTeam(inboxBytes(unread, TEXTS.report));
  const times = [];
  const onMessage = () => void (times.push(performance.now()) === HANDLED && bot.close());
  const bot = new Teammate({ store: new TeamStore({ root }), team, name: 'alice', idleNotices: false, onMessage });
  await bot.run();
  if (times.length < HANDLED) throw new Error(`The bot handled ${times.length} of ${HANDLED} messages.`);
  await remove();
  return (times[HANDLED - 1] - times[0]) / (HANDLED - 1);
}

export async function backlog() {
  const { short, long } = await inTurns(3, { short: () => msPerMessage(1000), long: () => msPerMessage(10_000) });
  printTable('A bot with a backlog, ms for each of its first 1,000 messages', [
    { '1,000 unread': short, '10,000 unread': long, Ratio: atMost(long / short, 1.5) },
  ]);
}

const IDLE_MS = 10_000;

/** The share of a core that 50 idle bots in one process take, in percent. */
async function idlePercent(finished) {
  const { team, remove } = await newTeam();
  writeTasks(team, { finished });
  const child = await startChild('idleBots', { team, count: 50 });
  // The bots' first reading of the list is not idle time.
  await sleep(3000);
  const before = await child.ask('usage');
  await sleep(IDLE_MS);
  const after = await child.ask('usage');
  await child.stop();
  await remove();
  return (100 * (after.cpuMs - before.cpuMs)) / (after.ms - before.ms);
}

export async function idleBots() {
  const { none, many } = await inTurns(1, { none: () => idlePercent(0), many: () => idlePercent(2000) });
  printTable('50 idle bots for 10 s, % of one core', [
    { 'No tasks': none, '2,000 finished tasks': many, Ratio: atMost(many / none, 2) },
  ]);
}
