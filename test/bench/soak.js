import { getHeapStatistics, setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { defineMessage, TeamLead, Teammate, TeamStore } from 'agent-teams-sdk';
import { z } from 'zod';
import { printTable, root } from './support.js';

const ROUNDS = Number(process.env.SOAK_ROUNDS ?? 50_000);
const SAMPLES = 10;

function heapInUse() {
  setFlagsFromString('--expose-gc');
  runInNewContext('gc')();
  return getHeapStatistics().used_heap_size;
}

/** A lead and a bot in one process go through rounds of a task, a request and an ask. */
export async function soak() {
  const double = defineMessage('double', z.number(), { reply: z.number() });
  const where = { store: new TeamStore({ root, fsync: false }), team: 'soak' };
  const lead = new TeamLead(where);
  const bot = new Teammate({
    ...where,
    name: 'bot',
    claim: () => true,
    onTask: ({ subject }) => subject,
    onMessage: ({ body }, { reply }) => reply(body),
    handlers: [double.handler((number) => number * 2)],
  });
  await lead.start();
  await bot.start();

  async function play(round) {
    const text = `Round ${round}`;
    const { id } = await lead.tasks.create({ subject: text });
    const { task } = await lead.tasks.waitFor(id);
    const doubled = await lead.inbox.request('bot', double, round);
    const answer = await lead.ask('bot', text);
    if (task.result !== text || doubled !== round * 2 || answer !== text) throw new Error(`${text} went wrong.`);
  }

  const rows = [];
  const step = Math.ceil(ROUNDS / SAMPLES);
  for (let round = 0, before = heapInUse(); round < ROUNDS;) {
    const start = performance.now();
    for (const end = round + step; round < end; round++) await play(round);
    const ms = performance.now() - start;
    const heap = heapInUse();
    rows.push({
      Rounds: round,
      'Heap, MB': heap / 1e6,
      'Rise for each round, bytes': (heap - before) / step,
      'Time for each round, ms': ms / step,
    });
    before = heap;
  }
  printTable('Soak: a task, a request and an ask in each round', rows);
  await Promise.all([bot.close(), lead.close()]);
}
