import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { TeamLead, Teammate, TeamStore } from 'agent-teams-sdk';
import { atMost, printTable, root } from './support.js';

function heapKb() {
  setFlagsFromString('--expose-gc');
  runInNewContext('gc')();
  return process.memoryUsage().heapUsed / 1024;
}

/** The CPU for each ask of a lead with no `onMessage`, and the heap at the end. Both include the bot that answers. */
async function askMany(count) {
  const [store, team] = [new TeamStore({ root, fsync: false }), `asks-${count}`];
  const lead = new TeamLead({ store, team });
  const bot = new Teammate({ store, team, name: 'bot', onMessage: ({ body }, { reply }) => reply(`re: ${body}`) });
  await lead.start();
  await bot.start();
  const start = process.cpuUsage();
  for (let asked = 0; asked < count; asked++) {
    const answer = await lead.ask('bot', `question ${asked}`);
    if (answer !== `re: question ${asked}`) throw new Error(`Question ${asked} got the answer ${answer}.`);
  }
  const { user, system } = process.cpuUsage(start);
  const result = { ms: (user + system) / 1000 / count, kb: heapKb() };
  await bot.close();
  await lead.close();
  await store.delete(team, { force: true });
  return result;
}

export async function asks() {
  // The first run pays for compiling the code.
  await askMany(100);
  const [few, many] = [await askMany(250), await askMany(1000)];
  printTable('A lead with no onMessage that asks a bot, ms of CPU for each ask', [
    {
      '250 asks': few.ms,
      '1,000 asks': many.ms,
      Ratio: atMost(many.ms / few.ms, 1.5),
      'Heap, KB more for each ask': (many.kb - few.kb) / 750,
    },
  ]);
}
